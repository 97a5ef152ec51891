#!/bin/bash
# `compare`, on runs that are written here so that no time depends on the machine's load.
# shellcheck source=tests/cli/common.sh
# shellcheck disable=SC2016 # jq's variables
source "$(dirname "$0")/common.sh"

stored=$source_folder/tests/stored/format-1

# made FOLDER [RECORD-FILTER [RUN-FILTER]]: a GPU's run of eight cases, n = 1,000,000 to 8,000,000, through jq filters.
made() {
    mkdir -p "$1"
    jq -nc 'def slowed($by): .time.median_s *= $by | .time.samples_s[] *= $by;
        def failed($status): .status = $status | .time = null | .error = {message: "it broke"};
        def third(change): if .params.n == 3000000 then change else . end;
        range(1; 9) as $i | {format: 1, workload: "norm", variant: "tuned", precision: "f32", data: "uniform", seed: 1,
        params: {n: ($i * 1000000)}, backend: "cuda", device: "Card", device_index: 0, device_kind: "discrete-gpu",
        status: "ok", marks: [], time: {clock: "device", median_s: ($i / 1000), samples_s: [(0.999, 1, 1.001) * $i / 1000]}}
        | '"${2:-.}" >"$1/results.jsonl"
    jq '.devices[0] += {backend: "cuda", name: "Card", kind: "discrete-gpu", kernel_driver: "580.1"} | '"${3:-.}" \
        "$stored/run.json" >"$1/run.json"
}

# gives STATUS THIRD-CHANGE RECORD-FILTER [RUN-FILTER]: the outcome against the folder old, where only the third changes.
gives() {
    made new "third($3)" "${4:-.}"
    exits "$1" compare old new
    exits "$1" compare old new --json
    holds stdout "[.cases[].change] == [\"same\", \"same\", \"$2\", \"same\", \"same\", \"same\", \"same\", \"same\"]"
}

test_a_slowdown_counts_past_the_threshold() {
    made old
    gives 0 same 'slowed(1.04)'
    gives 0 faster 'slowed(0.8)'
    gives 1 slower 'slowed(1.2)'
    holds stdout '.regressions == 1 and (.cases[2].ratio | (.estimate - 1.2 | fabs) < 1e-9 and .low > 1.1 and .high < 1.3)'
    exits 1 compare old new --threshold 15%
    has stdout 'cuda norm tuned f32 n=3,000,000 3.00 ms 3.60 ms 1.20x'
    exits 0 compare old new --threshold 25
    made new 'if .params.n % 3000000 == 0 then slowed(1.2) else . end'
    exits 1 compare old new --json
    holds stdout '.regressions == 2'
    for bad in five -1 nan 5x; do
        exits 2 compare old new --threshold=$bad
        has stderr 'is no percentage'
    done
}

# measured FOLDER RUN [RECORD-FILTER]: the first (0) or second (1) of two real runs of the same code, with samples that
# have the stored median and spread.
measured() {
    made "$1" . '.devices += [.devices[0] + {backend: "opencl"}]'
    jq -Rnc --argjson run "$2" 'foreach (inputs | select(test("^#") | not) | split(" ")) as $words ({n: 0};
            if ($words | length) == 4 then {series: $words, n: 0} else .n += 1 | .figures = ($words | map(tonumber)) end;
            select(.n > 0))
        | .figures[0] as $launches | .figures[1 + 3 * $run:] as [$us, $spread, $samples] | ($us / 1e6) as $median
        | {format: 1, backend: .series[0], workload: .series[1], variant: .series[2], precision: .series[3], params: {n},
        device: "Card", device_index: 0, device_kind: "discrete-gpu", status: "ok",
        time: {clock: (if $launches > 0 then "host" else "device" end), median_s: $median, rate: 1,
            launches_per_s: ($launches / $median),
            samples_s: [range($samples) | $median * (1 + (2 * . + 1 - $samples | [[., 1] | min, -1] | max) * $spread / 148)]}}
        | '"${3:-.}" "$source_folder/tests/compare/h200-twice.txt" >"$1/results.jsonl"
}

