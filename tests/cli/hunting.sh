#!/bin/bash
# limits, soak, replay and claim.
# shellcheck source=tests/cli/common.sh
. "$(dirname "$0")/common.sh"

one=(--backend "$faulty" --variant tuned --precision f32)
lets_freed_memory_go

test_limits_finds_where_f32_stops_counting() { # slow
    sweeps 0 limits multiply --backend cpu --variant tuned --data index --precision f32 --axis n=16777215:16777220
    holds out/limits.jsonl 'length == 1 and (.[0] | .axis == "n" and .last_ok == 16777217 and .first_bad == 16777218
        and .status == "imprecise" and .confirmed and .range == null and .exact and .passes_again == null)'
    has stdout "This is rounding"
}

test_limits_finds_a_fault_and_both_ends() {
    export DEFECT=crash DEFECT_FROM=12345
    sweeps 1 limits norm --backend "$faulty" --variant naive,tuned --precision f32 --axis n=100:1e5
    holds out/limits.jsonl 'map([.last_ok, .first_bad, .status]) == [[100000, null, "ok"], [12344, 12345, "crash"]]'
    sweeps 1 limits norm "${one[@]}" --axis n=2e4:1e5
    holds out/limits.jsonl '.[0] | .last_ok == null and .first_bad == 20000'
}

test_limits_gives_a_range_for_a_time_limit() {
    DEFECT=slow sweeps 0 limits multiply "${one[@]}" --axis n=1000:1e5 --watchdog 0.02
    holds out/limits.jsonl '.[0] | .status == "timeout" and .range[0] <= .last_ok and .range[1] >= .first_bad
        and .exact == false and .intermittent == false'
}

test_limits_says_when_a_failure_is_intermittent() {
    DEFECT=crash-now-and-then sweeps 1 limits norm "${one[@]}" --axis n=100:1e4
    holds out/limits.jsonl '.[0] | .intermittent and .confirmed == false'
}

# tail_bug CONDITION RANGE FIRST: a kernel that loses its last element where the condition holds.
tail_bug() {
    cat >tail.cl <<END
kernel void multiply_kernel(global const real *a, global const real *b, global real *c, ulong begin, ulong n) {
    ulong i = begin + get_global_id(0);
    if (i < n - ($1))
        c[i] = a[i] * b[i];
}
END
    sweeps 1 limits multiply --backend "$lean_opencl" --device cpu --variant user --precision f32 --kernel tail.cl --axis "n=$2"
    holds out/limits.jsonl ".[0] | .first_bad == $3 and .last_ok == $3 - 1 and .passes_again > $3 and .confirmed
        and (.intermittent or .exact | not)"
}

test_limits_finds_the_first_size_of_a_tail_bug() {
    needs_pocl
    sweeps 1 limits multiply --backend "$lean_opencl" --device cpu --variant user --precision f32 --axis n=1000:100000 \
        --kernel "$source_folder/tests/samples/kernels/drops-the-tail.cl"
    holds out/limits.jsonl '.[0] | .last_ok == 1000 and .first_bad == 1001 and (.intermittent or .exact | not)'
    has stdout "not monotone"
}

test_limits_finds_a_tail_bug_that_starts_above_some_size() { # slow
    needs_pocl
    tail_bug "n > 70000 && n % 4" 1024:100000 70001
    tail_bug "n > 5000 && n % 256 == 255" 1024:65536 5119
    tail_bug "n > 3000 && n % 3 == 2" 1000:20000 3002
}

test_limits_finds_a_bug_that_needs_whole_blocks() { # slow
    needs_pocl
    tail_bug "n % 256 == 0" 100:5000 256
    tail_bug "n % 64 == 0" 50:300 64
}

test_a_suite_does_not_call_a_rounding_boundary_exact() {
    echo '{"sample_s": 0, "sweeps": [{"workload": "multiply", "data": "index", "axes": {"n": "16777216,16777220"}}]}' >suite.json
    sweeps 0 run --suite suite.json --backend cpu --variant tuned --precision f32
    holds out/limits.jsonl '.[0] | .first_bad == 16777218 and .exact == false and .confirmed == false'
}

test_a_suite_narrows_the_boundaries_that_it_crosses() {
    echo '{"sample_s": 0.01, "sweeps": [{"workload": "norm", "axes": {"n": "1e5,1e6,2e6"}}]}' >suite.json
    sweeps 0 run --suite suite.json "${one[@]}" --memory-limit 1M
    holds out/limits.jsonl 'length == 1 and (.[0] | .last_ok == 262140 and .first_bad == 262141 and .exact)'
    records 'map(select(.marks | index("probe")) | .status) == ["ok", "out-of-memory"]'
    has out/report.md "out-of-memory (emulated-memory-limit) from n=262,141"
    has_plot out/plots/norm-n-f32.svg "faulty tuned: out-of-memory"
}

