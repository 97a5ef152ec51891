#!/bin/bash
# Several contenders in one run, --where, and --dry-run. Times come from a module with a made-up clock.
# shellcheck source=tests/cli/common.sh
. "$(dirname "$0")/common.sh"

examples=$source_folder/examples
saxpy=("$examples/workloads/saxpy.c" --precision f32)
simulated=(--backend "$build/tests/simulated_cl.so" --device cpu)
pocl=(--backend "$lean_opencl" --device cpu)

# takes FILE MILLISECONDS [SED-SCRIPT]: writes a saxpy.
takes() {
    mkdir -p "$(dirname "$1")"
    { sed "${3:-}" "$examples/workloads/saxpy.cl" && echo "// TAKES_MS $2"; } >"$1"
}

# planned TEXT ARGUMENT...: a dry run of a built-in workload says so.
planned() {
    local text=$1
    shift
    exits 0 run --dry-run --backend cpu --precision f32 --variant naive "$@"
    has stdout "$text"
}

test_each_contender_has_a_row_and_a_broken_one_stops_no_other() {
    needs_pocl
    takes slow.cl 4
    takes two.cl 1 's/void saxpy/void right/'
    sed 's/void saxpy/void short_of_one/; s/i < (size_t)n/i + 1 < (size_t)n/' "$examples/workloads/saxpy.cl" >>two.cl
    takes broken.cl 1 's/x\[i\]/oops/'
    sweeps 1 run "${saxpy[@]}" "${simulated[@]}" --axis n=100 --kernel slow.cl --kernel two.cl:short_of_one \
        --kernel broken.cl --kernel 'two.cl:right --block 32'
    records 'map([.kernel.name, .kernel.entry, .variant, .status, (.marks | index("finalist") != null)]) == [
        ["slow.cl", "saxpy", "user", "ok", true], ["two.cl", "short_of_one", "user", "wrong", false],
        ["broken.cl", "saxpy", "user", "unsupported", false], ["two.cl", "right", "user", "ok", true]]'
    records 'map(.kernel.shape | split(" ")[1]) == ["256", "256", "256", "32"] and .[0].check.checksum == .[3].check.checksum'
    has stdout "2 of 4 contenders passed. The fastest is two.cl:right."
    grep -qE '^slow.cl +4.00 ms .* 4.00 +4.00 to 4.00 +30' stdout || fail "no ratio with its interval"
    grep -qE '^broken.cl .*does not compile' stdout || fail "no row says that it does not compile"
    has stderr "broken.cl:"
    has out/results.csv "two.cl:short_of_one"
    exits 1 replay "out/$(jq -r 'select(.status == "wrong").replay' out/results.jsonl)" "${saxpy[0]}" --kernel two.cl \
        "${simulated[@]}" --out again
    holds again/results.jsonl 'map([.kernel.entry, .status]) == [["short_of_one", "wrong"]]'
}

test_other_commands_tell_contenders_apart() { # slow
    needs_pocl
    takes first/secret.cl 1
    takes second/secret.cl 2
    local race=(run "${saxpy[@]}" "${simulated[@]}" --axis "n=100,200" --kernel first/secret.cl --kernel second/secret.cl
        --kernel 'second/secret.cl:saxpy --block 32')
    sweeps 0 "${race[@]}"
    cp -r out old
    has out/report.md 'race.2.svg'

    head -n 4 old/results.jsonl | sed '4s/"finalist"/"screened"/' >out/results.jsonl
    exits 0 "${race[@]}" --out out --resume
    records 'length == 6 and all(.marks | index("finalist")) and (map([.params, .kernel.contender]) | unique | length) == 6'

    takes first/secret.cl 3
    exits 2 "${race[@]}" --out out --resume
    sweeps 0 "${race[@]}"
    exits 1 compare old out --json
    holds stdout '.compared == 6 and (.cases | map(select(.change != "same") | "\(.change) \(.new.setting)") | unique)
        == ["slower first/secret.cl"]'
    sweeps 0 run "${saxpy[@]}" "${simulated[@]}" --axis n=100 --kernel first/secret.cl
    exits 1 compare old out --json
    holds stdout '.compared == 1'

    exits 0 publish old --into published
    ! grep -rlE 'secret|first/|second/' published || fail "a file's name was published"
    holds "$(find published -name results.jsonl)" 'map(.kernel.contender) | unique
        == ["kernel-1.cl", "kernel-2.cl", "kernel-2.cl:saxpy"]'
    has_plot old/plots/race.2.svg "second/secret.cl:saxpy"
}