test_a_real_rerun_passes_and_a_slower_kernel_in_it_does_not() { # slow
    local slowed='.time.median_s *= $by | .time.samples_s[] *= $by' kernel
    kernel='[.backend, .workload, .variant, .precision] == ["cuda", "gram", "tuned", "f32"]'
    measured old 0
    measured new 1
    exits 0 compare new old
    exits 0 compare old new --json
    holds stdout '.compared == 553 and all(.cases[]; .change == "same")
        and (.smallest_slowdown | .device == 0.05 and .several_sizes < 0.08 and .one_case < 0.7)'
    measured new 1 "1.1 as \$by | if $kernel then $slowed else . end"
    exits 1 compare old new --json
    holds stdout ".cases | map(select(.change == \"slower\")) | length >= 5 and all($kernel)"
    measured new 1 "2.2 as \$by | if .params.n == 5 and .variant == \"tuned\" and .time.clock == \"device\" then $slowed else . end"
    exits 1 compare old new --json
    holds stdout '.cases | map(select(.ratio.estimate > 2)) | length >= 10 and all(.change == "slower")'
}

test_markdown_has_the_verdict_and_what_could_have_been_shown() {
    made old '.variant = "user" | .kernel = {hash: "ab", setting: "k.cu:f<1>|`x`"}'
    made new '.variant = "user" | .kernel = {hash: "ab", setting: "k.cu:f<1>|`x`"} | third(slowed(1.2))'
    exits 1 compare old new --markdown
    has stdout 'could have shown: 5% over all cases of a device; 5% in a typical kernel at neighbouring sizes; 7% in a typical case alone.'
    has stdout '## Slower (1)'
    has stdout '| cuda | norm user f32 n=3,000,000 with k.cu:f&lt;1\>\|\`x\` | 3.00 ms | 3.60 ms | 1.20x |'
    made old
    gives 0 same 'slowed(1.06)'
    gives 1 slower 'slowed(1.07)'
    exits 2 compare old new --markdown --json
}

test_a_cpu_may_drift_by_half_but_not_double() {
    local cpu='.device_kind = "cpu" | .backend = "cpu"'
    made old "$cpu"
    made new "$cpu | slowed(1.45)"
    exits 0 compare old new
    made new "$cpu | slowed(1.65)"
    exits 1 compare old new --json
    holds stdout '.together[0].change == "slower"'
    made new "$cpu | third(slowed(2))"
    exits 1 compare old new
}

test_one_fast_sample_excuses_no_slow_median() {
    local device samples
    for device in . '.device_kind = "cpu" | .backend = "cpu"' '.time.clock = "host"'; do
        made old "$device"
        for samples in 1,39 1,20,20 1,20,20,20,20,20,20,20,20,20; do
            local slow=".time |= (.samples_s = [($samples) * .median_s] | .median_s *= 20)"
            made new "$device | third($slow)"
            exits 1 compare old new --json
            holds stdout '.cases[2].change == "slower"'
            made new "$device | $slow"
            exits 1 compare old new --json
            holds stdout '.cases | length == 8 and all(.change == "slower")'
        done
    done
}

test_a_slowdown_that_a_stall_could_explain_is_named() {
    local cpu='.device_kind = "cpu" | .backend = "cpu"'
    local stall='if .params.n == 4000000 then .time.samples_s = [0.004, 0.004, 0.004, 0.004, 0.004, 0.5, 0.5, 0.5] else . end'
    made old "$cpu"
    made new "$cpu | $stall"
    exits 0 compare old new
    lacks stdout "measure again"
    made new "$cpu | $stall | third(slowed(77))"
    exits 0 compare old new
    has stdout "Other programs may have slowed 1 case, so measure again."
    has stdout "Held up by other programs, or really slower (1)"
    exits 0 compare old new --json
    holds stdout '[.cases[] | select(.stalled).params.n] == [3000000]'
    # The stall is too short to explain this.
    made new "$cpu | $stall | third(slowed(1000))"
    exits 1 compare old new
}

