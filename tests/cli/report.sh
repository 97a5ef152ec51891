#!/bin/bash
# The report's files and exports, from records that are written here: no device runs.
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/common.sh"

# stored FOLDER DEVICE: a run of one card and a CPU, with no record yet.
stored() {
    mkdir -p "$1"
    : >"$1/results.jsonl"
    jq -n --arg device "$2" '{format: 1, finished: true, started: "2026-01-01T00:00:00Z", machine: {processor: "Host"},
        command: ["gpusweep", "run", "--out", "somewhere", "--suite", "my suite.json"],
        devices: [{backend: "cuda", device_index: 0, name: $device}, {backend: "cpu", device_index: 1, name: "Host"}],
        ceilings: [{name: "copy", device_index: 0, rate: 1e12, unit: "B"}]}' >"$1/run.json"
}

# add FOLDER CHANGE...: a record for each result of each jq expression, applied to a norm that took 1.234 ms on the card.
add() {
    local folder=$1 change
    shift
    for change in "$@"; do
        jq -c 'def cpu: .backend = "cpu" | .device = "Host" | .device_index = 1 | .device_kind = "cpu";
            def took($s): .time.median_s = $s | .time.rate = .params.n * 8 / $s;
            def ended($status): .status = $status | .time = null | .error = {cause: $status, message: "it \($status)"};
            {format: 1, workload: "norm", backend: "cuda", device: .devices[0].name, device_index: 0,
             device_kind: "discrete-gpu", variant: "tuned", precision: "f64", params: {n: 1000}, data: "uniform", seed: 1,
             status: "ok", headline: true, marks: [], check: {checked: 1, outputs: 1, error_ratio: 0.1},
             time: {spread: 0.001, samples_s: [range(10) | 1]}} | took(0.001234) | '"$change" "$folder/run.json"
    done >>"$folder/results.jsonl"
}

sample() {
    stored "$1" "$2"
    add "$1" . 'cpu | took(0.1234)' '.variant = "user" | .path = "mine.cu" | took(0.002) | del(.time.rate)' \
        '.params.n = 500 | took(0.001) | .marks = ["sliced"]' '.params.n = 2000 | ended("timeout")'
}

# shellcheck disable=SC2016 # the backticks and the dollar are the point
awkward=$(printf '=1+1;@a `touch ran` $(x) <script>alert(1)</script> \\input{x} [a](b) *_%%#^~|"'"'"' &#x; ]]> http://a.invalid é中\033[2J\n!x')

awkward_sample() {
    sample "$1" "$awkward"
    NAME=$awkward add "$1" '.variant = "[1] \\x <i>" | .path = env.NAME' \
        '.variant = "naive" | ended("wrong") | .error.message = env.NAME'
    jq --arg name "$awkward" '.notes = [$name, "1. a", "# b", "---", "[c]"] | .command += [$name]' "$1/run.json" >changed
    mv changed "$1/run.json"
}

test_the_report_opens_with_its_findings_and_says_how_to_repeat() {
    sample out Card
    exits 0 report out
    local file
    for file in out/report.{md,html}; do
        has "$file" '1 case met a limit: timeout in cuda norm tuned f64 n=2000.'
        has "$file" 'The fastest norm in f64 at n=1000 is cuda tuned: 1.23 ms'
        has "$file" "gpusweep run --suite 'my suite.json'"
    done
    has out/report.md '| cuda tuned | 1.23 ms | 6.48 MB/s | | |'
    has out/report.md '| norm f64 n=1000 | 1.23 ms | 123 ms | 100x |'
    has out/report.md '| n=2000 | f64 | cuda | tuned | timeout | timeout |'
    has out/report.md '| cuda | user | ok | 2.00 ms | 0.1% | 4.00 MB/s |'
    add out '.params.n = 3000 | ended("wrong")'
    exits 0 report out
    has out/report.md '1 case ended in a fault: wrong in cuda norm tuned f64 n=3000.'
    lacks out/report.md 'None ended in'
}

