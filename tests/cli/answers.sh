#!/bin/bash
# What a report answers first, its tables for papers, and its commands.
# shellcheck source=tests/cli/common.sh
. "$(dirname "$0")/common.sh"

# A card of 8 GB with CUDA and OpenCL, and a CPU. Each line is a backend, a variant, seconds and a jq filter.
card() {
    mkdir -p run
    jq -n '{format: 1, finished: true, started: "2026-01-01T00:00:00Z", machine: {processor: "Host"}, command: ["gpusweep", "run"],
        devices: [({backend: "cuda", largest_allocation: 8e9, largest_grid_y: 65535}, {backend: "opencl", largest_allocation: 2e9}
            | . + {device_index: 0, name: "Card", kind: "discrete-gpu", memory_bytes: 8e9, kernel_driver: "580.1"}),
            {backend: "cpu", device_index: 1, name: "Host", kind: "cpu"}]}' >run/run.json
    local backend variant seconds change
    while read -r backend variant seconds change; do
        jq -nc --arg backend "$backend" --arg variant "$variant" --argjson s "$seconds" '
            def ended($status; $cause): .status = $status | .time = null | .error = {cause: $cause, message: $cause};
            {format: 1, workload: "gram", $backend, $variant, precision: "f64", params: {n: 100, k: 100000}, data: "uniform",
             status: "ok", headline: true, time: {median_s: $s, spread: 0.001, samples_s: [range(10) | $s], end_to_end_s: ($s + 0.019)}}
            | . + if $backend == "cpu" then {device: "Host", device_index: 1, device_kind: "cpu"}
                  else {device: "Card", device_index: 0, device_kind: "discrete-gpu"} end | '"${change:-.}"
    done >run/results.jsonl <<END
cuda naive 0.1
opencl naive 0.101
cuda library 0.004 .path = "cuBLAS Dsyrk"
cuda gemm 0.003 .path = "cuBLAS Dgemm"
opencl library 0.0015 .path = "CLBlast"
cuda tuned 0.001
opencl tuned 0.0012 .marks = ["vendor-only"] | .time.portable_s = 0.002
cpu tuned 0.05
cpu library 0.046 .path = "OpenBLAS Haswell"
cuda tuned 0.0001 .params.k = 10000 | .headline = false
cuda library 0.00005 .params.k = 10000 | .headline = false | .path = "cuBLAS"
$1
END
}

rounding='cuda naive 1 .precision = "f32" | .status = "imprecise" | .error = {cause: "rounding", message: "rounding"}'

test_the_first_screen_has_the_verdict_and_the_backends() {
    card "$rounding"
    exits 0 report run
    head -n 20 run/report.md >first
    has first 'Card: no wrong answer or other fault.'
    [[ $(grep -o '[0-9]\+ cases' first) == '12 cases' ]] || fail "the first screen does not have one count of cases"
    has first '| gram f64 n=100 k=100,000 | 1.00 ms | 1.20 ms | 50.0 ms | 50.0x | 2.5x |'
    has run/report.md '## Limits of precision'
    ! grep -E '^#+ (Failures|Faults)' run/report.md || fail "rounding is called a failure"
    card 'opencl gemm 1 ended("wrong"; "wrong-answer")'
    exits 0 report run
    [[ $(head -n 1 stdout) == 'Card: 1 case gave a wrong answer or another fault.' ]] || fail "the verdict is not first"
}

# The CPU's fastest is OpenBLAS, and the card's is ours: a ratio of the two would be 46x.
test_the_libraries_come_first_and_a_speed_up_is_like_over_like() {
    card 'cuda cub 0.002 .path = "CUB 3.0 DeviceReduce"
cpu gemm 0.09 .path = "OpenBLAS Haswell"'
    PATH=/nonexistent exits 0 report run --format latex
    diff <(grep -v -e '^| --' run/report.md | grep -m 5 '^|') - <<'END' || fail "the first tables differ"
| Libraries | cuBLAS | CLBlast | OpenBLAS | cuBLAS over OpenBLAS | With transfers |
| gram f64 n=100 k=100,000 | 4.00 ms | 1.50 ms | 46.0 ms | 11.5x | 2.0x |
| gram f64 n=100 k=100,000 (gemm) | 3.00 ms | - | 90.0 ms | 30.0x | 4.1x |
| Our kernels | CUDA | OpenCL | CPU | CUDA over CPU | With transfers |
| gram f64 n=100 k=100,000 | 1.00 ms | 1.20 ms | 50.0 ms | 50.0x | 2.5x |
END
    has run/report.md 'CUB on gram f64 n=100 k=100,000: 2.00 ms.'
    has run/report.html 'cuBLAS over OpenBLAS'
    has run/tables/headline.tex 'cuBLAS over OpenBLAS'
    lacks run/report.md '46.0x'
}

