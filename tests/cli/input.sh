#!/bin/bash
# --input, through the program. The forms of each format are in tests/unit.
# shellcheck source=tests/cli/common.sh
. "$(dirname "$0")/common.sh"

samples=$source_folder/datasets/samples
one=(--backend cpu --variant tuned --precision f64)

# once WORKLOAD ARGUMENT...: a checked record, without the seconds that a run spends on ceilings.
once() {
    sweeps 0 soak "$@" --calls 1
}

gives() {
    every ".status == \"ok\" and (.check.checksum / $1 - 1 | fabs) < ${2:-1e-12}"
}

# npy TYPE SHAPE: the header alone.
npy() {
    printf "\\223NUMPY\\001\\000\\166\\000%-117s\\n" "{'descr': '$1', 'fortran_order': False, 'shape': ($2), }"
}

test_real_files_give_their_values() {
    [[ -d $data ]] || skip "the real input files are not here"
    local file rows columns gram norm
    while read -r file rows columns gram norm; do
        once gram "${one[@]}" --input "$data/$file"
        gives "$gram"
        once norm "${one[@]}" --input "$data/$file"
        gives "$norm"
        every ".input.rows == $rows and .input.columns == $columns"
    done <<END
randhie.csv 20190 10 10450496.840026908 2317.4271917822760
longley.csv 16 8 4188943811204.79 1686206.1574152462
longley-c-order.npy 16 8 4188943811204.79 1686206.1574152462
longley-fortran-order.npy 16 8 4188943811204.79 1686206.1574152462
brent-daily.csv 9958 1 37011408.0674 6083.7001953909596
west0067.mtx 67 67 258.98129190934616 13.121668969819032
lp_afiro.mtx 27 51 275.802588 11.193477386406782
LFAT5.mtx 14 14 355307931925929.90 25132818.099574341
karate.mtx 34 34 684 12.489995996796796
END
}

# The hash is the one that stored runs of this table have.
test_every_format_gives_one_record_and_sweeps_its_first_rows() {
    local file
    for file in prices.csv prices-german.csv prices.npy prices-fortran.npy prices.mtx; do
        gzip -c "$samples/$file" | once gram "${one[@]}" --input - --axis k=2 --axis n=1
        has stderr "4 rows, 2 columns"
        gives "(1234.5 * 1234.5 + 1218.25 * 1218.25)"
        every '.input == {hash: "511c3ecca8191a67", rows: 4, columns: 2}'
    done
    sweeps 0 run gram "${one[@]}" --input "$samples/prices-fortran.npy" --axis k=1,2 --axis n=1
    records 'map(.check.checksum) == [1234.5 * 1234.5, 1234.5 * 1234.5 + 1218.25 * 1218.25]'
}

test_a_table_outside_the_range_of_f32_is_refused_in_f32() {
    local values
    for values in '1e39\n2\n' '1e-50\n-2e-50\n'; do
        printf %b "$values" >far.csv
        sweeps 2 run norm --input far.csv --backend "$lean_cpu" --variant naive
        has stderr 'outside the range of f32; give --precision f64'
        sweeps 0 run norm --input far.csv --backend "$lean_cpu" --variant naive --precision f64
    done
    printf '1e-50\n2\n' >mixed.csv
    sweeps 0 run norm --input mixed.csv --backend "$lean_cpu" --variant naive --precision f32
    every '.check.checksum == 2'
}

test_a_second_input_may_have_any_format() {
    printf 'Price\n5\n7\n' >prices.txt
    printf '1\t0\n0\t1\n' >mask.txt
    { npy '|b1' 2,2 && printf '\1\0\0\1'; } >mask.npy
    printf '%%%%MatrixMarket matrix coordinate pattern general\n2 2 2\n1 1\n2 2\n' >mask.mtx
    printf 'a;b\n2,5;3\n4;5\n' >other.csv
    local mask
    for mask in mask.*; do
        once altsum "${one[@]}" --input prices.txt --column price --input "$mask"
        every '.check.checksum == 1 and .params.items == 4'
        once multiply "${one[@]}" --input other.csv --input "$mask"
        gives 7.5
    done
}

test_options_settle_what_is_refused() {
    printf 'Made in 2024\nLand;2019;2020\nA;1.500;2\nB;;3\nC;2.000;4\n' >table.csv
    local command=(run norm "${one[@]}" --input table.csv --column 2019)
    exits 2 "${command[@]}"
    has stderr "--header yes"
    exits 2 "${command[@]}" --header yes
    has stderr "--decimal comma"
    exits 2 "${command[@]}" --header yes --decimal comma
    has stderr "table.csv: line 4, column 2 (2019): the cell is empty; --missing drop"
    sweeps 0 "${command[@]}" --header yes --decimal comma --missing drop --delimiter semicolon --skip 1
    has stderr "2 rows, 1 column, with a header, semicolons, decimal commas, thousands marks; left out: 1 line above"
    gives 2500
}

