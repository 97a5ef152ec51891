#!/bin/bash
# Workers that crash, hang or lose their device; limits that the harness emulates.
# shellcheck source=tests/cli/common.sh
. "$(dirname "$0")/common.sh"

norm=(run norm --backend "$faulty" --precision f32 --suite quick)

test_a_run_goes_on_past_a_crash() {
    DEFECT=crash sweeps 1 "${norm[@]}" --axis n=1000,2000
    statuses "ok ok crash ok ok crash"
    records '.[2].error | .phase == "launch" and .code == 9 and (.launch | test("norm tuned"))'
    has stdout "crash: faulty norm tuned"
}

test_a_run_goes_on_past_a_hang() {
    skip_the_wait_for_hangs
    DEFECT=hang-once sweeps 1 run norm --backend "$faulty" --variant tuned --axis n=1000 --precision f32,f64 --suite quick
    statuses "hang ok"
}

test_a_timeout_is_a_limit() {
    skip_the_wait_for_hangs
    DEFECT=hang sweeps 0 "${norm[@]}" --axis n=1000,2000 --variant naive,tuned --timeout 15
    statuses "ok timeout ok timeout"
    every '.status == "ok" or .error.cause == "time-limit"'
}

test_a_hang_that_loses_the_device_is_told_apart() {
    skip_the_wait_for_hangs
    PRETEND=gpu DEFECT=hang-and-lose sweeps 1 "${norm[@]}" --axis n=1000,2000 --variant tuned
    statuses "device-lost not-run"
}

test_a_lost_device_spares_the_others_and_resumes() {
    local command=(run norm --backend "$faulty,$lean_cpu" --precision f32 --suite quick --variant "naive,tuned" --axis "n=1000,2000")
    export PRETEND=gpu
    DEFECT=lose sweeps 1 "${command[@]}"
    statuses "ok device-lost not-run not-run ok ok ok ok"
    rm lost
    exits 1 "${command[@]}" --out out --resume
    statuses "ok device-lost ok ok ok ok ok ok"
}

test_an_illegal_address_is_blamed_on_its_launch() {
    DEFECT=illegal sweeps 1 "${norm[@]}" --axis n=1000,2000 --variant naive,tuned
    statuses "ok device-fault ok device-fault"
    records '.[1].error | .cause == "illegal-address" and .phase == "launch" and .call == "stop_clock" and .code == 700
        and (.launch | test("norm tuned")) and .bytes_asked > 4000 and .bytes_free > 0 and (.advice | length) > 0'
}

test_limits_have_their_own_causes() {
    DEFECT=mismatch sweeps 3 "${norm[@]}" --axis n=1000 --variant tuned
    every '.status == "unsupported" and .error.cause == "build-mismatch"'
    DEFECT=watchdog sweeps 3 "${norm[@]}" --axis n=1000 --variant tuned
    every '.status == "timeout" and .error.cause == "watchdog"'
    PRETEND=small-buffers sweeps 0 "${norm[@]}" --axis n=1000,1e6 --variant tuned
    records 'map(.error.cause) == [null, "largest-allocation"]'
    sweeps 0 "${norm[@]}" --axis n=1000,1e6 --variant tuned --memory-limit 1M
    records 'map(.error.cause) == [null, "emulated-memory-limit"] and all(.marks == ["emulated-memory-limit"])'
    sweeps 3 run norm --backend cpu --precision f32 --axis n=2^44 --variant library,tuned
    records 'map(.status, .error.cause) == ["size-limit", "32-bit-argument", "out-of-memory", "host-memory"]'
}

test_a_device_without_fp64_runs_f32() {
    PRETEND=no-fp64 sweeps 0 run norm --backend "$faulty" --variant tuned --axis n=1000
    statuses "ok unsupported"
}

test_an_emulated_watchdog_ends_a_launch_and_slices_pass() {
    local command=(run multiply --backend "$faulty" --variant tuned --precision f32 --suite quick --watchdog 0.3)
    export DEFECT=slow
    sweeps 0 "${command[@]}" --axis n=1000,4e5,3e7
    records 'map(.error.cause) == [null, "emulated-watchdog", "emulated-watchdog"] and (.[2].error.message | test("was ended"))'
    sweeps 0 "${command[@]}" --axis n=4e5 --slice 0.05
    every '.status == "ok" and .time.pieces > 5 and .marks == ["sliced", "emulated-watchdog"]'
}

