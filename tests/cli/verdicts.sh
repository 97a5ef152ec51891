#!/bin/bash
# No wrong kernel of a user's workload is ok, and no right one is wrong.
# shellcheck source=tests/cli/common.sh
. "$(dirname "$0")/common.sh"

cases=$source_folder/tests/verdicts
examples=$source_folder/examples/workloads
language=cl
device=(--backend "$lean_opencl" --device cpu)

# judge STATUS WORKLOAD KERNEL [OPTION...]: without a folder, the names are those of the cases.
judge() {
    local workload=$2 kernel=$3
    [[ $workload == */* ]] || workload=$cases/$workload
    [[ $kernel == */* ]] || kernel=$cases/$kernel
    sweeps "$1" run "$workload.c" --kernel "$kernel.$language" "${device[@]}" --suite quick --precision f32 "${@:4}"
}

# bugs NAME BUGS [OPTION...]: the kernel is ok with BUG=0, and wrong with each of the others.
bugs() {
    judge 1 "$1" "$1" --tune "BUG=0,$2" "${@:3}"
    records "map(.kernel.defines | ltrimstr(\"BUG=\")) | sort | join(\",\") == \"0,$2\""
    every '.status == if .kernel.defines == "BUG=0" then "ok" else "wrong" end'
}

long_sums() {
    bugs dot 1,2 --axis n=2^24
    every '.status == "wrong" or (.check.exact_passes == 1 and .check.inputs_varied and (.marks | index("sparse")))'
    bugs dot 1,3,4 --axis n=1e6
}

poison_and_guard_zones() {
    bugs dot 5 --axis n=1e4
    bugs chunkmax 1,2
    bugs find 1
}

extremes_and_ranges() {
    bugs minmax 1,2
    judge 0 "$examples/softmax" "$examples/softmax" --axis rows=8
    statuses ok
    judge 1 "$examples/softmax" softmax-without-max --axis rows=8
    statuses wrong
    judge 2 hash hash --define BUG=1
    has stderr "2^53"
}

in_its_folder() {
    mkdir "$1"
    cd "$1"
    "$1"
}

# The three parts run side by side.
the_verdicts_hold() {
    local part parts=() failed=0
    for part in long_sums poison_and_guard_zones extremes_and_ranges; do
        in_its_folder $part &
        parts+=($!)
    done
    for part in "${parts[@]}"; do
        wait "$part" || failed=1
    done
    ((failed == 0)) || fail "a verdict is wrong"
}

# On the timed data, the bound of such a sum is wider than the sum.
test_a_long_sum_with_the_wrong_sign_is_wrong_for_every_seed() {
    needs_pocl
    local seed
    for seed in 1 2 3 4; do bugs dot 6,7,8 --axis n=1e6 --seed $seed; done
}

test_an_extreme_that_misses_a_lane_or_a_warp_is_wrong() {
    needs_pocl
    local size
    for size in 300 100001; do bugs minmax 3,4,5 --axis n=$size; done
    every '.status == "wrong" or (.check.shortest_seen_loss == 100001 and (.marks | index("sparse")))'
}

test_the_verdicts_hold_on_pocl() { # slow
    needs_pocl
    device=(--backend opencl --device cpu)
    the_verdicts_hold
}

test_the_verdicts_hold_in_cuda_on_a_gpu() {
    needs_gpu cuda
    language=cu
    device=(--backend cuda)
    the_verdicts_hold
}

# With its own memory, a device poisons and compares the arrays itself, as a card does.
test_the_verdicts_hold_on_a_simulated_card() { # slow
    needs_pocl
    export DRIVER=amd
    device=(--backend "$build/tests/driver.so")
    poison_and_guard_zones
}

test_the_cuda_cases_compile() {
    local name
    language=cu
    device=(--backend "$build/tests/compile_only.so")
    [[ -f ${device[1]} ]] || skip "no CUDA toolkit"
    for name in dot chunkmax find minmax; do
        judge 3 $name $name --define BUG=1 --axis n=100
        every '.error.message | test("a cubin for")'
    done
}