test_another_card_is_not_called_a_regression() {
    made old
    made new 'slowed(2) | .device = "Smaller"' '.devices[0].name = "Smaller"'
    exits 1 compare old new
    has stdout 'Another card (Smaller, in place of Card)'
    ! grep -qi regression stdout || fail "it is called a regression"
    exits 1 compare old new --json
    holds stdout '.regressions == 9 and .devices[0].replaced'
}

test_a_changed_define_is_shown() {
    made old '.variant = "user" | .kernel = {hash: "ab", defines: "TILE=8", shape: "--block 64"}' '.identity.kernel = "1"'
    made new '.variant = "user" | .kernel = {hash: "ab", defines: "TILE=16", shape: "--block 64"}' '.identity.kernel = "2"'
    exits 0 compare old new --json
    holds stdout '.compared == 8 and .differences == [{what: "kernel --define", old: "TILE=8", new: "TILE=16"}]'
}

test_a_setting_that_the_old_run_lacks_was_off() {
    made old . '.devices[0].settings = {}'
    made new . '.devices[0].settings = {warm: false}'
    exits 0 compare old new --json
    holds stdout '.differences == []'
    made new . '.devices[0].settings = {warm: true}'
    exits 0 compare old new --json
    holds stdout '[.differences[].what] == ["cuda warm"]'
}

test_a_change_of_timing_method_is_named_and_allowed_for() {
    made old
    made new 'slowed(1.052)'
    exits 1 compare old new
    made new 'slowed(1.052) | .time.method = 2'
    exits 0 compare old new
    has stdout 'timing method: was 1, is 2'
    made new 'slowed(1.5) | .time.method = 2'
    exits 1 compare old new
}

test_status_changes() {
    made old
    for status in wrong timeout unsupported not-run; do gives 1 broken "failed(\"$status\")"; done
    gives 1 broken '.status = "imprecise"'
    gives 0 status 'failed("skipped")'
    made old 'third(failed("out-of-memory"))'
    gives 0 same 'failed("out-of-memory")'
    gives 0 fixed .
    gives 1 broken 'failed("crash")'
    made old 'third(failed("skipped"))'
    gives 0 status 'failed("timeout")'
    made old
    gives 1 broken '., failed("wrong")'
}

test_a_case_that_neither_run_measured_is_not_compared() {
    made old 'third(failed("skipped"))'
    gives 0 same 'failed("skipped")'
    holds stdout '.compared == 7'
    exits 0 compare old new
    has stdout 'cases with no change shown: 7; cases that neither run measured: 1.'
    made old 'failed("skipped")'
    exits 2 compare old old
}