test_files_of_other_programs_are_read_or_named() {
    local file expected
    while read -r file expected; do
        if [[ $expected == [0-9]* ]]; then
            once gram "${one[@]}" --input "$source_folder/tests/input/$file"
            gives "$expected"
        else
            exits 2 run gram "${one[@]}" --input "$source_folder/tests/input/$file"
            has stderr "$expected"
        fi
    done <<END
no-banner.mtx Matrix Market
octave-sparse.txt Octave
libsvm.txt LIBSVM
three-line-header.csv 603.5
r-row-names.csv 62.8125
preamble-with-numbers.dat 62.8125
exponent-without-e.dat 109.25
single-quoted-labels.csv 91.5625
units-in-cells.csv has the unit '%'
table.safetensors this is not a text table
END
    exits 2 run gram "${one[@]}" --input "$source_folder/tests/input/units-in-cells.csv" --column 4
    has stderr "'300.00 W' has the unit 'W'"
    # shellcheck disable=SC2016 # the dollars are data
    printf 'price,volume\n$403.96,7\n$404.10,8\n' | exits 2 run norm "${one[@]}" --input - --column price
    has stderr "has a currency sign"
}

test_numbers_that_trip_libraries() {
    local single=(--backend cpu --variant tuned --precision f32)
    printf '3e20\n4e20\n' | once norm "${single[@]}" --input -
    gives 5e20 1e-6
    echo 2e-28 | once norm "${single[@]}" --input -
    gives 2e-28 1e-6
    printf '3e200\n4e200\n' | once norm "${one[@]}" --input -
    gives 5e200
    printf '1 3\n2 4\n' | once gram "${one[@]}" --input -
    gives "(5 + 11 + 25)"
    printf '1.000244140625\n%.0s' {1..1024} | once gram "${single[@]}" --input -
    gives 1024.50006 1e-6
    { npy '|b1' 33554432, && head -c 33554432 /dev/zero | tr '\0' '\1'; } | once norm "${single[@]}" --input -
    gives 5792.6188 1e-6
}

# capped TEXT FILE: refused with that text, in 400 MB of address space.
capped() {
    (ulimit -v 400000 && exits 2 run norm --backend cpu --input "$2")
    has stderr "$1"
}

# repeated COUNT: standard input as a gzip member, 2^COUNT times over.
repeated() {
    gzip >member
    for _ in $(seq "$1"); do
        cat member member >twice
        mv twice member
    done
    cat member
}

test_oversized_inputs_are_refused_under_a_memory_cap() {
    (ulimit -v 400000 && "$gpusweep" list) >/dev/null 2>&1 || skip "a sanitizer needs more address space than the cap"
    npy '<f8' 2305843009213693952, >huge.npy
    capped "more values than any file" huge.npy
    npy '<f8' 100000,1000 >big.npy
    capped "more than the file holds" big.npy
    npy '<f8' 100000,1000 | cat - /dev/zero | capped "of memory" - || [[ ${PIPESTATUS[2]} == 0 ]]
    truncate -s +800000000 big.npy
    capped "of memory" big.npy
    printf '%%%%MatrixMarket matrix coordinate real general\n10000 10000 1\n1 1 1\n' >sparse.mtx
    capped "as a dense matrix" sparse.mtx
    head -c 1000000 /dev/zero | repeated 14 >zeros.gz
    capped "NUL byte" zeros.gz
    printf '1%.0s' {1..100000} | repeated 10 >line.gz
    capped "limit of 64 MiB" line.gz
    printf '1,%.0s' {1..100000} | repeated 4 >columns.gz
    capped "limit of 1048576 columns" columns.gz
    printf '1\n%.0s' {1..100000} | repeated 8 >rows.gz
    capped "memory" <(cat rows.gz rows.gz rows.gz rows.gz)
    { echo 1 | gzip && printf '\n%.0s' {1..100000} | repeated 16; } >bomb.gz
    capped "would expand to about" bomb.gz
    capped "would expand to about" <(cat bomb.gz)
    seq 100000 >vast.csv
    truncate -s 2T vast.csv || return 0
    capped "larger than the limit" vast.csv
}

"test_$2"