test_a_time_has_the_digits_that_its_noise_supports() {
    stored out Card
    add out '.params.n = 1' '.params.n = 2 | .time.spread = 0.3' '.params.n = 3 | .time.spread = 3' \
        '.params.n = 4 | .time.samples_s = [1]' '.params.n = 5 | took(0.000996) | .time.spread = 0.1'
    exits 0 report out
    [[ $(grep '^| n=' out/report.md | cut -d'|' -f7 | xargs) == '1.23 ms 1.2 ms 1 ms 1.2 ms 1.0 ms' ]] ||
        fail "the digits are wrong: $(grep '^| n=' out/report.md)"
}

test_every_kind_of_plot_is_drawn() {
    needs gnuplot
    sample out Card
    exits 0 report out
    [[ ! -s stderr ]] || fail "gnuplot complained"
    has out/plots/norm-n-f64.svg 'cuda tuned: timeout'
    has out/plots/norm-n-f64.svg 'With sliced launches: cuda'
    has out/plots/norm-n-f64.svg 'cuda user'
    has out/plots/roofline-0.svg 'copy, 1.00 TB/s'
    has out/plots/error-norm.svg 'the bound'
    [[ $(grep -c '<img' out/report.html) == 3 ]] || fail "the page does not hold the three plots"
    jq -c '.marks += ["edge"]' out/results.jsonl >edges && mv edges out/results.jsonl
    exits 0 report out --out of-edges
    [[ -e of-edges/plots/norm-n-f64.svg && ! -e of-edges/plots/error-norm.svg ]] || fail "a failure point's error is plotted"
}

# curves: the sizes of each line that gnuplot was given for the first series, with a bar between lines.
curves() {
    sed -n '/^[$]series0 <</,/^END/{p;/^END/q}' scripts | sed '1d; $d; s/ .*//; s/^$/|/' | uniq | xargs
}

test_a_line_crosses_no_size_that_was_not_measured() {
    mkdir tools
    printf '#!/bin/sh\n/bin/cat /proc/self/fd/0 >>%s/scripts\n' "$PWD" >tools/gnuplot
    chmod +x tools/gnuplot
    stored out Card
    add out '.params.n = (1, 2, 4, 5, 7, 9, 11)' '.params.n = 3 | ended("skipped")' 'cpu | .params.n = 6' \
        '.params.n = 8 | .variant = "user" | .marks = ["edge"]' '.params.n = 10 | .marks = ["probe"] | ended("timeout")'
    jq '.devices[0].memory_bytes = 1000' out/run.json >changed && mv changed out/run.json
    PATH=$PWD/tools exits 0 report out
    [[ $(curves) == '1 2 | 4 5 | 7 9 | 11' ]] || fail "the lines are $(curves)"
    has scripts 'set xrange [0.88'
    has scripts ':12.4'
}

test_a_long_name_is_whole_in_the_plots() {
    needs gnuplot
    sample out 'pthread-skylake-avx512-Intel(R) Xeon(R) Processor with a long name @ 2.60GHz'
    exits 0 report out
    has out/plots/norm-n-f64.svg 'long name @ 2.60GHz.'
    has out/plots/headline.svg '@ 2.60GHz'
}

test_plots_as_png_and_pdf_by_either_tool() {
    needs gnuplot
    sample run Card
    mkdir only-gnuplot
    ln -s "$(command -v gnuplot)" only-gnuplot
    gnuplot -e 'set terminal pdfcairo' >/dev/null 2>&1 || skip "gnuplot has no cairo"
    local tools
    for tools in "$PATH" "$PWD/only-gnuplot"; do
        rm -rf out
        PATH=$tools exits 0 report run --out out --format png,pdf
        [[ $(head -c 4 out/plots/roofline-0.png | tail -c 3) == PNG ]] || fail "no PNG"
        [[ $(head -c 4 out/plots/norm-n-f64.pdf) == %PDF ]] || fail "no PDF"
    done
}

