#!/bin/bash
# gpusweep health, on the simulated cards of tests/health.
# shellcheck source=tests/cli/common.sh
. "$(dirname "$0")/common.sh"

card=$build/tests/health/card.so
simulated=$build/tests/health${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}

# judged VERDICT ARGUMENT...: checks the simulated card, into out.
judged() {
    local -A statuses=([healthy]=0 [degraded]=1 [faulty]=1 [inconclusive]=3)
    LD_LIBRARY_PATH=$simulated sweeps "${statuses[$1]}" health --backend "$card" --duration "${LOAD:-0.1}" "${@:2}"
    holds out/health.json ".verdict == \"$1\""
    has stdout "): $1"
    [[ $1 == healthy ]] || has stdout "What to try next: "
}

# check NAME EXPRESSION
check() {
    holds out/health.json "[.checks[] | select(.name == \"$1\")] | length > 0 and all($2)"
}

# only OUTCOME NAMES: these checks have it, and no others.
only() {
    holds out/health.json "[.checks[] | select(.outcome == \"$1\") | .name] | join(\" \") == \"$2\""
}

test_a_sound_card_passes_every_check() {
    judged healthy
    only measured latency
    holds out/health.json '.checks | length == 14 and all(.outcome == "pass" or .name == "latency")'
    holds out/health.json '.checks | all(.name == "errors" or (.checked > 0 and .wrong == 0 and .measured > 0))'
    check bandwidth '(.measured / 0.9e9 - 1 | fabs) < 1e-9 and .expected == 1e9 and .unit == "byte/s"'
    check compute-f32 '.expected == 2 * 128 * 2 * 10e6 and (.basis | contains("sm_90"))'
    check latency '(.measured / 300e-9 - 1 | fabs) < 1e-9 and (.latencies | length) > 2'
    check load '.points | length > 0 and all(.power_w == 99 and .temperature_c == 65 and .clock_mhz == 10)'
    has stdout "No expected speed is known for latency."
    has out/report.md "UUID ab000000-"
    has_plot out/plots/health-1.svg "Power (W)"
}

test_data_centre_cards_are_healthy() { # slow
    CARD=a100 judged healthy
    check memory '.measured > 0.98'
    check bandwidth '.basis == "5120 bits at 1215 MHz, twice a clock"'
    only absent matrix-f8
    only measured latency
    CARD=t4 judged healthy
    only measured latency
    has stdout "the power cap held the clock"
    CARD=t4 DEFECT=stale-clock judged healthy
    check compute-f32 '.outcome == "measured"'
    CARD=mig judged healthy
    only measured latency
}

test_desktop_cards_are_healthy() { # slow
    CARD=desktop judged healthy
    check memory '.measured > 0.85 and .measured < 0.91'
    check link '.outcome == "pass" and (.detail | contains("an older slot: PCIe 3, where the card could have 4"))'
    holds out/health.json '.checks | all(.launch_s < 0.25)'
    CARD=x8 judged healthy
    CARD=pascal judged healthy
    check load '.work == "matrix-f32"'
}

test_a_laptop_and_an_amd_card_are_healthy() {
    CARD=laptop judged healthy
    only measured latency
    has stdout "x8 of the chip's x16"
    CARD=amd judged healthy
    only pass memory
    check load '.work == "compute-f32"'
    has stdout "Few speeds of this card are known, so slow memory or arithmetic would not have changed the verdict."
    has stdout "No expected speed is known for bandwidth, latency, compute-f32, compute-f64, link, load."
}

test_bad_memory_is_named() {
    DEFECT=stuck-bit judged faulty
    only fail memory
    check memory '.flaws == [{address: "0x1230", bits: "0x200000", alias: ""}] and .wrong == 2'
    has stdout "bit 21 at address 0x1230"
    has out/report.md "0x200000"
    DEFECT="alias" judged faulty
    only fail memory
    has stdout "addresses 0x800 and 0x1800 alias"
    DEFECT=link-flips judged faulty
    only fail link
    has stdout "bit 2 at address 0x8"
}

test_memory_that_fails_hot_or_after_a_pause() {
    DEFECT=flips-when-hot judged faulty
    only fail memory
    check memory '.wrong_hot > 0 and .flaws == [{address: "0x0", bits: "0x20", alias: ""}]'
    has stdout "while the card was hot"
    DEFECT=fades judged faulty
    only fail memory
    check memory '.wrong == 1 and .wrong_hot == 0 and .wrong_after_pause == 1'
    has stdout "1 when read again after a pause; bit 5 at address 0x0"
}

test_a_long_load_tests_the_memory_as_it_goes() { # slow
    LOAD=20 DEFECT=flips-under-load judged faulty
    only fail memory
    check memory '.wrong == 1 and .wrong_hot == 1'
    check load '.points | length == 1'
}