test_slices_that_leave_the_card_idle_grow() {
    local command=(run multiply --backend "$faulty" --variant tuned --precision f32 --suite quick --axis n=2^22 --slice 0.05)
    export DEFECT=latency-bound
    # Below the aim, near the limit and past it, a piece that fills the card takes no longer than the smallest.
    for LATENCY in 0.02 0.03 0.045 0.2; do
        LATENCY=$LATENCY BUSY_FROM=262144 sweeps 0 "${command[@]}"
        every '.status == "ok" and .time.pieces == 16'
    done
    # This kernel keeps the card busy with less, and the pieces stop within the limit.
    LATENCY=0.03 BUSY_FROM=20000 sweeps 0 "${command[@]}"
    every '.time.median_s / .time.pieces | . > 0.033 and . < 0.05'
    # Where small pieces cost little, a tiny limit still cuts a small case.
    LATENCY=1e-5 BUSY_FROM=262144 sweeps 0 "${command[@]:0:10}" --axis n=2560 --slice 1e-6
    every '.time.pieces == 10'
}

test_a_card_that_may_have_a_watchdog_is_protected() {
    local command=(run multiply --backend "$faulty" --variant tuned --precision f32 --suite quick --axis n=600000)
    export DEFECT=slow PRETEND=gpu,unknown-watchdog
    sweeps 0 "${command[@]}"
    every '.marks == ["sliced"]'
    has stdout "may have a display watchdog"
    sweeps 2 "${command[@]}" --slice 0
    has stderr "--probe-watchdog"
    sweeps 3 run altsum --backend "$faulty" --axis rows=1e7 --axis width=1 --variant naive
    every '.error.cause == "watchdog-avoided"'
}

test_a_disguised_watchdog_is_recognised() {
    local command=(run multiply --backend "$faulty" --variant tuned --precision f32 --suite quick --axis n=300000 --probe-watchdog)
    export DEFECT=disguised-watchdog
    PRETEND=gpu,watchdog sweeps 3 "${command[@]}"
    every '.status == "timeout" and .error.cause == "probable-watchdog" and .error.code == 719'
    # A card without one cannot have that excuse.
    PRETEND=gpu sweeps 1 "${command[@]}"
    every '.status == "device-fault" and .error.cause == "launch-failure"'
}

test_sensors_mark_throttling_and_never_empty_a_case() {
    export PRETEND=gpu LD_LIBRARY_PATH=$build/tests/nvml${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
    local command=("${norm[@]}" --axis n=1000 --variant tuned)
    NVML_REASONS=0x1 sweeps 0 "${command[@]}"
    every '.marks == [] and .sensors.temperature_c == 61'
    NVML_CLOCKS=95 NVML_REASONS=0x44 sweeps 0 "${command[@]}"
    every '.marks == ["throttled"] and .time.dropped >= 5 and .sensors.throttle == "power-cap,thermal"'
    NVML_CLOCKS=5 sweeps 0 "${command[@]}"
    every '.marks == ["throttled"] and (.time.samples_s | length) >= 10'
    NVML_XID=31 DEFECT=illegal sweeps 1 "${command[@]}"
    every '.sensors.xid == 31 and (.error.message | test("Xid 31"))'
}

test_devices_are_matched_and_preferred() {
    cp "$faulty" twin.so
    export PRETEND=gpu,integrated
    exits 0 devices --json --backend "$faulty,./twin.so"
    holds stdout '[.devices[] | select(.name == "Simulated card") | .device_index] == [0, 0]'
    local command=(run norm --backend "$faulty,./twin.so" --precision f32 --variant tuned --suite quick --axis n=100)
    sweeps 0 "${command[@]}"
    records 'map(.device) == ["Simulated card", "Simulated card"]'
    for name in chip GPU-ab010000-0000-0000-0000-000000000000; do
        sweeps 0 "${command[@]}" --device "$name"
        every '.device == "Simulated chip"'
    done
    sweeps 0 "${command[@]}" --device all
    records 'length == 4'
    sweeps 2 "${command[@]}" --device Simulated
    has stderr "more than one"
}

test_threads_follow_the_affinity() {
    taskset -c "$(taskset -pc $$ | grep -oE '[0-9]+$')" "$gpusweep" devices --json >stdout
    holds stdout '.devices[] | select(.backend == "cpu") | .compute_units == 1 and (.libraries | test("on 1 threads"))'
}

"test_$2"