test_a_check_that_compares_nothing_is_refused() {
    needs_pocl
    judge 2 unchecked unchecked
    has stderr "nothing would be checked"
    sed 's|= arrays\[X\].at\[i\] / 2|= __builtin_nan("")|' "$cases/halve.c" >nan.c
    judge 2 ./nan halve-zeros
    has stderr "only NaN"
    sed 's|= arrays\[X\].at\[i\] / 2|&, arrays[Y].absolute = 1|' "$cases/halve.c" >lax.c
    judge 2 ./lax halve-zeros
    has stderr "nothing would be checked"
    # A variance of one value is zero, whatever the data.
    judge 0 variance variance --axis columns=1
    statuses ok
}

test_data_of_one_sign_shows_a_wrong_initial_value() {
    needs_pocl
    sed 's/minmax/least/g; s/"x", GS_INT32, GS_INPUT/&, .low = 0, .high = 1e6/' "$cases/minmax.c" >least.c
    # Only the unsigned minimum is left unset, and every large poison is neutral for that.
    sed 's/minmax/least/; s/if (BUG != 1)/*hi = INT_MIN; &/' "$cases/minmax.cl" >least.cl
    judge 1 ./least ./least --axis n=1000 --define BUG=1
    sed 's/-INFINITY/0/' "$cases/chunkmax.cl" >from-zero.cl
    judge 1 chunkmax ./from-zero --axis n=1024 --define BUG=0
    every '.error.message | test("lower half")'
}

test_a_term_that_is_lost_from_an_inner_sum_shows() { # slow
    needs_pocl
    sweeps 1 run "$cases/rms.c" --kernel "$cases/rms.cl" "${device[@]}" --suite quick --tune BUG=0,1,2
    statuses "ok wrong wrong"
    records '.[1:] | all(.error.message | test("a large one at each end"))'
}

test_a_tie_must_go_the_way_of_the_reference() { # slow
    needs_pocl
    bugs argmax 1
    records 'any(.error.message // "" | test("many ties"))'
}

test_a_prefix_sum_has_the_bound_of_its_terms() { # slow
    needs_pocl
    bugs prefix 1
}

test_the_users_flags_leave_the_checker_alone() {
    needs_pocl
    CFLAGS=-Ofast judge 1 halve halve-zeros
    statuses wrong
}

test_an_exact_pass_is_thinned_until_it_is_exact() {
    needs_pocl
    device=(--backend opencl --device cpu)
    judge 0 squares squares
    every '.status == "ok" and .check.exact_passes == 1 and .check.shortest_seen_loss == 3'
}

test_an_output_that_has_cancelled_is_imprecise_until_absolute_is_set() {
    needs_pocl
    { echo '#pragma OPENCL FP_CONTRACT OFF' && cat "$cases/mad.cl"; } >unfused.cl
    judge 0 mad ./unfused
    every '.status == "imprecise" and (.error.message | test("z.[0-9]+. is off by .*, and the bound is"))'
    judge 0 layernorm layernorm --axis rows=128
    every '.status == "imprecise" and (.error.advice | test("cancelled.*absolute"))'
    sed 's/arrays\[Y\].ulp = ULP;/& arrays[Y].absolute = 1e-6;/' "$cases/layernorm.c" >layernorm.c
    judge 0 ./layernorm layernorm --axis rows=128
    statuses ok
}

test_an_unstable_formula_is_told_of_cancellation() {
    needs_pocl
    CFLAGS=-DCENTRE=10 judge 1 variance variance-one-pass
    every '.error.advice | test("cancellation") and (test("index|race|cannot explain") | not)'
    CFLAGS=-DCENTRE=10 judge 0 variance variance
    statuses ok
}