test_a_winner_that_is_wrong_at_another_size_says_so() {
    mkdir run
    cp "$source_folder/tests/stored/format-1/run.json" run
    jq -nc '(1000, 1001) as $n | ({name: "quick.cl", s: 0.001}, {name: "sound.cl", s: 0.002}) as $entrant
        | {format: 1, workload: "norm", variant: "user", precision: "f32", params: {$n}, data: "uniform", seed: 1,
           backend: "opencl", device: "Card", device_index: 0, device_kind: "discrete-gpu", status: "ok", marks: ["finalist"],
           kernel: {name: $entrant.name, contender: $entrant.name, setting: $entrant.name, hash: "ab", entry: "norm"},
           time: {median_s: $entrant.s, samples_s: [range(5) | $entrant.s]}}
        | if $n == 1001 and $entrant.s == 0.001 then .status = "wrong" | .time = null | .marks = [] else . end' >run/results.jsonl
    exits 0 report run
    has stdout "The fastest is quick.cl. But quick.cl ended as wrong in norm f32 n=1001."
    lacks stdout "But sound.cl"
}

test_a_failure_in_the_final_costs_no_other_contender_its_time() { # slow
    needs_pocl
    takes a.cl 1
    takes b.cl 2
    takes late.cl '1 FAILS_LATE'
    sweeps 1 run "${saxpy[@]}" "${simulated[@]}" --axis n=100 --kernel a.cl --kernel late.cl --kernel b.cl
    statuses "ok device-fault ok"
    records 'map(select(.status == "ok")) | all((.marks | index("finalist")) and (.time.samples_s | length) == 30)'
    takes late.cl '1 FITS_ALONE'
    sweeps 0 run "${saxpy[@]}" "${simulated[@]}" --axis n=100 --kernel a.cl --kernel late.cl --kernel b.cl
    records 'map([.time.median_s, (.marks - ["sparse", "no-exact-data"])]) == [[0.001, ["finalist"]], [0.001, []], [0.002, ["finalist"]]]'
    grep -qE '^late.cl .*timed alone' stdout || fail "the table does not say that it took no turns"
}

test_the_variants_take_their_turns_where_there_is_a_race() { # slow
    needs_pocl
    exits 0 starter multiply m.cl
    sweeps 0 run multiply --kernel m.cl --kernel 'm.cl --grid 2' --backend "$lean_opencl,$lean_cpu" --device cpu \
        --precision f32 --axis n=1000 --variant naive
    records 'map([.variant, (.marks | index("finalist") != null), .time.end_to_end_s != null]) == [["user", true, false],
        ["user", true, false], ["naive", true, true], ["naive", false, true]]'
    has stdout "3 of 3 contenders passed"
    grep -A 1 '^Outside a race' stdout | grep -qE '^multiply naive f32 n=1000 +lean-cpu +[0-9.]+ [mnu]?s' || fail "the CPU's time is missing"
}

test_a_workload_sees_the_launch_shape_of_a_tuning_or_a_suite() { # slow
    needs_pocl
    local sums=("$examples/race/block_sums.c" --kernel "$examples/race/block_sums.cl" "${pocl[@]}")
    sweeps 0 run "${sums[@]}" --axis n=1000 --tune block=16,32 --tune tile=16,100 --tune shared=1K --where 'tile > block'
    records 'map([.kernel.setting, .status, .check.outputs]) == [["block=16 tile=100", "ok", 10], ["block=32 tile=100", "ok", 10]]'
    jq -n '{sample_s: 0, sweeps: [([1000, 16], [1000, 32], [3200, 32]) | {workload: "block_sums", axes: {n: .[0]},
        launch_shape: "--block \(.[1])"}]}' >suite.json
    sweeps 0 run "${sums[@]}" --suite suite.json
    records 'map([.params.n, .status, .check.outputs]) == [[1000, "ok", 63], [1000, "ok", 32], [3200, "ok", 100]]'
    sed 's/TILE_X && i < n/TILE_X - 1 \&\& i < n/' "$examples/race/block_sums.cl" >short.cl
    sweeps 1 run "${sums[0]}" --kernel short.cl "${pocl[@]}" --axis n=1000 --block 16
    statuses wrong
    sed '/gpusweep:/d' short.cl >unsized.cl
    sweeps 2 run "${sums[0]}" --kernel unsized.cl "${pocl[@]}"
    has stderr "give its size with --shared"
}

test_axes_move_together_and_conditions_leave_some_out() {
    planned "gram: 3 cases planned. The largest needs 7.03 KiB, in f32 at n=30 k=30." gram --axis n,k=10,20,30
    planned "gram: 2 cases planned" gram --axis n=10,20,30 --axis k=10,20,40 --where 'k == 2 * n'
    planned "1 case planned" altsum --axis order=ordered,shuffled --axis items=10,20 --where "order != 'ordered'" --where 'items<15'
    echo '{"sweeps": [{"workload": "gram", "axes": {"k,n": "10,20"}}]}' >suite.json
    planned "gram: 2 cases planned. The largest needs 3.12 KiB, in f32 at n=20 k=20." --suite suite.json
    [[ ! -e results ]] || fail "a dry run left results"
}

