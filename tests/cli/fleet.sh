#!/bin/bash
# The fleet report, on simulated cards: tests/fleet/simulate.c makes up their times, and says what is wrong with them.
# shellcheck source=tests/cli/common.sh
. "$(dirname "$0")/common.sh"

card() {
    printf 'rack/simulated%03d-gpu-%08x' $(($1 / 8)) "$1"
}

# change CARD FILE EXPRESSION
change() {
    jq -c "$3" "$(card "$1")/$2" >changed
    mv changed "$(card "$1")/$2"
}

# Eight sound cards, 8 to 15, of the node simulated001, and no roster.
sound_node() {
    "$build/simulate_fleet" rack 60 1 --suite quick
    rm -r rack/expected.json rack/simulated00[!1]-*
    for number in {8..15}; do change "$number" run.json '.task.tasks = 8'; done
}

# finds STATUS FINDINGS [OPTION...]: each as its kind and the number of its bus.
finds() {
    exits "$1" fleet rack --json "${@:3}"
    holds stdout ".findings | map(.kind + \" \" + .bus[5:7]) | join(\", \") == \"$2\""
}

test_three_bad_cards_among_1000_simulated_ones() { # slow
    "$build/simulate_fleet" rack 1000 1 --suite quick
    exits 1 fleet rack
    has stdout "Simulated card (made-up times): 999 cards"
    has stdout "slow: simulated041, 0000:15:00.0"
    holds rack/fleet.json '.verdict == "unhealthy" and .models[0].judged == 999 and (.findings | map([.kind, .node, .bus])
        == [["wrong", "simulated062", "0000:14:00.0"], ["missing", "simulated124", ""],
            ["slow", "simulated041", "0000:15:00.0"]])'
    has_plot rack/plots/fleet-1.svg "simulated041 0000:15:00.0"
    has rack/fleet.md "plots/fleet-1.svg"
}

test_slowness_is_judged_like_for_like() {
    sound_node
    finds 0 ""
    # Only memory-bound kernels are slow; another card skipped its large cases; a third ran its cases alone.
    change 9 results.jsonl 'if .time and .workload == "norm" then .time.median_s *= 1.2 else . end'
    change 10 results.jsonl 'if .work.amount > 1e6 then .status = "skipped" | .time = null else . end'
    change 11 results.jsonl '.marks = [] | if .time then .time.median_s *= 0.7 else . end'
    finds 1 "slow 11"
    holds stdout '.models[0].judged == 7 and (.findings[0].detail | test("norm"))'
    finds 0 "" --threshold 30
    exits 1 fleet rack
    has stdout "Not judged for speed: 1 of them"
    # Another model is no peer.
    change 9 run.json '.devices[0].name = "Simulated older card"'
    exits 0 fleet rack
    has stdout "Simulated older card: 1 card - Too few cards to judge"
}

test_noise_and_the_host_accuse_no_card() {
    sound_node
    change 9 results.jsonl 'if .time then .time.median_s *= 1.1 | .time.spread = 0.5 else . end'
    change 10 results.jsonl 'if .time and .workload == "particles" then .time.median_s *= 2 | .time.clock = "host" else . end'
    change 11 results.jsonl 'if .time then .time.median_s *= 0.8 else . end'
    finds 0 "fast 13"
}

test_throttling_limits_and_slow_links_are_named() {
    sound_node
    local number first='.workload == "norm" and .variant == "tuned" and .params.n == 65536 and .precision == "f32"'
    for number in {8..15}; do change "$number" results.jsonl 'if .time then .time.upload_s = 0.01 else . end'; done
    change 8 results.jsonl "if $first then .marks += [\"throttled\"] | .sensors.throttle = \"power-cap,thermal\" else . end"
    change 9 results.jsonl 'if .time then .marks += ["throttled"] | .sensors.throttle = "power-cap" else . end'
    change 10 results.jsonl "if $first then .status = \"out-of-memory\" | .time = null else . end"
    change 11 results.jsonl 'if .time then .time.upload_s *= 2 else . end'
    change 12 results.jsonl "if $first then .sensors.ecc_uncorrected = 1 else . end"
    finds 1 "fault 14, slow 13, limit 12, throttled 10, throttled 11"
}

test_absent_and_damaged_results_are_named() {
    sound_node
    change 9 run.json '.finished = false'
    finds 3 "unfinished 11"
    change 8 run.json '.task.tasks = 24'
    sed -i '2s/^/x/' "$(card 10)/results.jsonl"
    # A node whose task found no GPU, and measured its processor.
    change 11 run.json '.task += {node: "bare", local_tasks: 1} | .devices[0] += {kind: "cpu", uuid: "", name: "CPU"}'
    finds 1 "missing , missing , missing , unfinished 11, unreadable "
    holds stdout '.findings[:3] | map([.node, .cards]) == [["simulated001", 2], ["bare", 1], ["", 16]]'
    holds stdout '.findings[4].detail | test("line 2")'
}

test_names_stay_text_and_bad_input_is_refused() {
    sound_node
    local number
    for number in {8..15}; do
        # shellcheck disable=SC2016
        change "$number" run.json '.task.node = "`touch a`<b>\u001b[31m" | .devices[0].name = "x\u0027\nsystem \"touch b\""'
    done
    change 9 results.jsonl 'if .time then .time.median_s *= 1.5 else . end'
    exits 1 fleet rack "$(card 9)" --out report
    [[ ! -e a && ! -e b && ! -e rack/fleet.md ]] || fail "a name ran as a command, or --out was ignored"
    ! grep -q -e '<b>' -e $'\e' report/fleet.md || fail "a name became markup"
    has report/fleet.html '&lt;b&gt;'
    lacks stderr "could not draw"
    holds report/fleet.json '.cards | length == 8'
    mkdir empty
    exits 2 fleet rack empty
    has stderr "no run.json or expected.json in or under empty"
    exits 2 fleet nowhere
    exits 2 fleet rack --threshold=-1
    echo '{"nodes": [{"name": "n1"}]}' >rack/expected.json
    exits 2 fleet rack
    has stderr "expected.json, node 1"
    has_plot report/plots/fleet-1.svg "touch a"
}

test_a_processor_is_no_card() {
    exits 0 fleet "$source_folder"/results/nvidia-{h100*,h200}/*/default --out report
    has stdout "Reported: 2 cards and 2 processors;"
    has stdout "16 threads: 2 processors"
}

test_runs_of_earlier_releases_open() {
    local release
    for release in 7d29f8c 4e02f6b; do
        exits 1 fleet "$source_folder/tests/stored/$release/sweep" --out report
        has stdout "fault: Simulated card: device-fault in card norm tuned f32 n=2000"
        mkdir "$release"
        cp "$source_folder/tests/stored/$release/sweep/run.json" "$release"
        jq -c 'select(.status == "ok")' "$source_folder/tests/stored/$release/sweep/results.jsonl" >"$release/results.jsonl"
        exits 0 fleet "$release" --out report
        has stdout "Simulated card: 1 card - Too few cards"
    done
}

"test_$2"
