#!/bin/bash
# Tables and plots for a paper.
# shellcheck source=tests/cli/common.sh
. "$(dirname "$0")/common.sh"

published=("$source_folder"/results/nvidia-h100*/*/default)

# A sweep of gram over three sizes. The card's library takes 5 us and then fails; the CPU's takes 10 ns a row.
make_sweep() {
    mkdir run
    jq -n '{format: 1, finished: true, started: "2026-01-01T00:00:00Z", command: ["gpusweep", "run"], machine: {},
        devices: [{backend: "cuda", device_index: 0, name: "Card"}, {backend: "cpu", device_index: 1, name: "Host"}]}' >run/run.json
    jq -nc '(100, 10000, 1048576) as $k
        | {format: 1, workload: "gram", variant: "library", precision: "f64", params: {n: 32, k: $k}, data: "uniform",
           seed: 1, status: "ok", marks: [], check: {checked: 1, outputs: 1, error_ratio: 0}}
        | def takes($s): .time = {median_s: $s, samples_s: [$s, $s, $s], call_s: $s};
          (.backend = "cuda" | .device = "Card" | .device_index = 0 | .device_kind = "discrete-gpu" | .path = "cuBLAS"
           | takes(5e-6) | if $k > 1e6 then .status = "imprecise" else . end),
          (.backend = "cpu" | .device = "Host" | .device_index = 1 | .device_kind = "cpu" | .path = "OpenBLAS Haswell"
           | takes($k * 1e-8))' >run/results.jsonl
}

test_a_sweep_has_sizes_as_rows_and_its_best_in_bold() {
    make_sweep
    exits 0 report run --format markdown --out out
    has out/tables/gram-k-f64.md '| k | cuBLAS | OpenBLAS |'
    has out/tables/gram-k-f64.md '| 100 | 5.00 µs | **1.00 µs** | | 10,000 | **5.00 µs** | 100 µs | | 1,048,576 | imprecise | **10.5 ms** |'
    [[ ! -e out/tables/gram-k-f64.tex ]] || fail "LaTeX was not asked for"
    exits 0 report run --format latex --out latex
    has latex/tables/gram-k-f64.tex '\label{tab:gram-k-f64}'
    # shellcheck disable=SC2016 # TeX's own dollars
    has latex/tables/gram-k-f64.tex '10,000 & \textbf{5.00 $\mu$s} & 100 $\mu$s'
    lacks latex/report.md column-
}

# with_kernel FILTER: the sweep's card runs `tuned` too, in 1 us and through this filter.
with_kernel() {
    jq -c '., (select(.backend == "cuda") | .variant = "tuned" | .status = "ok" | .path = "tiles"
        | .time = {median_s: 1e-6, samples_s: [1e-6, 1e-6]} | '"$1)" run/results.jsonl >changed
    mv changed run/results.jsonl
}

# all_say TEXT FILE...: in the folder out/tables.
all_say() {
    local file
    for file in "${@:2}"; do has "out/tables/$file" "$1"; done
}

test_each_table_and_figure_says_how_its_times_came_about() {
    make_sweep
    with_kernel 'if .params.k == 100 then .path = "calls cuBLAS syrk" else . end'
    exits 0 report run --format markdown --out plain
    lacks plain/report.md 'only portable code'
    jq '.devices[0].settings = {portable: true}' run/run.json >changed && mv changed run/run.json
    exits 0 report run --format markdown,latex --out out
    all_say 'only portable code (--portable)' {gram-k-f64,headline,fastest,tuned-libraries}.md
    all_say "a call of the vendor's library in place of our kernel" {gram-k-f64,tuned-libraries}.md
    lacks out/tables/headline.md 'in place of our kernel'
    exits 0 report run run --format markdown --out both
    has both/tables/side-by-side.md 'only portable code'
    has_plot out/tables/gram-k-f64-plot.tex 'only portable code'
}

test_a_setting_that_is_wrong_in_a_case_left_out_is_named() {
    make_sweep
    with_kernel '.variant = "user" | .kernel = {name: "k.cu", hash: "1", setting: ("FAST=0", "FAST=1")}
        | if .kernel.setting == "FAST=0" then .time.median_s = 2e-6
          elif .params.k == 100 then .status = "wrong" | .time = null | .error = {cause: "wrong-answer"} else . end'
    exits 0 report run --axis k=10000,2^20 --format markdown --out out
    all_say 'a kernel that gave a wrong answer or another fault in another case' {gram-k-f64,headline,fastest}.md
    all_say FAST=1 {gram-k-f64,headline,fastest}.md
    lacks out/tables/gram-k-f64.md FAST=0
}

test_the_libraries_multiply_is_explained_wherever_it_is_quoted() {
    exits 0 report "$source_folder"/results/nvidia-h200/*/default --workload multiply --format markdown --out out
    all_say 'a plain loop is much faster' {headline,break-even}.md
    has out/tables/backends.md '| multiply f32 n='
}

