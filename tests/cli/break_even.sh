#!/bin/bash
# Warm caches, calls as a program makes them, and the sizes from which a card wins.
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/common.sh"

# timed FOLDER NAME: gram at k = 10 to 10^6. The CPU takes 10 ns a row. The card takes 1 ns after a latency of 9 us, and
# with transfers 4 or 20 ns more.
timed() {
    mkdir "$1"
    jq -n '{format: 1, finished: true, started: "2026-01-01T00:00:00Z", command: ["gpusweep", "run"], machine: {},
        devices: [{backend: "cuda", device_index: 0, name: "Card"}, {backend: "cpu", device_index: 1, name: "Host"}]}' >"$1/run.json"
    jq -nc --arg name "$2" 'range(1; 7) | pow(10; .) as $k
        | {format: 1, workload: "gram", variant: "library", precision: "f64", params: {n: 32, k: $k}, data: "uniform",
           seed: 1, status: "ok", marks: [], check: {checked: 1, outputs: 1, error_ratio: 0},
           time: {median_s: 1, samples_s: [1]}}
        | (.backend = "cuda" | .device = "Card" | .device_index = 0 | .device_kind = "discrete-gpu" | .path = $name
           | .time += {call_s: (9e-6 + $k * 1e-9), call_pinned_s: (5e-5 + $k * 5e-9), call_ordinary_s: (5e-5 + $k * 21e-9)}),
          (.backend = "cpu" | .device = "Host" | .device_index = 1 | .device_kind = "cpu" | .path = "OpenBLAS Haswell"
           | .time.call_s = $k * 1e-8)' >"$1/results.jsonl"
}

test_the_report_gives_each_crossing() {
    timed run cuBLAS
    exits 0 report run
    for file in stdout run/report.md; do
        has $file "Break-even"
        has $file "cuBLAS beats OpenBLAS: with the data on the card, from about k=1000; with transfers from pinned memory, from about k=10,000; with transfers from ordinary memory, never, up to k=1,000,000."
    done
    has run/report.md "| gram f64 n=32 | cuBLAS | OpenBLAS | from about k=1000 | from about k=10,000 | never, up to k=1,000,000 |"
    has_plot run/plots/break-even-gram.svg "cuBLAS, pinned"
}

# A straight line between these two sizes would cross at k=20,000, and the card wins from k=1000.
test_a_wide_step_gives_its_two_sizes_and_no_estimate() {
    timed run cuBLAS
    exits 0 report run --axis k=10,1e6 --out wide
    has stdout "with the data on the card, from somewhere between k=10 and 1,000,000;"
    lacks stdout "from about"
}

test_one_size_has_its_speed_ups_and_no_crossing() {
    timed run cuBLAS
    exits 0 report run --axis k=1e5 --out one
    has stdout "gram f64 n=32 k=100,000 cuBLAS OpenBLAS 1.00 ms 9.2x 1.8x 0.47x"
    has one/report.md "| gram f64 n=32 k=100,000 | cuBLAS | OpenBLAS | 1.00 ms | 9.2x | 1.8x | 0.47x |"
    lacks stdout Break-even
}

test_a_name_stays_text_and_a_wrong_case_wins_nothing() {
    # shellcheck disable=SC2016 # the backticks are the point
    timed run '`touch${IFS}ran`"<b>'
    jq -c 'if .backend == "cuda" and .params.k > 100 then .status = "wrong" | .time = null else . end' run/results.jsonl >changed
    mv changed run/results.jsonl
    "$gpusweep" report run >stdout 2>stderr || [[ $? == 1 ]]
    has stdout "with the data on the card, never, up to k=100;"
    [[ ! -e ran ]] || fail "a name ran as a command"
    lacks run/report.html '"<b>'
}

test_warm_caches_may_beat_the_memory_and_are_not_compared_with_cold_ones() {
    timed cold cuBLAS
    jq '.devices[0] += {peak_bytes_per_s: 1, compute_units: 100}' cold/run.json >changed && mv changed cold/run.json
    cp -r cold warm
    jq -c '.time.cache = "warm"' cold/results.jsonl >warm/results.jsonl
    exits 0 report cold
    has cold/results.csv above-peak
    exits 0 report warm
    lacks warm/results.csv above-peak
    exits 2 compare cold warm
    has stdout "another --cache"
}

test_libraries_are_timed_as_a_program_calls_them() {
    export WRAPPED=$faulty PRETEND=gpu,own-memory CARD_LATENCY=300
    sweeps 0 run multiply --backend "$build/tests/other_card.so,$lean_cpu" --axis n=100,1000 --precision f32 \
        --variant library,tuned --suite quick
    every '.status == "ok" and (.time.call_s != null) == (.variant == "library")'
    # A call from the host has a launch, and an upload of each of two inputs.
    records 'map(select(.backend == "card" and .variant == "library").time) | length == 2
        and all(.call_s > 3e-4 and .call_pinned_s > 9e-4 and .call_ordinary_s > 9e-4)'
    records 'map(select(.backend != "card").time) | all(.call_pinned_s == null and .end_to_end_s == .median_s)'
    has stdout "Break-even"
}

test_warm_caches_are_recorded_and_never_cleared() {
    local command=(run norm --backend "$build/tests/other_card.so" --axis n=1000 --precision f32 --variant tuned --suite quick)
    export WRAPPED=$faulty PRETEND=gpu,own-memory
    sweeps 0 "${command[@]}"
    every '.time.cache == "cold"'
    export CARD_NO_EVICTION=1
    sweeps 3 "${command[@]}"
    statuses unsupported
    sweeps 0 "${command[@]}" --cache warm
    every '.status == "ok" and .time.cache == "warm"'
    has out/report.md "from warm caches"
    exits 2 "${command[@]}" --cache cold --out out --resume
    sweeps 2 "${command[@]}" --cache hot
    has stderr "cold, warm"
}

"test_$2"