test_bad_contenders_and_conditions_are_refused() {
    local options message
    exits 0 starter multiply k.cl
    while IFS='|' read -r options message; do
        IFS=';' read -ra options <<<"$options"
        sweeps 2 "${options[@]}" --backend cpu
        has stderr "$message"
        [[ ! -e out ]] || fail "it left a folder"
    done <<'END'
run;multiply;--kernel;k.cl;--kernel;k.cl|the contender k.cl is given twice
run;--kernel;k.cl:other|name the one workload
run;multiply;--kernel;k.cl:f()|is no entry point
run;multiply;--kernel;k.cl --seed 2|a contender's own options are
run;multiply;--kernel;k.cl;--kernel;./k.cl;--budget;5|a race runs every contender
run;multiply;--kernel;k.cl;--include;absent|there is no such folder
limits;multiply;--axis;n=1:9;--kernel;k.cl;--kernel;./k.cl|only gpusweep run takes several
run;multiply;--kernel;k.cl;--dry-run|which --backend leaves out
run;multiply;--where;n = 1|it goes wrong at '= 1'
run;multiply;--where;k > 1|k has no value
run;multiply;--where;n < 0|no case matches
run;multiply;--kernel;k.cl;--tune;block=8,16;--where;block > 16|false for every setting
run;gram;--axis;n,k=8;--axis;k=9|k is given twice
run;gram;--axis;n,q=8|has no axis 'q'
END
}

test_a_dry_run_compiles_every_setting_and_writes_nothing() {
    needs_pocl
    mkdir headers
    echo '#define FACTOR(x) (x)' >headers/factor.h
    takes k.cl 1 '1i #include <factor.h>
        s/x\[i\]/FACTOR(SCALE) * &/'
    local dry=(run --dry-run "${saxpy[@]}" "${pocl[@]}" --kernel k.cl --include headers)
    sweeps 2 "${dry[@]}" --tune SCALE=1,oops
    has stderr "1 of 2 compilations failed"
    has stderr "(with SCALE=oops)"
    sweeps 0 "${dry[@]}" --tune SCALE=1,oops --where "SCALE != 'oops'"
    has stdout "1 compilation passed"
    [[ ! -e out ]] || fail "it left a folder"
}

test_a_dry_run_compiles_cuda_without_a_card() { # slow
    [[ -f $build/backends/cuda.so ]] || skip "no CUDA toolkit"
    export CUDA_VISIBLE_DEVICES=-1
    local dry=(run --dry-run "$examples/race/matmul.c" --precision f32 --backend cuda) file=$examples/race/blocked.cu
    exits 0 "${dry[@]}" --kernel "$file:ladder::strips<4>" --kernel "$file:ladder::strips<2 * 4>" --architecture sm_80
    has stdout "2 compilations passed"
    exits 2 "${dry[@]}" --kernel "$file:ladder::strips<4>" --kernel "$file:strips<4>"
    has stderr "no kernel named strips<4>"
    exits 2 "${dry[@]}" --kernel "$examples/race/matmul.cu" --architecture sm_20
    has stderr "does not compile for compute capability 2.0"
}

# Each block of shell in the page runs as it stands, but those that need CUDA.
test_the_commands_of_the_page_run() { # slow
    needs_pocl
    ln -s "$examples" examples
    mkdir bin
    printf '#!/bin/sh\nexec "%s" "$@" --backend "%s" --device cpu\n' "$gpusweep" "$lean_opencl,$lean_cpu" >bin/gpusweep
    chmod +x bin/gpusweep
    awk '/^```$/ { if (block !~ /\.cu/) printf "%s", block; block = ""; inside = 0 }
        inside { block = block $0 "\n" } /^```sh$/ { inside = 1 }' "$source_folder/docs/race.md" >page.sh
    PATH=$PWD/bin:$PATH bash -e page.sh >stdout 2>stderr || fail "a command of the page failed"
    holds ladder/race/results.jsonl 'length == 6 and all(.status == "ok" and (.marks | index("finalist")))'
    holds ladder/on-cpu/results.jsonl 'length == 2 and all(.status == "ok" and .kernel.host)'
    holds ladder/tuned/results.jsonl 'length == 4 and all(.status == "ok")'
    has stdout "Race of matmul f32 m=128 k=128 n=128"
    has_plot ladder/race/plots/race.2.svg "blocked.cl:strips"
}

"test_$2"
