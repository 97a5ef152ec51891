#!/bin/bash
# The command line, the results folder and the report.
# shellcheck source=tests/cli/common.sh
. "$(dirname "$0")/common.sh"

refused() {
    local text=$1
    shift
    exits 2 "$@"
    has stderr "$text"
    [[ ! -s stdout && ! -e results ]] || fail "gpusweep $* wrote something"
}

test_help_version_and_list() {
    exits 0 --version
    has stdout "gpusweep 0."
    exits 0 --help
    has stdout "replay"
    exits 0 run --help
    has stdout "--axis NAME=VALUES"
    exits 0 list
    has stdout "axis density"
    has stdout "full:"
}

test_bad_usage_names_its_cause() {
    refused "unknown command 'bench'" bench
    refused "unknown workload 'gramm'" run gramm
    refused "unknown option '--fast'" run --fast
    refused "does not take '--calls'" run --calls 3
    refused "--axis needs a value" run --axis
    refused "its axes are n, k" run gram --axis rows=5
    refused "as 150000" run gram --axis k=150,000
    refused "overflows" run gram --axis n=2^40 --axis k=2^40
    refused "overflows" run multiply --axis n=2^61
    refused "unknown backend 'hip'" run --backend hip
    refused "unknown variant 'gemm'" run norm --variant gemm
    refused "unknown precision 'f16'" run --precision f16
    refused "no data pattern 'huge'" run gram --data huge
    refused "unknown suite" run --suite slow
    refused "no device matches" run --device nonesuch
    refused "not a number of seconds" run --timeout soon
    refused "No such file" run --input missing.csv
    refused "Is a directory" run --input .
    refused "exactly one range" limits norm --axis n=5
    refused "--calls" soak norm
    refused "no results folder" report missing
    refused "is unavailable" run --backend ./missing.so
    DEFECT=newer-interface refused "built for interface version 4" run --backend "$faulty"
    echo '{"sweeps": [{"workload": "norm", "axis": {"n": 5}}]}' >suite.json
    refused 'sweep 1: unknown key "axis"' run --suite suite.json
    printf '1,2\n3,4\n' >two.csv
    refused "--column" run altsum --input two.csv
    refused "more than the input's 2" run gram --input two.csv --axis k=3
}

test_a_module_of_an_earlier_interface_is_refused_in_one_line() {
    refused "built for interface version 1; rebuild it" run --backend "$build/tests/first_interface.so"
    [[ $(wc -l <stderr) == 1 ]] || fail "the refusal has several lines"
}

