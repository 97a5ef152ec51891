# shellcheck shell=bash
# Sourced by each test file, which ctest runs as: FILE BUILD-FOLDER TEST-NAME. A test runs in a folder of its own.
set -euo pipefail
build=$1
source_folder=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
export gpusweep=$build/gpusweep faulty=$build/tests/faulty.so data=$source_folder/../shared/data
# The real backends without their ceilings, for small cases of tests that do not look at those. The faulty one has none
# either, unless a test unsets NO_CEILINGS.
export lean_cpu=$build/tests/lean_cpu.so lean_opencl=$build/tests/lean_opencl.so NO_CEILINGS=1
# Only vulkan.sh needs a Vulkan driver, and loading one would slow every command.
export VK_ICD_FILENAMES=/nonexistent
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export STATE=$scratch

fail() {
    echo "FAILED: $*" >&2
    tail -n 40 stdout stderr >&2 2>/dev/null || true
    exit 1
}

skip() {
    echo "skipped: $*"
    exit 77
}

# needs PROGRAM
needs() {
    command -v "$1" >/dev/null || skip "$1 is not installed"
}

# has_plot FILE TEXT: without gnuplot the test ends here, as skipped, so these come last in a test.
has_plot() {
    [[ -e $1 ]] || needs gnuplot
    has "$@"
}

# From here on, a module that hangs is noticed at once.
skip_the_wait_for_hangs() {
    export LD_PRELOAD=$build/tests/leap.so
}

# exits STATUS ARGUMENT...: runs gpusweep, with its output in the files stdout and stderr.
exits() {
    local expected=$1 status=0
    shift
    "$gpusweep" "$@" >stdout 2>stderr || status=$?
    [[ $status == "$expected" ]] || fail "gpusweep $* exited with $status, not $expected"
}

# sweeps STATUS COMMAND ARGUMENT...: the same, into a fresh folder named out.
sweeps() {
    rm -rf out
    exits "$@" --out out
}

# has FILE TEXT: whatever the line breaks.
has() {
    tr -s ' \n' ' ' <"$1" | grep -F -- "$2" >/dev/null || fail "$1 does not have: $2"
}

# holds FILE EXPRESSION: a jq expression on one JSON value, or on the list of a .jsonl file's lines.
holds() {
    local value=input
    [[ $1 != *.jsonl ]] || value='[inputs]'
    # On its own, jq 1.6 passes an empty file, and judges only the last of several answers.
    jq -en "[$value | $2] | length > 0 and all" "$1" >/dev/null || fail "$2 does not hold in $1: $(head -c 3000 "$1")"
}

# lacks FILE TEXT
lacks() {
    [[ -f $1 ]] || fail "there is no $1"
    ! grep -F -- "$2" "$1" || fail "$1 has: $2"
}

# nowhere_in FOLDER TEXT...: no file holds a text or is named after it. A number counts only where it stands whole,
# since any digits can turn up within a measured value.
nowhere_in() {
    local text pattern
    [[ -s $1/README.md ]] || fail "nothing was published in $1"
    for text in "${@:2}"; do
        pattern="\\Q$text\\E"
        [[ $text == *[!0-9]* ]] || pattern="(?<![0-9])(?<![0-9][.])$text(?![.]?[0-9])"
        ! grep -rP -- "$pattern" "$1" || fail "$text was published"
        [[ ! $(find "$1" -name "*$(basename -- "$text")*") ]] || fail "$text names a published file"
    done
}

records() {
    holds out/results.jsonl "$1"
}

# every EXPRESSION: there are records, and it holds for each.
every() {
    records "length > 0 and all($1)"
}

statuses() {
    records "map(.status) | join(\" \") == \"$1\""
}

has_device() {
    "$gpusweep" devices --json 2>/dev/null | jq -e ".devices | any($1)" >/dev/null
}

# needs_device BACKEND EXPRESSION REASON: a module that was built, and does not load or dies, is no reason to skip.
needs_device() {
    local listing cause
    listing=$("$gpusweep" devices --json 2>/dev/null) || fail "gpusweep devices failed"
    ! jq -e ".devices | any(.backend == \"$1\" and $2)" <<<"$listing" >/dev/null || return 0
    cause=$(jq -r ".unavailable.$1 // empty" <<<"$listing")
    ! grep -qE '^(its|it was built|the worker|no answer) | is no backend' <<<"$cause" || fail "$1: $cause"
    skip "$3${cause:+: $cause}"
}