test_a_library_is_named_by_the_run() {
    local change libraries header
    while IFS='@' read -r change libraries header; do
        card "$rounding"
        jq -c "$change" run/results.jsonl >changed && mv changed run/results.jsonl
        jq --arg listed "$libraries" '.devices[2].libraries = $listed' run/run.json >changed && mv changed run/run.json
        PATH=/nonexistent exits 0 report run
        has run/report.md "| Libraries | $header"
    done <<'END'
(select(.backend == "cpu") | .path) = "BLIS 0.9.0, libblis.so.4"@@cuBLAS | CLBlast | BLIS | cuBLAS over BLIS |
select(.backend == "cpu") += {status: "skipped", time: null, path: ""}@MKL 2026.1, libmkl_rt.so; OpenMP 1@cuBLAS | CLBlast | MKL |
select(.backend == "cpu") += {status: "skipped", time: null, path: ""}@runtime 1; NewBLAS 2@cuBLAS | CLBlast | NewBLAS |
select(.backend == "cuda" and .path) += {status: "unsupported", time: null, path: ""}@@CLBlast | OpenBLAS | CLBlast over OpenBLAS |
END
}

test_the_health_verdict_comes_first_and_hides_no_fault() {
    local verdict change expected
    while IFS='|' read -r verdict change expected; do
        card "cuda gemm 1 .params.n = 5 | $change"
        jq -n --arg verdict "$verdict" '{format: 1, $verdict, checks: [],
            devices: [{device: "Card", device_index: 0, $verdict, summary: "The link is narrow.", advice: "Seat it again."}]}' >run/health.json
        PATH=/nonexistent exits 0 report run
        head -n 6 run/report.md >first
        has first "Card: $expected"
        has stdout "Card: $expected"
    done <<'END'
healthy|.|healthy. In the sweep, no wrong answer or other fault.
degraded|.|degraded. In the sweep, no wrong answer or other fault. The link is narrow. What to try next: Seat it again.
healthy|ended("wrong"; "wrong-answer")|1 case gave a wrong answer or another fault, although its health checks passed.
END
}

test_cuda_against_opencl_is_like_with_like() {
    card "$rounding"
    exits 0 report run
    has stdout 'tie 1.01x (0.99-1.03) CLBlast 2.00x (1.96-2.04) CUDA 1.20x (1.18-1.22) CUDA 2.00x (1.96-2.04)'
    has run/report.md '| gram | f64 | cuda | 2 | 1.22 | 0.50 | n=100 k=10,000 | cuBLAS (library) |'
}

test_rows_that_share_their_first_size_are_told_apart() {
    card 'cuda naive 0.2 .params.k = 200000
opencl naive 0.4 .params.k = 200000'
    PATH=/nonexistent exits 0 report run
    has run/report.md '| gram f64 n=100 k=100,000 | tie'
    has run/report.md '| gram f64 n=100 k=200,000 | CUDA 2.00x'
}

test_a_speed_up_is_not_flattered() {
    card 'cuda tuned 0.00001 .params.k = 100
cpu tuned 0.0001 .params.k = 100
cuda tuned 0.004 .params.k = 400000 | .time += {end_to_end_s: 0.003, overlapped: true}
cpu tuned 0.2 .params.k = 400000'
    PATH=/nonexistent exits 0 report run
    has run/report.md '| gram f64 n=100 k=100 | 10.0 us | - | 100 us | - | - |'
    has run/report.md 'A case that takes the CPU under 1 ms has no speed-up here'
    has run/report.md '| gram f64 n=100 k=400,000 | 4.00 ms | - | 200 ms | 50.0x | 50x |'
    has run/report.md 'The copy overlaps the work in these: CUDA gram.'
}