test_a_run_writes_every_file_and_field() {
    exits 0 run gram --backend cpu --axis n=10 --axis k=10,245,456 --precision f64 --suite quick
    has stderr "runs as 3 values"
    mv results/local/* out
    records 'length == 12'
    every '.format == 1 and .backend == "cpu" and .data == "uniform" and .status == "ok" and .error == null
        and (.params | keys) == ["k", "n"] and .time.median_s > 0 and .time.end_to_end_s > 0 and .time.share_of_ceiling > 0
        and (.time.samples_s | length >= 10 or min > 0.005) and .check.checked == 55 and .check.outputs == 55 and .check.error_ratio < 1'
    holds out/run.json '.finished and .machine.threads > 0 and .ceilings[0].rate > 0 and (.devices[0].libraries | test("OpenBLAS"))'
    has_lines out/results.csv 13 || fail "results.csv is short"
    has out/report.md "plots/gram-k-f64.svg"
    has out/plots/gram-k-f64.svg "cpu tuned"
    exits 0 report out --out again
    cmp out/report.md again/report.md || fail "the report differs when made again"
    exits 2 report again/../out --out again
}

test_ones_give_the_known_checksums() {
    sweeps 0 run gram multiply norm --backend cpu --variant tuned --data ones --axis n=9 --axis k=7 --suite quick
    records 'map(.check.checksum) == [315, 315, 9, 9, 3, 3]'
    sweeps 0 run altsum --backend cpu --variant tuned --data zeros --axis items=77 --axis rows=5 --suite quick
    every '.check.checksum == 77 and .params == {items: 77, rows: 5, width: 200, density: 0.5, order: "ordered"}'
}

test_two_inputs_are_two_arrays_or_prices_and_a_mask() {
    printf '1,2\n3,4\n' >a.csv
    printf '5,6\n7,8\n' >b.csv
    sweeps 0 run multiply --backend cpu --variant tuned --input a.csv --input b.csv
    every '.check.checksum == 70'
    printf 'Date,Price\n2020-01-01,5\n2020-01-02,7\n' >prices.csv
    printf '1,0\n0,1\n' >mask.csv
    sweeps 0 run altsum --backend cpu --input prices.csv --input mask.csv
    every '.check.checksum == 1 and .params.items == 4'
}

test_real_files_on_the_cpu() {
    real_files_give_their_values --backend cpu
}

test_real_files_on_pocl() {
    needs_pocl
    real_files_give_their_values --backend opencl --device cpu
}

test_opencl_with_small_work_groups() {
    needs_pocl
    echo '{"sample_s": 0, "sweeps": [{"workload": "gram", "axes": {"n": 37, "k": 301}}, {"workload": "norm", "axes": {"n": 9001}},
        {"workload": "multiply", "axes": {"n": 9001}}, {"workload": "altsum", "axes": {"items": 301, "rows": 70}}]}' >suite.json
    POCL_MAX_WORK_GROUP_SIZE=16 sweeps 0 run --suite suite.json --backend opencl --device cpu --variant naive,tuned --precision f32 --portable
    every '.status == "ok"'
}

test_a_name_stays_text() {
    local name
    # shellcheck disable=SC2016,SC1003 # the backticks and the backslash are the point
    name=$(printf '=1+1 `touch ran` '"'"'\n!touch ran\n"<b>|a_b\033[2J\\')
    PRETEND_NAME=$name sweeps 0 run norm --backend "$faulty" --variant tuned --axis n=10,20 --suite quick
    [[ ! -e ran && ! -e out/ran ]] || fail "the name ran as a command"
    has out/results.csv "\"'=1+1"
    has out/report.md '&lt;b\>\|a\_b'
    has out/plots/norm-n-f32.svg "a_b"
    ! grep -q "$(printf '\033')" stdout || fail "an escape reached the terminal"
}

test_stored_runs_still_open() {
    local count=0 file
    for file in "$source_folder"/{tests/stored/*,results/*/*,results/*/*/*}/results.jsonl; do
        [[ -f $file && $file != */results/local/* ]] || continue
        rm -rf out
        exits 0 report "$(dirname "$file")" --out out
        [[ $(wc -l <out/results.csv) == $(($(wc -l <"$file") + 1)) ]] || fail "records of $file are missing"
        count=$((count + 1))
    done
    ((count > 0)) || fail "no stored run"
}

test_a_damaged_or_newer_record_is_named() {
    sweeps 0 run norm --backend "$faulty" --variant tuned --axis n=10 --suite quick
    cp out/results.jsonl good
    sed 's/^{/{"later_field":1,/' good >out/results.jsonl
    exits 0 report out
    sed '2s/"format":1/"format":2/' good >out/results.jsonl
    exits 2 report out
    has stderr "line 2: result format 2 is newer"
    sed '1s/,/;/' good >out/results.jsonl
    exits 2 report out
    has stderr "line 1: the line is damaged"
}

test_without_gnuplot_the_tables_are_still_written() {
    PATH=/nonexistent exits 0 run norm --backend "$faulty" --variant tuned --axis n=10,20 --suite quick --out out
    has stderr "gnuplot is missing"
    has out/report.md "n=20"
}

test_a_program_without_its_backends_says_so() {
    mkdir bin
    cp "$gpusweep" bin
    gpusweep=$scratch/bin/gpusweep exits 0 devices
    has stdout 'There is no backend in'
    has stdout lib/gpusweep/backends.
}

"test_$2"