test_what_is_missing_is_named_and_the_tables_are_written() {
    needs gnuplot
    sample run Card
    mkdir tools
    printf '#!/bin/sh\ncase "$*" in *cairo*) exit 1 ;; esac\nexec %s "$@"\n' "$(command -v gnuplot)" >tools/gnuplot
    chmod +x tools/gnuplot
    PATH=$PWD/tools exits 0 report run --out svg --format png
    has stderr "no plots as png; they need rsvg-convert"
    [[ -s svg/plots/norm-n-f64.svg && ! -e svg/plots/norm-n-f64.png ]] || fail "the plots are not SVG alone"
    [[ ! -e $build/deps/bin/gnuplot ]] || skip "the build has a gnuplot of its own, which cannot be hidden"
    PATH=/nonexistent exits 0 report run --out none --format all
    has none/report.html "There are no plots, since gnuplot was missing"
    has none/tables/norm.tex "1.23 ms"
}

test_bad_formats_and_taken_folders_are_refused() {
    sample run Card
    exits 2 report run --format latex,word
    has stderr "--format has no 'word'; choose among latex, png"
    mkdir paper
    echo mine >paper/report.tex
    exits 2 report run --out paper --format latex
    [[ $(<paper/report.tex) == mine ]] || fail "a file was replaced"
}

test_several_folders_stand_side_by_side_with_no_ratio_across_them() {
    sample old Slow
    stored new Fast
    add new 'took(0.0001)' '.params.n = 2000 | took(0.0002) | .marks = ["throttled"]'
    exits 0 report old new --out out
    has out/report.md '| cuda on Slow (0) | cuda on Fast (2) | cpu on Host (1) |'
    has out/report.md '| norm | n=1000 | f64 | tuned | 1.23 ms | 100 us | 123 ms |'
    has out/report.md '| norm | n=2000 | f64 | tuned | timeout | 200 us T | - |'
    [[ $(grep -o '[0-9.]*x |' out/report.md) == '100x |' ]] || fail "a speed-up is not from the one run with a CPU"
}

test_the_headline_table_takes_each_row_from_one_plain_run() {
    local folder
    stored a Card
    add a . '.variant = "naive" | ended("timeout")' '.variant = "library" | .path = "cuBLAS" | took(0.003)' \
        '.backend = "opencl" | .marks = ["vendor-only"] | .time.portable_s = 0.005' 'cpu | took(0.1)' \
        '.variant = "user" | took(1e-6)'
    stored b Other
    add b 'took(0.0005)' 'cpu | ended("skipped")' 'cpu | .variant = "naive" | took(9)'
    stored c Portable
    add c .
    jq '.devices[0].settings.portable = true' c/run.json >changed && mv changed c/run.json
    stored d Watched
    add d '.marks = ["emulated-watchdog"]'
    for folder in a b c d; do
        jq '.devices += [.devices[0] | .backend = "opencl"]' $folder/run.json >changed && mv changed $folder/run.json
        exits 0 publish $folder --into site
    done
    has site/headline.md '| norm f64 n=1000 | Card | timeout | 3.00 ms (cuBLAS) | 1.23 ms | 1.23 ms V (portable: 5.00 ms) | 100 ms |'
    has site/headline.md '| norm f64 n=1000 | Other | - | - | 500 us | - | skipped |'
    [[ $(grep -c '^| norm' site/headline.md) == 2 ]] || fail "a run that is not plain has a row"
    has site/README.md '| Watched |'
    has_plot site/headline.svg '5.00 ms'
}

test_a_long_run_keeps_its_order_and_names_a_damaged_line() {
    stored out Card
    add out '.unknown = "x" * 9000 | .params.n = 1000 - range(1000)'
    PATH=/nonexistent exits 0 report out
    [[ $(cut -d, -f8 out/results.csv | xargs) == "n $(seq 1000 -1 1 | xargs)" ]] || fail "records are lost or out of order"
    sed -i '700s/,/;/' out/results.jsonl
    exits 2 report out
    has stderr "line 700: the line is damaged"
}

