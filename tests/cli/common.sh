# shellcheck shell=bash
# Sourced by each test file, which ctest runs as: FILE BUILD-FOLDER TEST-NAME. A test runs in a folder of its own.
set -euo pipefail
build=$1
source_folder=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
export gpusweep=$build/gpusweep faulty=$build/tests/faulty.so data=$source_folder/../shared/data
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
    local slurp=()
    [[ $1 != *.jsonl ]] || slurp=(--slurp)
    jq -e "${slurp[@]}" "$2" "$1" >/dev/null || fail "$2 does not hold in $1: $(head -c 3000 "$1")"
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

needs_gpu() {
    has_device ".backend == \"$1\" and .kind != \"cpu\"" || skip "no GPU for $1"
}

needs_pocl() {
    has_device '.backend == "opencl" and .kind == "cpu"' || skip "no OpenCL device on the CPU"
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
    sweeps 0 run gram norm multiply --input "$data/randhie.csv" --precision f64 "$@"
    records 'length == 10'
    every ".status == \"ok\" and ($near | fabs) < 1e-12 and .input.rows == 20190"
    sweeps 0 run altsum --input "$data/brent-daily.csv" --axis width=40,200 --precision f64 "$@"
    records 'map(.check.checksum) == [747, 747, 18281, 18281]'
    every '.status == "ok" and .check.checked == .check.outputs'
}