test_a_launch_that_is_mostly_latency_gives_no_watchdog_point() {
    card 'cuda tuned 0.00001 .params.n = 7'
    PATH=/nonexistent exits 0 report run
    has run/report.md '| gram f64 n=7 | k | 140 million | - | - |'
}

test_failure_points_are_met_or_computed() {
    card 'opencl naive 1 .params.k = 1500000 | .headline = false | ended("timeout"; "watchdog")'
    exits 0 report run
    has run/report.md '| gram f64 n=100 | naive OpenCL | k=100,000 | 76.4 MiB | timeout (watchdog) from k=1,500,000 |'
    has run/report.md '| gram f64 n=100 | k | naive CUDA | 10 million | - | 2 million |'
    has run/report.md '| our OpenCL | 10 million | 2.5 million | memory ends first |'
    has run/report.md 'a grid of at most 65,535 blocks along y'
    lacks run/report.md '| k | naive OpenCL |'
    lacks run/report.md 'Only computed'
    card 'cuda tuned 1 .params.k = 1e9 | .headline = false | ended("out-of-memory"; "device-memory")'
    exits 0 report run
    has run/report.md '| our CUDA | k=100,000 | 76.4 MiB | out-of-memory (device-memory) from k=1,000,000,000 |'
    has run/report.md '| gram f64 n=100 | k | 10 million | 2.5 million, OpenCL | 2 million, naive |'
    has_plot run/plots/gram-k-f64.svg 'memory is full (computed)'
}

# edge K: the filter for a case of the search for failure points.
edge() {
    echo ".precision = \"f32\" | .params.k = $1 | .marks = [\"edge\"] | .headline = false | .time.samples_s |= .[:1]"
}