test_names_stay_text_in_plots_spreadsheets_and_the_terminal() {
    needs python3
    needs gnuplot
    awkward_sample out
    exits 0 report out
    [[ ! -s stderr && ! -e ran && ! -e out/ran ]] || fail "gnuplot took a name for a command"
    ! grep -q '[[:cntrl:]]' stdout out/report.md || fail "a control character got through"
    python3 - <<'PYTHON' || fail "a name broke out"
import csv, glob, xml.etree.ElementTree as tree
for separator in ",;":
    for row in csv.reader(open("out/results.csv", encoding="utf-8"), delimiter=separator):
        assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in row), row
assert len({len(row) for row in csv.reader(open("out/results.csv", encoding="utf-8"))}) == 1
plots = glob.glob("out/plots/*.svg")
assert plots
for file in plots:
    plot = tree.parse(file).getroot()
    assert "touch ran" in "".join(plot.itertext()), file
    assert not any(part.tag.endswith(("}script", "}i")) for part in plot.iter()), file
PYTHON
}

test_names_stay_text_in_markdown() {
    needs cmark-gfm
    awkward_sample out
    exits 0 report out
    cmark-gfm --unsafe -e table -e autolink -e strikethrough out/report.md >rendered
    [[ $(grep -o '<[a-z][a-z0-9]*' rendered | grep -vx '<img' | sort -u | xargs) == \
        '<code <h1 <h2 <li <p <pre <table <tbody <td <th <thead <tr <ul' ]] || fail "a name became markup: $(cat rendered)"
    has rendered '<li>1. a</li> <li># b</li> <li>---</li> <li>[c]</li>'
    has rendered '&lt;script&gt;alert(1)&lt;/script&gt; \input{x} [a](b) *_%#^~|&quot;'
}

test_the_latex_compiles_whatever_the_names() {
    needs pdflatex
    kpsewhich booktabs.sty >/dev/null || skip "booktabs is not installed"
    awkward_sample one
    sample two Card
    exits 0 report one two --out out --format latex,pdf
    has out/tables/norm.tex '\toprule'
    has out/report.tex '\textbackslash{}input\{x\}'
    printf '\\documentclass{article}\\usepackage{booktabs}\\begin{document}%s\\end{document}\n' \
        "$(printf '\\begin{table}\\input{tables/%s}\\end{table}' fastest side-by-side norm)" >out/paper.tex
    local name
    for name in report paper; do
        (cd out && pdflatex -halt-on-error -interaction=nonstopmode -no-shell-escape $name) >stdout || fail "$name.tex does not compile"
    done
    needs gnuplot
    has out/report.log 'norm-n-f64.pdf'
}

test_compare_py_reads_the_benchmark_export() {
    local compare=/usr/share/benchmark/compare.py
    sample old Slow
    stored new Fast
    add new 'took(0.000617)' '.params.n = 2000'
    exits 0 report old --format benchmark
    exits 0 report new --format benchmark
    holds old/benchmark.json '(.benchmarks | length) == 4 and .not_passed[0].status == "timeout"'
    { [[ -f $compare ]] && /usr/bin/python3 -c 'import scipy'; } || skip "libbenchmark-tools or python3-scipy is not installed"
    /usr/bin/python3 -B $compare --no-color benchmarks {old,new}/benchmark.json >stdout 2>stderr || fail "compare.py failed"
    has stdout 'norm/cuda/tuned/f64/n:1000 -0.5000 -0.5000 1234000 617000'
}

test_the_page_in_a_browser() { # slow
    needs chromedriver
    needs gnuplot
    /usr/bin/python3 -c 'import selenium' || skip "python3-selenium is not installed"
    awkward_sample out
    add out '.variant = "library" | .params.n = (3000 + range(1100)) | took(pow(10; .params.n % 7 - 6) * 1.5)'
    exits 0 report out
    /usr/bin/python3 -B "$source_folder/tests/browser/page.py" out/report.html
}

"test_$2"