test_a_replaced_card_keeps_its_own_health() {
    exits 0 compare "$source_folder"/results/nvidia-{h100*,h200}/*/default --threshold 1e9
    has stdout 'Health: NVIDIA H100 80GB HBM3 was healthy, and NVIDIA H200 is healthy.'
}

test_unlike_cases_are_not_compared() {
    made old
    for change in '.seed = 2' '.input = {hash: "ab"}' '.marks = ["sliced"]' '.marks = ["vendor-only"]' \
        '.marks = ["emulated-watchdog"]' '.marks = ["emulated-memory-limit"]' '.marks = ["concurrent"]' '.time.clock = "host"'; do
        gives 0 unlike "slowed(3) | $change"
        holds stdout '.cases[2].ratio == null and .cases[2].unlike != null'
    done
    gives 0 unlike 'slowed(3) | .path = "plain"' '.devices[0].settings.portable = true'
    gives 0 unlike 'failed("timeout")' '.devices[0].settings.timeout_s = 1'
    gives 1 broken 'failed("wrong") | .seed = 2'
    made old . '.devices[0].settings.slice_s = 0.5'
    gives 1 slower 'slowed(300) | .marks = ["sliced"]' '.devices[0].settings.slice_s = 0.5'
    made new '.seed = 2'
    exits 2 compare old new
    has stderr 'no case in common'
}

test_another_card_and_cases_in_one_run() {
    made old 'select(.params.n != 1000000)'
    made new 'select(.params.n != 2000000) | .device = "Other\u001b[2J" | .device_index = 3' \
        '.devices[0] += {name: "Other\u001b[2J", device_index: 3, kernel_driver: "590.2"} | .finished = false'
    exits 3 compare old new
    has stdout 'cuda kernel_driver: was "580.1", is "590.2"'
    has stdout 'The new run did not finish'
    ! grep -q $'\e' stdout || fail "a name reached the terminal as an escape"
    exits 3 compare old new --json
    holds stdout '[.cases[].change][:3] == ["only-new", "only-old", "same"] and .compared == 6'
}

test_cards_pair_by_uuid_before_index() {
    local two='., (.device_index = 1 | slowed(2))' cards='.devices = [.devices[0] + ({uuid: "a"}, {uuid: "b", device_index: 1})]'
    made old "$two" "$cards"
    made new "$two | .device_index = 1 - .device_index" "$cards | .devices[].device_index |= 1 - ."
    exits 0 compare old new --json
    holds stdout '.compared == 16 and all(.cases[]; .change == "same")'
}

test_moved_limits() {
    local search=(limits norm --backend "$faulty" --variant tuned --precision f32 --axis n=100:2000)
    DEFECT=watchdog DEFECT_FROM=1000 exits 0 "${search[@]}" --out old
    DEFECT=watchdog DEFECT_FROM=990 exits 0 "${search[@]}" --out near
    DEFECT=watchdog DEFECT_FROM=500 exits 0 "${search[@]}" --out low
    exits 0 compare old near
    exits 1 compare old low
    has stdout 'ok to 999, timeout at 1000 ok to 499, timeout at 500 lower'
    exits 0 compare low old --json
    holds stdout '[.limits[].change] == ["higher"]'
}

test_stored_runs_equal_themselves() {
    local run
    find_stored_runs
    for run in "${stored_runs[@]}"; do
        exits "$(jq 'if .finished == false then 3 else 0 end' "$run/run.json")" compare "$run" "$run" --json
        holds stdout '.differences == [] and all(.cases[], .limits[]; .change == "same")'
    done
}

test_what_cannot_be_read_is_named() {
    made old
    made new '.later = {a: 1} | .time.later = 2 | .marks += ["later"]' '.later = 3'
    exits 0 compare old new
    exits 2 compare old absent
    has stderr 'absent is no results folder'
    made new 'third(.format = 2)'
    exits 2 compare old new
    has stderr 'line 3: result format 2 is newer'
    made new . '.format = 2'
    exits 2 compare old new
    has stderr 'run.json: result format 2 is newer'
    made new
    sed -i '4s/"params"/params/' new/results.jsonl
    exits 2 compare old new
    has stderr 'line 4: the line is damaged'
}

test_the_slowed_backend_computes_what_the_real_one_does() {
    cp "$build/tests/slowed.so" cpu.so
    local sweep=(run altsum --axis items=500 --axis rows=100 --variant tuned --precision f64 --suite quick)
    exits 0 "${sweep[@]}" --backend cpu --out old
    SLOW_MODULES=$build/backends SLOW_SHARE=1 exits 0 "${sweep[@]}" --backend ./cpu.so --out new
    exits 0 compare old new --threshold 1e9 --json
    holds stdout '.compared == 1 and .cases[0].new.status == "ok"'
}

"test_$2"