needs_gpu() {
    needs_device "$1" '.kind != "cpu"' "no GPU for $1"
}

needs_pocl() {
    needs_device opencl '.kind == "cpu"' "no OpenCL device on the CPU"
}

# A sanitizer holds freed memory back, which would look like a leak.
lets_freed_memory_go() {
    export ASAN_OPTIONS=${ASAN_OPTIONS:+$ASAN_OPTIONS:}quarantine_size_mb=0:thread_local_quarantine_size_kb=0
}

# Lists in `stored_runs` the folder of each run that the tests keep or the project has published.
find_stored_runs() {
    mapfile -t stored_runs < <(find "$source_folder"/{tests/stored,results} -name local -prune -o -name results.jsonl -printf '%h\n')
    ((${#stored_runs[@]} > 0)) || fail "no stored run was found"
}

children_of() {
    cat /proc/"$1"/task/*/children 2>/dev/null || true
}

is_running() {
    [[ -e /proc/$1 ]] && ! grep -qs '^State:.*Z' "/proc/$1/status"
}

# eventually COMMAND...
eventually() {
    for _ in $(seq 1200); do
        if "$@"; then return; fi
        sleep 0.05
    done
    fail "never happened: $*"
}

has_ended() {
    ! is_running "$1"
}

has_lines() {
    [[ -f $1 && $(wc -l <"$1") -ge $2 ]]
}

# The f64 values that come with the real files, in every variant.
real_files_give_their_values() {
    [[ -d $data ]] || skip "the real input files are not here"
    local near='(.check.checksum / {gram: 10450496.840026908, norm: 2317.4271917822760, multiply: 5370468.7892118860}[.workload] - 1)'
    sweeps 0 run gram norm multiply --input "$data/randhie.csv" --precision f64 --variant naive,library,gemm,tuned "$@"
    records 'length == 10'
    every ".status == \"ok\" and ($near | fabs) < 1e-12 and .input.rows == 20190"
    sweeps 0 run altsum --input "$data/brent-daily.csv" --axis width=40,200 --precision f64 "$@"
    records 'map(.check.checksum) == [747, 747, 18281, 18281]'
    every '.status == "ok" and .check.checked == .check.outputs'
}

# generated_files_give_their_values BACKEND ITEMS: a walk of prices in cents, and a table whose columns differ in scale
# and sign, with the sum that awk makes of it.
generated_files_give_their_values() {
    LC_ALL=C awk 'function next_share() { return (seed = seed * 16807 % 2147483647) / 2147483647 }
        BEGIN {
            seed = 1
            for (price = 60; ++day <= 3000; price *= 0.98 + next_share() / 25)
                printf "%.2f\n", price >"prices.csv"
            for (row = 0; row < 20011; row++)
                for (column = 0; column < 45; column++) {
                    cell = sprintf("%.6g", (next_share() - 0.3) * 3 ^ (column % 9 - 4))
                    printf "%s%s", cell, (column < 44 ? "," : "\n") >"table.csv"
                    squares += cell * cell
                }
            printf "%.17g", squares >"squares"
        }'
    local portable altsum=(run altsum --input prices.csv --axis "items=$2" --axis width=200 --precision f64) sum
    sweeps 0 "${altsum[@]}" --backend cpu --variant tuned
    sum=$(jq .check.checksum out/results.jsonl)
    for portable in "" --portable; do
        sweeps 0 run gram norm multiply --input table.csv --backend "$1" ${portable:+--variant tuned $portable}
        every '.status == "ok" or .status == "unsupported" or (.status == "imprecise" and .variant != "tuned")'
        records 'map(select(.variant == "tuned" and .precision == "f32") | .status) == ["ok", "ok", "ok"]'
        records "map(select(.workload == \"norm\" and .variant == \"tuned\" and .status == \"ok\"))
            | length > 0 and all(.check.checksum / ($(cat squares) | sqrt) - 1 | fabs < 1e-5)"
    done
    [[ $(jq '.devices[0].fp64' out/run.json) != false ]] || skip "no GPU with f64, which the prices need"
    records 'map(select(.variant == "tuned" and .precision == "f64") | .status) == ["ok", "ok", "ok"]'
    for portable in "" --portable; do
        sweeps 0 "${altsum[@]}" --backend "$1" --variant tuned $portable
        every ".status == \"ok\" and .check.checksum == $sum"
    done
}