# check_file: a workload with `fill` and `check`, which does not count what it compares, and wants its last output to stay NaN.
check_file() {
    cat >checked.c <<'END'
#include <gpusweep/workload.h>
#include <math.h>
static void shape(const gs_case *data, gs_shape *shape) {
    shape->work = shape->count[0] = data->size[0];
    shape->count[1] = data->size[0] + 1;
}
static uint64_t fill(const gs_case *data) {
    for (uint64_t i = 0; i < data->size[0]; i++)
        ((float *)data->array[0])[i] = gs_random(data->seed, i) % 1000 + 1;
    return 1;
}
static void check(const gs_case *data, const void *reference, gs_check *check) {
    const float *y = data->array[1];
    check->outputs = data->size[0];
    for (uint64_t i = 0; i < data->size[0]; i++)
        if (fabs(2.0 * y[i] - (gs_random(data->seed, i) % 1000 + 1)) > 0)
            gs_add_flaw(check, GS_FLAW_VALUE, i, 0, y[i]);
    if (!isnan(y[data->size[0]]))
        gs_add_flaw(check, GS_FLAW_FORBIDDEN, data->size[0], 0, y[data->size[0]]);
}
const gs_workload gpusweep_workload = {.name = "checked", .axes = {{"n", .fallback = 100}},
    .arrays = {{"x", GS_FLOAT, GS_INPUT}, {"y", GS_FLOAT, GS_OUTPUT}}, .scalars = {{"a", .value = 0.5}},
    .entries = {{"scale", "x, y, n, a", .covers = "n"}}, .shape = shape, .fill = fill, .check = check};
END
    echo 'kernel void scale(global const float *x, global float *y, ulong n, float a) {
        size_t i = get_global_id(0);
        if (i + LOST < n) y[i] = a * x[i];
    }' >checked.cl
}

# It has no pass before the timing, so its anchor is the launch at which PoCL compiles.
test_a_first_launch_is_no_sample_and_an_untyped_scalar_follows_the_arrays() {
    needs_pocl
    check_file
    mkdir cache
    POCL_CACHE_DIR=$PWD/cache sweeps 0 run checked.c --kernel checked.cl "${device[@]}" --define LOST=0
    records 'map(.precision) == ["f32"]'
    every '.status == "ok" and .check.inputs_varied and (.time | .samples_s[0] < .first_call_s / 2)'
    # Its comparison lets NaN through, but not the next launch's poison.
    judge 1 ./checked ./checked --define LOST=1
    statuses wrong
}

test_consecutive_samples_have_other_inputs() {
    needs_pocl
    sed 's/^    if (i </    if (i == 5) printf("input %a\\n", x[i]);\n&/' "$examples/saxpy.cl" >telltale.cl
    seq 100 >x.csv
    local data
    for data in --axis=n=100 --input=x.csv; do
        sweeps 0 run "$examples/saxpy.c" --kernel telltale.cl "${device[@]}" --precision f32 "${data%%=*}" "${data#*=}"
        every '.status == "ok" and .check.inputs_varied'
        cat stdout stderr | grep '^input' >inputs
        has_lines inputs 7 || fail "the kernel printed too little"
        [[ -z $(uniq -d inputs) ]] || fail "two launches in a row had the same input"
    done
}

test_a_tuning_sweep_makes_its_references_once() { # slow
    needs_pocl
    sed 's/^static void expect.*/& fputs("expect ran\\n", stderr);/' "$examples/saxpy.c" >counted.c
    judge 0 ./counted "$examples/saxpy" --axis n=100 --tune block=16,32,64
    [[ $(grep -c "expect ran" stderr) == 5 ]] || fail "not one reference for each of the five data sets"

    # Each wrong setting ends its worker.
    sed 's/i < (size_t)n/i < (size_t)n - LOST/' "$examples/saxpy.cl" >lossy.cl
    judge 1 ./counted ./lossy --axis n=100 --tune LOST=0,1 --tune block=16,32
    records 'map([.kernel.defines, .status]) | sort == [["LOST=0", "ok"], ["LOST=0", "ok"], ["LOST=1", "wrong"], ["LOST=1", "wrong"]]'
    [[ $(grep -c "expect ran" stderr) == 5 ]] || fail "a fresh worker made the references again"
}

test_an_edited_header_bars_a_resume() {
    needs_pocl
    mkdir "my headers"
    echo '#define FACTOR 2.5' >"my headers/factor.h"
    { echo '#include "my headers/factor.h"' && sed 's/= 2\.5/= FACTOR/' "$examples/saxpy.c"; } >mine.c
    local command=(run mine.c --kernel "$examples/saxpy.cl" "${device[@]}" --precision f32 --axis n=100 --out out)
    exits 0 "${command[@]}"
    exits 0 "${command[@]}" --resume
    CFLAGS=-DOTHER exits 2 "${command[@]}" --resume
    echo '#define FACTOR 3' >"my headers/factor.h"
    exits 2 "${command[@]}" --resume
}

"test_$2"