test_the_points_that_were_met_bound_those_that_are_computed() {
    card "cuda library 0.5 $(edge 1e7) | .path = \"cuBLAS\"
cuda library 0.9 $(edge 19e6) | .status = \"imprecise\" | .error = {cause: \"rounding\", message: \"rounding\"}
cuda library 1 $(edge 20e6) | ended(\"out-of-memory\"; \"device-memory\")
cuda tuned 0.1 $(edge 1e7)
opencl library 0.2 $(edge 3e6)
opencl library 1 $(edge 3000001) | ended(\"size-limit\"; \"32-bit-argument\")
opencl tuned 0.1 $(edge 3e6)
opencl tuned 1 $(edge 4e6) | ended(\"wrong\"; \"wrong-answer\")
cpu tuned 0.001 .params.k = range(1; 9) | .headline = false"
    exits 0 report run
    diff <(grep '^| gram f32' run/report.md) - <<'END' || fail "the points that were met differ"
| gram f32 n=100 | cuBLAS | k=19,000,000 (imprecise) | 7.08 GiB | out-of-memory (device-memory) from k=20,000,000 |
| gram f32 n=100 | our CUDA | k=10,000,000 | 3.73 GiB | none that was run |
| gram f32 n=100 | CLBlast | k=3,000,000 | 1.12 GiB | size-limit (32-bit-argument) from k=3,000,001 |
| gram f32 n=100 | our OpenCL | k=3,000,000 | 1.12 GiB | wrong (wrong-answer) at k=4,000,000 |
END
    has stdout 'CLBlast k=3,000,000 1.12 GiB size-limit (32-bit-argument) from k=3,000,001'
    has stdout '27 cases: 23 ok, 1 imprecise, 1 wrong, 2 run to meet a failure point.'
    has run/report.md '## Faults - wrong: opencl gram tuned f32 n=100 k=4,000,000'
    lacks run/report.md 'met a limit'
    lacks run/report.md 'Limits that were met'
    lacks run/report.md '| gram | f32 |'
    lacks run/report.md '10 million | 2.5 million, OpenCL'
    lacks run/report.md '| k | CLBlast |'
    has run/report.md '| k | naive CUDA | - | - | 2 million |'
    has_plot run/plots/gram-k-f32.svg 'CLBlast: size-limit'
    lacks run/plots/gram-k-f64.svg 'memory is full'
}

test_a_largest_allocation_that_a_case_passed_is_no_limit() {
    card "$rounding"
    exits 0 report run
    has run/report.md '2.5 million, OpenCL'
    card "opencl tuned 0.1 $(edge 6e6)"
    exits 0 report run
    lacks run/report.md '2.5 million'
}

test_the_readmes_table_has_the_cases_that_ran_on_every_backend() {
    card 'cuda tuned 0.01 .params.k = 1000000
opencl tuned 0.01 .params.k = 1000000
cuda tuned 0.02 .params.k = 2000000
opencl tuned 0.02 .params.k = 2000000
cpu tuned 1 .params.k = 2000000 | ended("wrong"; "wrong-answer")'
    PATH=/nonexistent exits 0 publish run
    has results/summary.md '| gram f64 n=100 k=100,000 | 1.00 ms | 1.20 ms | 50.0 ms |'
    has results/summary.md '| gram f64 n=100 k=2,000,000 | 20.0 ms | 20.0 ms | wrong |'
    lacks results/summary.md k=1,000,000
    has results/README.md '| gram f64 n=100 k=1,000,000 | 10.0 ms | 10.0 ms | - |'
}

test_a_long_run_has_its_answers_on_top_and_the_rest_folded() {
    local published=("$source_folder"/results/nvidia-h200/*/default)
    PATH=/nonexistent exits 0 report "${published[0]}" --out out
    sed '/^<details>/,/^<\/details>/d' out/report.md >open
    [[ $(grep '^## ' open | cut -c 4-9 | xargs) == *"CUDA a Failur"* ]] || fail "an answer is folded away"
    (($(wc -w <open) < 2000)) || fail "too much is on show"
    lacks open '## Method'
    lacks out/report.md 'not finished'
    local file
    for file in out/report.{md,html}; do
        [[ $(grep -o '^</\?details' "$file" | xargs) =~ ^(\<details\ \</details\ ?)+$ ]] || fail "the folds of $file do not pair"
    done
    needs cmark-gfm
    cmark-gfm --unsafe -e table out/report.md >rendered
    has rendered '<details><summary> <h2>Method</h2> </summary> <ul>'
}

test_the_user_chooses_the_cases() {
    card "$rounding"
    exits 0 report run --out small --workload gram --backend cuda --variant tuned,library --precision f64 --axis k=1e4 --format latex
    has small/tables/headline.tex 'k=10,000'
    [[ $(wc -l <small/results.csv) == 3 ]] || fail "other cases are in the report"
    local options message
    while IFS='|' read -r options message; do
        # shellcheck disable=SC2086 # several words
        exits 2 report run $options
        has stderr "$message"
    done <<'END'
--precision f64|give it a folder with --out
--out none --workload norm|no case of these results
--out none --axis rows=5|no workload of these results has that axis
--out none --axis k=many|--axis k:
--out none --axis k=20000|k=20,000 was not measured; the nearest: k=10,000 and k=100,000
--out none --axis k=20000 --backend opencl|k=20,000 was not measured; the nearest: k=100,000
--out none --backend vulkan|these results have no backend 'vulkan', only cuda,opencl,cpu
END
}

test_a_selection_names_what_the_results_lack() {
    card "$rounding"
    exits 0 report run --out some --variant tuned,libary --axis k=1e4,2e6,3e6
    has stderr "these results have no variant 'libary', only naive,library,gemm,tuned"
    has stderr 'k=2,000,000 was not measured; the nearest: k=100,000. In all, 2 of the 3 chosen sizes are missing'
    exits 0 report run --out all --variant tuned,library --axis k=1e4,1e5
    lacks stderr 'not measured'
    lacks stderr 'have no'
}

# The memory alone would allow 10 million rows, and the case that shows otherwise is not among those chosen.
test_a_selection_computes_no_failure_point() {
    card "cuda tuned 1 $(edge 16e6) | ended(\"out-of-memory\"; \"device-memory\")"
    exits 0 report run --out some --axis k=1e4,1e5 --precision f64
    lacks some/report.md '10 million'
    lacks some/report.md 'omputed failure points'
    has_plot some/plots/gram-k-f64.svg cuda
    lacks some/plots/gram-k-f64.svg 'memory is full'
}

# compiles CLASS-OPTIONS PACKAGES FILE...: in the folder out.
compiles() {
    printf '\\documentclass[%s]{article}\\usepackage{%s}\\begin{document}%s\\end{document}\n' "$1" "$2" \
        "$(printf '\\input{tables/%s}\n\n' "${@:3}")" >out/paper.tex
    fits paper
}

fits() {
    (cd out && pdflatex -halt-on-error -interaction=nonstopmode -no-shell-escape "$1") >stdout || fail "$1.tex does not compile"
    ! grep -a -A 3 Overfull "out/$1.log" || fail "$1.tex has an overfull box"
}

test_the_latex_fits_the_page() { # slow
    { command -v pdflatex && kpsewhich booktabs.sty; } >/dev/null || skip "LaTeX with booktabs is not installed"
    needs gnuplot
    local published=("$source_folder"/results/nvidia-h100*/*/default) tables
    exits 0 report "${published[0]}" --out out --format latex,pdf
    mapfile -t tables < <(cd out/tables && ls)
    has out/tables/headline.tex '\caption{Libraries and kernels on NVIDIA H100'
    compiles 10pt booktabs,graphicx "${tables[@]}"
    compiles 12pt booktabs,graphicx,longtable "${tables[@]}"
    compiles twocolumn booktabs,graphicx,longtable headline.tex headline-plot.tex
    fits report
}

# pasted REPORT STATUS [SED-SCRIPT]: runs each command of a report in the current folder.
pasted() {
    local command status count=0
    while read -r command; do
        status=0
        bash -c "$command" >"$scratch/stdout" 2>"$scratch/stderr" </dev/null || status=$?
        [[ $status == "$2" ]] || fail "$command exited with $status: $(cat "$scratch/stderr")"
        count=$((count + 1))
    done < <(sed -n '/^```sh$/{n;p}' "$1" | sed "${3:-}")
    ((count == 2)) || fail "$1 has $count commands, and not a replay and a repeat"
}

test_every_command_works_when_pasted() {
    mkdir "my work" elsewhere
    cd "my work"
    cp "$faulty" card.so
    printf 'a,b\n1,2\n3,4\n' >"it's.csv"
    export DEFECT=illegal
    exits 1 run norm --backend ./card.so --variant tuned --precision f32 --input "it's.csv" --out run
    grep -q ' replay ' stdout || fail "the summary has no replay command"
    exits 0 report run --out ../copy
    exits 0 publish run --into ../site
    local published
    published=$PWD/$(<stdout)
    cd ../elsewhere
    pasted "../my work/run/report.md" 1
    rm -r "../my work/run"
    pasted ../copy/report.md 1
    cd "$published"
    cp "$scratch/my work/card.so" "$scratch/mine.so"
    cp "$scratch/my work/it's.csv" "$scratch/mine.csv"
    PATH=$build:$PATH pasted report.md 1 "s|./YOUR-card.so|$scratch/mine.so|; s|./YOUR-input-1.csv|$scratch/mine.csv|"
}

test_the_replay_of_a_kernel_names_its_file() { # slow
    needs_pocl
    mkdir elsewhere
    exits 0 starter multiply mine.cl
    sed -i 's/\] \* b\[/] + b[/' mine.cl
    exits 1 run multiply --backend opencl --device cpu --variant user --precision f32 --axis n=1000 --kernel mine.cl --suite quick --out run
    cd elsewhere
    pasted ../run/report.md 1
}

test_the_page_fits_a_wide_and_a_narrow_screen() { # slow
    { command -v chromedriver >/dev/null && /usr/bin/python3 -c 'import selenium'; } || skip "chromedriver or selenium is not installed"
    needs gnuplot
    local published=("$source_folder"/results/nvidia-h100*/*/default)
    exits 0 report "${published[0]}" --out out
    /usr/bin/python3 -B "$source_folder/tests/browser/first_screen.py" out/report.html
}

"test_$2"