test_a_table_without_rows_gets_no_file() {
    make_sweep
    exits 0 report run --format latex,markdown --out out
    [[ -e out/tables/gram.tex && -e out/tables/break-even.md ]] || fail "a table with rows is missing"
    ! grep -L tabular out/tables/*.tex | grep -v -- -plot.tex || fail "a LaTeX file has no table"
    ! grep -L '^| ' out/tables/*.md | grep . || fail "a Markdown file has no table"
    [[ ! $(find out/tables -name '.*') ]] || fail "a draft was left behind"
}

test_a_series_that_was_skipped_throughout_has_no_column() {
    make_sweep
    jq -c 'if .backend == "cpu" or .params.k == 100 then .status = "skipped" | .time = null else . end' run/results.jsonl >changed
    mv changed run/results.jsonl
    exits 0 report run --format markdown --out out
    has out/tables/gram-k-f64.md '| k | cuBLAS | | --'
    has out/tables/gram-k-f64.md "A skipped case did not fit the run's time."
}

test_a_search_adds_no_rows_to_a_planned_sweep() {
    make_sweep
    jq -c '., (select(.backend == "cuda" and .params.k < 1e6) | .params.k += 5000000 | .marks = ["edge"]
        | .time = {median_s: 1, samples_s: [1]})' run/results.jsonl >changed
    mv changed run/results.jsonl
    exits 0 report run --format markdown --out out
    has out/tables/gram-k-f64.md '| 1,048,576 |'
    lacks out/tables/gram-k-f64.md 5,000,100
    lacks out/tables/gram-k-f64.md 'one sample'
    jq -c 'select(.marks == ["edge"])' run/results.jsonl >changed
    mv changed run/results.jsonl
    exits 0 report run --format markdown --out alone
    has alone/tables/gram-k-f64.md '| 5,000,100 |'
}

test_a_two_column_article_sets_them_in_type_of_7_points() { # slow
    { command -v pdflatex && kpsewhich booktabs.sty; } >/dev/null || skip "LaTeX with booktabs is not installed"
    needs gnuplot
    needs rsvg-convert
    needs mutool
    make_sweep
    exits 0 report run --format latex,pdf --out small
    exits 0 report "${published[0]}" --workload gram --precision f64 --format latex,pdf --out out
    has out/tables/gram-k-f64.tex "our CUDA"
    has out/plots/column-gram-k-f64.svg "our CUDA"
    cp small/plots/column-break* out/plots
    cp small/tables/break-even* out/tables
    exits 0 publish "${published[0]}" --into site
    cp site/*/*/default/citation.bib out
    cd out
    cat >paper.tex <<'END'
\documentclass[twocolumn]{article}
\usepackage{booktabs,graphicx}
\begin{document}
See Table~\ref{tab:gram-k-f64} and Figure~\ref{fig:gram-k-f64-plot}.\nocite{*}
\begin{table}\def\gpusweepcaption{My own words.}\input{tables/gram-k-f64}\end{table}
\begin{figure}\input{tables/gram-k-f64-plot}\end{figure}
\begin{figure}\input{tables/break-even-gram-1-plot}\end{figure}
\raggedright\bibliographystyle{plain}\bibliography{citation}
\end{document}
END
    local step
    for step in pdflatex bibtex pdflatex pdflatex; do
        $step paper </dev/null >stdout || fail "$step failed"
    done
    ! grep -aE -A 3 'Overfull|undefined|Warning--' paper.log paper.blg || fail "LaTeX complains"
    mutool draw -F text -o paper.txt paper.pdf 2>stderr
    has paper.txt "See Table 1 and Figure 1."
    has paper.txt "Table 1: My own words."
    has paper.txt "Figure 1: Times of gram f64"
    has paper.txt "Results of gpusweep (default) on NVIDIA H100"
    # A PDF counts in points of 1/72 inch, in which TeX's 7 are 6.97.
    mutool draw -F stext paper.pdf 2>stderr | grep -oP '<font [^>]*size="\K[0-9.]+' | sort -gu >sizes
    awk 'NR == 1 { exit $1 < 6.97 }' sizes || fail "the smallest text has $(head -n 1 sizes) points"
    (($(mutool draw -F text paper.pdf 2>stderr | grep -c cuBLAS) > 3)) || fail "the plots have no text to measure"
    [[ -z ${KEEP_PAPER:-} ]] || cp paper.pdf "$KEEP_PAPER"
    mv plots elsewhere
    ! pdflatex -halt-on-error paper </dev/null >stdout || fail "a plot is missing, and LaTeX says nothing"
}

"test_$2"