test_the_load_gives_its_energy() { # slow
    CARD=a100 LOAD=1 judged healthy
    check load '.energy_j > 395.9 * .points[-1].elapsed_s and .energy_j < 396 * .elapsed_s'
    check memory '.hot_bytes > 0.95 * .bytes'
    has stdout "65 C, memory at 71 C"
    CARD=a100 LOAD=1 DEFECT=counts-energy judged healthy
    # The work is whole products of 8192 x 8192 x 16384.
    check load '.energy_j == 5000 and (.work_per_j * 5000 / pow(2; 41) | . >= 1 and (. - round | fabs) < 1e-6)'
    has stdout "; 5000 J, and "
    CARD=mig LOAD=1 DEFECT=counts-energy judged healthy
    check load '.energy_j == null'
}

test_a_card_that_slows_beside_the_others_is_named() { # slow
    export CARD=a100 CARDS=4 FLAWED_CARD=2
    DEFECT=weak-supply judged healthy --device all
    DEFECT=weak-supply,waits judged degraded --device all --concurrent
    holds out/health.json '.devices | map(.verdict) == ["healthy", "degraded", "healthy", "healthy"]'
    only slow load
    check load '.cards_loaded == 4 and (.twins / 255e12 - 1 | fabs) < 1e-9'
    has stdout "(device 1): degraded Slow: load. In load, with all cards loaded it fell 25% behind the 255 TFLOP/s"
    sweeps 2 health --backend "$card" --concurrent
    has stderr "--concurrent needs --device all"
}

test_the_surroundings_are_not_blamed_on_the_card() {
    NVIDIA_TF32_OVERRIDE=0 DEFECT=thermal-flag judged healthy
    only measured latency
    holds out/run.json '.environment.NVIDIA_TF32_OVERRIDE == "0"'
}

test_what_proves_nothing_is_inconclusive() { # slow
    CARD=a100 judged inconclusive --memory-limit 4M
    only not-run memory
    has stdout "of 40.0 GiB was tested, which is too little for a verdict"
    CARD=a100 DEFECT=old-toolkit judged inconclusive
    has stdout "The build is the likely cause: The card is newer than this build's toolkit."
}

test_the_drivers_warnings_are_read() { # slow
    CARD=a100 DEFECT=fallen-link,thermal-brake judged degraded
    only slow "link load"
    has stdout "running at PCIe 1, where the card and its slot both have 4"
    has stdout "heat slowed the card"
    CARD=t4 DEFECT=worn-pages,pending-page judged faulty
    has stdout "63 pages of memory have been retired, and NVIDIA allows 62; a bad page of memory is still in use"
}

test_wrong_arithmetic_is_found() {
    DEFECT=one-in-a-million judged faulty
    only fail load
    check load '.wrong > 0 and .wrong * 400000 < .checked'
    has stdout "send the report to its vendor"
    DEFECT=skips-work judged faulty
    only fail load
    DEFECT=wrong-unit judged faulty
    only fail "compute-f32 compute-f64"
    has stdout "came from multiprocessor 1."
}

test_slow_parts_are_named() { # slow
    DEFECT=half-speed judged degraded
    only slow bandwidth
    has stdout "450 MB/s is 45% of the 1.00 GB/s expected"
    DEFECT=narrow-link judged degraded
    only slow link
    has stdout "a x16 card is running at x4"
    has stdout "Seat the card again"
    CARD=a100 DEFECT=slow-unit judged degraded
    only slow "compute-f32 compute-f64"
    has stdout "multiprocessor 17 did only 50%"
}

test_a_fallen_clock_is_explained() { # slow
    local defect
    for defect in overheats overheats,no-reasons; do
        CARD=t4 LOAD=2.5 DEFECT=$defect judged degraded
        only slow load
        has stdout "heat slowed the card: the clock went from 780 to 390 MHz, at 92 C"
        has stdout "Check the fans"
    done
    DEFECT=power-brake judged degraded
    has stdout "power cable"
    DEFECT=stuck-clock judged degraded
    has stdout "the clock stayed at 3 of 10 MHz"
}

test_missing_sensors_change_no_verdict() { # slow
    DEFECT=no-sensors judged healthy
    only not-run errors
    check load '.outcome == "pass" and (.points | all(.power_w == null))'
    CARD=t4 DEFECT=no-nvml judged healthy
    check compute-f32 '.outcome == "measured"'
    DEFECT=no-nvml,half-speed judged degraded
    DEFECT=new-architecture,false-link judged healthy
    only pass "memory bandwidth errors"
}

test_error_counts_and_settings() { # slow
    DEFECT=old-errors,low-power-limit,low-clock judged healthy
    has stdout "uncorrected ECC errors: 3 before, 3 after; link replays: 12 before, 12 after"
    has stdout "the power limit is set to 80 W, under its default of 100; the clock is set to 8 MHz"
    DEFECT=new-ecc-error judged faulty
    only fail errors
    DEFECT=xid judged faulty
    has stdout "the driver reported Xid 48"
}

test_a_card_in_use_is_left_alone() {
    DEFECT=other-process,half-speed judged inconclusive
    has stdout "process 4242 (train) with 1.00 GiB."
    holds out/health.json '.checks | all(.name == "errors" or (.outcome == "not-run" and .checked == 0))'
    DEFECT=hidden-process judged inconclusive
    has stdout "keeps it 100% busy"
    DEFECT=exclusive judged inconclusive
    has stdout "process 4242"
    LOAD=60 DEFECT=late-process,half-speed judged inconclusive
    check load '.outcome == "not-run" and .elapsed_s < 30'
}