test_a_budget_skips_only_a_suite() {
    echo '{"budget_s": 20, "sample_s": 0.01, "sweeps": [{"workload": "multiply", "axes": {"n": "1e4,2e4,5e7"}}]}' >suite.json
    DEFECT=slow sweeps 0 run --suite suite.json "${one[@]}"
    statuses "ok ok skipped"
    sweeps 2 run --budget 1 --axis n=10
}

soak() {
    local status=$1
    shift
    sweeps "$status" soak multiply "${one[@]}" --axis n=1000 "$@"
}

test_soak_finds_a_leak_of_4_kib_a_call() {
    for place in host device; do
        DEFECT=leak-$place soak 1 --calls 2000
        holds out/soak.json ".leak and .calls == 2000 and .failures == 0
            and (.series[0].${place}_memory | .leak and .bytes_per_call > 3500 and .bytes_per_call < 6500)"
    done
}

test_soak_reports_no_leak_where_there_is_none() {
    soak 0 --calls 20000 --fresh-handles --vary --threads 3
    holds out/soak.json '.leak == false and .calls == 20000 and .failures == 0 and (.series[0].sizes | length) == 8
        and (.series[0].points | length) <= 800'
    mv out steady
    DEFECT=other-program soak 0 --calls 2000
    holds out/soak.json '.leak == false and .series[0].device_memory.others'
    has_plot steady/plots/soak-1.svg "Host memory"
}

test_soak_gives_the_rate_of_rare_faults() {
    DEFECT=one-in-five soak 1 --calls 1000
    holds out/soak.json '.failures == 200 and (.series[0].failure_rate | .low < 0.2 and .high > 0.2 and .high < 0.23)'
    DEFECT=crash-sometimes soak 1 --calls 300
    holds out/soak.json '.calls == 300 and .failures >= 5 and .failures <= 7 and .series[0].workers >= 6'
}

test_soak_blames_a_crash_on_its_own_size() {
    DEFECT=crash DEFECT_FROM=3000 sweeps 1 soak multiply "${one[@]}" --axis n=1000,4000,2000 --calls 9
    records 'map([.params.n, .status]) == [[1000, "ok"], [4000, "crash"]]'
    holds out/soak.json '.calls == 9 and .failures == 3'
    DEFECT=crash DEFECT_FROM=3000 exits 1 replay out/replay/*.json --backend "$faulty" --out again
}

test_soak_reports_a_slowdown_and_keeps_to_a_duration() { # slow
    # One thread and a rise to 60 ms keep the trend well above a busy machine's delays.
    OMP_NUM_THREADS=1 DEFECT=slowing soak 0 --calls 300
    holds out/soak.json '.series[0].slowdown'
    has stdout 'The calls became slower.'
    soak 0 --duration 0.5
    holds out/soak.json '.calls > 1'
}

test_replay_reruns_a_case_with_its_data() {
    printf 'a,b\n1,2\n3,4.5\n' >input.csv
    DEFECT=nan exits 1 run norm "${one[@]}" --input input.csv --column b --out first
    local file
    file=first/$(jq -r .replay first/results.jsonl)
    sweeps 2 replay "$file"
    has stderr "--backend"
    DEFECT=nan sweeps 1 replay "$file" --backend "$faulty"
    every '.status == "wrong" and .params.n == 2'
    sweeps 0 replay "$file" --backend cpu
    every '(.check.checksum - 4.9244289 | fabs) < 1e-6'
    DEFECT=crash-now-and-then sweeps 1 replay "$file" --backend "$faulty" --repeat 10
    holds out/replay.json '.runs == 10 and .failures > 0 and .failures < 10 and .failure_rate.high < 1'
    echo 5,6 >>input.csv
    sweeps 2 replay "$file" --backend cpu
    has stderr "not the one"
}

test_claim_without_a_gpu_is_not_testable() { # slow
    needs_pocl
    sweeps 0 claim --backend opencl,cpu --device cpu --budget 5
    holds out/claim.json '.verdict == "not-testable" and (.explanation | test("CUDA is missing")) and (.data_sets | length) == 8
        and all(.data_sets[].arms; map(.name) == ["opencl", "opencl-unoptimised", "cpu"] and all(.status == "ok"))'
}

test_claim_on_a_simulated_card_blames_the_debug_build() { # slow
    cp "$faulty" cuda.so
    cp "$faulty" opencl.so
    cp "$faulty" vulkan.so
    PRETEND=gpu DEFECT=simulated-arms sweeps 0 claim --backend ./cuda.so,./opencl.so,./vulkan.so --budget 1
    holds out/claim.json 'all(.data_sets[].arms[-1]; .name == "vulkan" and (.over_cuda.estimate - 1 | fabs) < 0.01)'
    has stdout "Beside the verdict"
    holds out/claim.json '.verdict == "debug-build-only" and .second_verdict == "not-reproduced" and .items == 256
        and (.data_sets | length) == 8
        and all(.data_sets[].ratios; (.debug_build.estimate - 8 | fabs) < 0.1 and (.control.estimate - 1 | fabs) < 0.01)'
    has out/report.md "Beside the report of 2018"
    has_plot out/plots/claim.svg "cuda-debug-ptx"
}

"test_$2"