test_a_probe_that_dies_is_diagnosed() {
    DEFECT=crash judged faulty
    only fail compute-f64
    check compute-f64 '.cause == "crash" and (.reason | contains("signal 9"))'
    check load '.outcome == "pass"'
    DEFECT=dead-context judged faulty
    only fail compute-f64
    check compute-f64 '.cause == "ecc"'
    skip_the_wait_for_hangs
    DEFECT=hang judged faulty
    only fail compute-f64
    check compute-f64 '.cause == "hang"'
}

test_a_module_without_probes() {
    DEFECT=no-probes judged inconclusive
    only pass "memory bandwidth errors"
    has stdout "Not run: compute-f32, load."
    DEFECT=no-probes,stuck-bit judged faulty
    has stdout "bit 21 at address 0x1230"
    DEFECT=no-probes,alias judged faulty
    has stdout "addresses 0x800 and 0x1800 alias"
    sweeps 3 health --backend "$build/tests/example.so" --memory-limit 8M
    check memory '.outcome == "pass" and .bytes <= 8 * 1048576'
    check bandwidth '.outcome == "measured" and .measured > 0 and .checked > 0'
}

test_each_card_has_its_verdict() { # slow
    CARDS=2 DEFECT=half-speed judged degraded --device all
    holds out/health.json '.devices | map([.device_index, .verdict]) == [[0, "healthy"], [1, "degraded"]]'
    CARDS=2 DEFECT=half-speed judged healthy
    holds out/health.json '.devices | length == 1'
}

test_no_gpu_takes_one_line() {
    sweeps 3 health --backend cpu
    [[ $(cat stdout stderr | wc -l) == 1 && ! -e out ]] || fail "more than one line, or a folder"
    has stdout "no GPU"
}

test_opencl_probes_are_right() {
    needs_pocl
    sweeps 0 health --backend opencl --device cpu --duration 0.1 --memory-limit 16M
    only measured "bandwidth latency compute-f32 compute-f64 load"
    holds out/health.json '.checks | all(.wrong == 0 and (.outcome != "measured" or .checked > 0))'
}

test_a_published_run_tightens_the_limit() { # slow
    mkdir -p installed/{bin,share/gpusweep}
    cp "$gpusweep" installed/bin
    gpusweep=$scratch/installed/bin/gpusweep
    judged healthy
    exits 0 publish out
    has results/README.md healthy
    DEFECT=bit-slower judged healthy
    mv results installed/share/gpusweep/baselines
    DEFECT=bit-slower judged degraded
    only slow bandwidth
    check latency '.outcome == "pass" and .expected > 0'
    has stdout "783 MB/s is 13% short of the 900 MB/s of a healthy card of this model"
    DEFECT=bit-slower,low-power-limit judged healthy
    DEFECT=other-process judged inconclusive
    exits 0 publish out --into elsewhere
    nowhere_in elsewhere 4242 '(train' ab000000
}

test_compare_and_fleet_carry_the_verdict() { # slow
    judged healthy
    mkdir all
    mv out all/sound
    exits 0 fleet all
    CARDS=2 DEFECT=narrow-link judged degraded --device 1
    mv out all/narrow
    exits 1 compare all/sound all/narrow --json
    holds stdout '.regressions == 1 and .old.health == "healthy" and .new.health == "degraded"'
    exits 1 compare all/sound all/narrow
    has stdout "a x16 card is running at x4"
    exits 0 compare all/narrow all/sound
    exits 1 fleet all --json
    holds stdout '(.cards | map(.health) | sort) == ["degraded", "healthy"] and (.findings | length) == 1'
    holds stdout '.findings[0] | .kind == "slow" and (.detail | contains("x4"))'
}

# The simulated card runs no workload, so `run` itself ends as incomplete.
test_run_checks_first() { # slow
    local run=(run --backend "$card" --variant tuned --precision f32 --budget 1) arguments
    export LD_LIBRARY_PATH=$simulated
    DEFECT=stuck-bit sweeps 1 "${run[@]}"
    holds out/health.json '.verdict == "faulty"'
    [[ $(grep -m 1 . stdout) == "Health of Simulated card (device 0): faulty" ]] || fail "the verdict is not first"
    has out/report.md "bit 21 at address 0x1230"
    exits 1 "${run[@]}" --out out --resume
    ! grep -q "Checking the health" stderr || fail "it was checked again"
    for arguments in --no-health norm "--suite quick"; do
        # shellcheck disable=SC2086 # one or two words
        DEFECT=stuck-bit sweeps 3 "${run[@]}" $arguments
        [[ ! -e out/health.json ]] || fail "run $arguments checked the card"
    done
    DEFECT=other-process sweeps 3 "${run[@]}" --suite full
    holds out/health.json '.verdict == "inconclusive"'
}

test_gpu_is_healthy() {
    needs_gpu cuda
    sweeps 0 health --backend cuda --duration 0.5
    holds out/health.json '.checks | any(.checked > 0) and all(.wrong == 0)'
}

"test_$2"
