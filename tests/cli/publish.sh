#!/bin/bash
# `publish`, and the README's headline table.
# shellcheck source=tests/cli/common.sh
. "$(dirname "$0")/common.sh"

stored=$source_folder/tests/stored/format-1
place=results/amd-epyc/openblas-0.3.21/run-norm-n

# edited FOLDER RUN-FILTER [RECORD-FILTER]: the stored run, through jq.
edited() {
    mkdir -p "$1"
    jq "$2" "$stored/run.json" >"$1/run.json"
    jq -c "${3:-.}" "$stored/results.jsonl" >"$1/results.jsonl"
}

contents() {
    find "$@" -type f -exec sha256sum {} + | sort
    find "$@" | sort
}

test_a_run_is_filed_with_its_figures_and_reports() {
    cp -r "$stored" mine
    echo private >mine/notes.txt
    echo private >mine/report.md
    before=$(contents mine)
    exits 0 publish mine
    [[ $(<stdout) == "$place" && $(contents mine) == "$before" ]] || fail "it is filed elsewhere, or the source changed"
    diff <(jq -S . mine/results.jsonl) <(jq -S . $place/results.jsonl) || fail "the records changed"
    has $place/report.md 'AMD EPYC'
    has $place/report.html 'AMD EPYC'
    has results/README.md "(${place#results/}/report.md)"
    has results/index.html "${place#results/}/report.html"
    nowhere_in results private .publish- tests/stored
    exits 0 compare mine $place
}

test_private_names_are_removed() {
    local uuid=ab000000-0000-0000-0000-000000000000 folder="$scratch/Secret Project"
    mkdir "$folder"
    printf 'a,b\n1,2\n3,4\n' >"$folder/payroll 2024.csv"
    cp "$faulty" "$folder/card.so"
    PRETEND=gpu DEFECT=illegal CUDA_VISIBLE_DEVICES=GPU-$uuid exits 1 run norm --backend "$folder/card.so" --variant tuned \
        --precision f32 --input="$folder/payroll 2024.csv" --device ab000000 --out "$folder/run"
    grep -qF "$uuid" "$folder"/run/replay/*.json || fail "the run has no UUID to remove"
    jq --arg folder "$folder" --arg host "$(uname -n)" '.task = {node: "rack17.lab.example", job: "991199"}
        | .devices[0] += {bus: "0000:c1:00.0", other_processes: [{pid: 424242, bytes: 5}]}
        | .build += " -I/home/zelda/include" | .later = {log: ["at ~/hideout/x", "MIG-feedc0de"]}
        | .later.times = [1.7947000742424279e-5, 0.991199, 424242.5]
        | .notes += ["rack17 and \($host): zelda cannot read \($folder)/other.txt or payroll 2024.csv at 5 GB/s"]' \
        "$folder/run/run.json" >run.json
    mv run.json "$folder/run/run.json"
    echo "========= Host Frame: main in /home/zelda/gpusweep on rack17" >"$folder/run/memcheck.log"
    exits 0 publish "$folder/run"
    published=$(<stdout)
    nowhere_in results "$scratch" Secret Project payroll ab000000 rack17 lab.example 991199 c1:00 424242 \
        zelda hideout feedc0de "$(jq -r .identity.device "$folder/run/run.json")"
    holds "$published/run.json" '.later.times == [1.7947000742424279e-5, 0.991199, 424242.5]'
    holds "$published/run.json" '.notes[-1] == "HOST and HOST: USER cannot read PATH or input-1.csv at 5 GB/s"'
    holds "$published/run.json" '.command[2:] | join(" ") ==
        "norm --backend card.so --variant tuned --precision f32 --input input-1.csv --device 0"'
    has "$published/memcheck.log" 'main in PATH on HOST'
    DEFECT=illegal exits 1 replay "$published"/replay/*.json --backend "$folder/card.so" --input "$folder/payroll 2024.csv" --out again
}

test_the_search_for_private_names_finds_a_leak() {
    local leak
    mkdir leaked
    for leak in '"pid":424242,' 'process 424242.' 'slurm.424242.out' 'job_424242' 'by zelda2'; do
        echo "$leak" >leaked/README.md
        ! (nowhere_in leaked 424242 zelda) &>/dev/null || fail "the search misses $leak"
    done
}

# Publishes as another user, whose own folders have that name, and looks for the names in any case and within words.
published_elsewhere_without() {
    local into=$scratch/publisher77/results
    rm -rf "$into"
    USER=publisher77 LOGNAME=publisher77 exits 0 publish "$1" --into "$into"
    published=$(<stdout)
    for name in publisher77 "${@:2}"; do
        ! (cd "$into" && grep -ri -- "$name" .) || fail "$name was published"
        ! (cd "$into" && find . | grep -i -- "$name") || fail "$name names a published file"
    done
}

test_a_new_run_notes_the_names_to_hide() {
    needs_pocl
    mkdir -p scratch/Zelda\ Quux
    sed 's/name = "total"/name = "zelda"/; s/summary = "/&on Rack17, /' "$source_folder/tests/sanitize/total.c" >"scratch/Zelda Quux/zelda.c"
    sed 's/\*sum = mine/*sum = mine + 1/' "$source_folder/tests/sanitize/total-unset-local.cl" >"scratch/Zelda Quux/k.cl"
    cp "$lean_opencl" rack17.so
    USER=zelda POCL_ZELDA=zelda@rack17 exits 1 run "scratch/Zelda Quux/zelda.c" --kernel "scratch/Zelda Quux/k.cl" \
        --backend ./rack17.so --precision f32 --axis n=128 --define WHO=zelda --define AT=RACK17 --out run
    holds run/run.json ".host == [\"$(uname -n)\"] and (.user | index(\"zelda\"))"
    jq '.host = ["rack17.lab.example"] | .machine.kernel = "6.1.0-rack17-rt" | .devices[0].libraries += " for zelda"
        | .devices[0].driver += " at rack17"' run/run.json >run.json
    mv run.json run
    published_elsewhere_without run zelda quux rack17 lab.example
    holds "$published/run.json" '.machine.kernel == "6.1.0-HOST-rt" and .host == null and .user == null'
    holds "$published/results.jsonl" 'all(.kernel.defines == "WHO=USER AT=HOST" and .workload == "USER")'
    [[ -f $published/$(jq -r .replay "$published/results.jsonl") ]] || fail "the record's replay file is not there"
}

# A release noted no names, so nothing in these runs says which words are names.
test_a_run_of_a_release_loses_names_that_nobody_knows() {
    local release said='zelda@rack17.lab.example: Zelda2 cannot read /scratch/x/My Quux/a or quux/b on gpu-test-box, 3f2a9c1b7d4e'
    for release in 7d29f8c 4e02f6b; do
        rm -rf run
        cp -r "$source_folder/tests/stored/$release/replay" run
        jq --arg said "$said" '.notes += [$said] | .build += " -DBY=zelda" | .machine.kernel = "6.1.0-rack17"
            | .environment.POCL_REMOTE0_PARAMETERS = "rack17:10998" | .devices[0].warning = $said | .later = $said
            | .command += ["--blas", "quux/libzelda.so", "--backend", "/opt/rack17.so"] | .directory = "/users/ganon/x"
            | .devices[0].libraries += " by ganon"' "run/run.json" | jq 'del(.command[.command | index("--backend") + (0, 1)])' >run.json
        mv run.json run
        jq -c --arg said "$said" '.error.message = $said' run/results.jsonl >results.jsonl
        mv results.jsonl run
        echo "$said" >run/racecheck.log
        published_elsewhere_without run zelda quux rack17 lab.example gpu-test-box 3f2a9c ganon
        has "$published/racecheck.log" 'WORD cannot read PATH'
        diff <(jq -S 'del(.error.message)' run/results.jsonl) <(jq -S 'del(.error.message)' "$published/results.jsonl")
    done
}

test_a_user_may_be_called_like_a_term() {
    edited mine '.task.node = "EPYC" | .command += ["--input", "src/trade.npy"] | .command -= ["--suite", "quick"]' '.path = "read src/trade.npy"'
    USER=cpu LOGNAME=norm exits 0 publish mine
    holds "$(<stdout)/results.jsonl" 'all(.backend == "cpu" and .workload == "norm" and .path == "read input-1.npy")'
    holds "$(<stdout)/run.json" '.devices[0].name == "AMD EPYC, 2 threads"'
    nowhere_in results trade
}

test_kernel_names_are_removed() {
    edited mine '.command += ["--kernel", "src/trade.cl", "--kernel=/srv/hedge.cu"] | .notes = ["norm user: hedge.cu (hash 1)"]' \
        '.variant = "user" | .kernel = {name: "trade.cl", hash: "1"} | (.error | objects).message = "src/trade.cl:3: no"'
    exits 0 publish mine
    holds $place-user/results.jsonl 'all(.kernel == {name: "kernel-1.cl", hash: "1"})'
    holds $place-user/run.json '.command[-4:] == ["--kernel", "kernel-1.cl", "--kernel", "kernel-2.cu"]'
    nowhere_in results trade hedge src/ /srv
}

test_a_run_that_is_published_again_stays_as_it_was() {
    edited mine '.host = ["rack17"] | .user = ["zelda"] | .machine.kernel = "6.1.0-quux"
        | .command += ["--host", "src/trade.cpp:fast", "--host", "src/trade.cpp:slow"]'
    exits 0 publish mine
    local first
    first=$(<stdout)
    holds "$first/run.json" '.command[-3:] == ["kernel-1.cpp:fast", "--host", "kernel-1.cpp:slow"]'
    exits 0 publish "$first" --into again
    diff "$first/run.json" "$(<stdout)/run.json" || fail "the second copy differs"
    holds "$first/run.json" '.machine.kernel == "6.1.0-quux"'
}

test_places_tell_experiments_apart() {
    local command expected
    while IFS='|' read -r command expected; do
        edited mine ".command = (\"gpusweep $command\" | split(\" \")) | .devices[0] += {kind: \"discrete-gpu\",
            name: \".. NVIDIA(R) H100/<80GB>\", kernel_driver: \"580.178.04\"}" 'select(.status != "ok")'
        exits 0 publish mine
        [[ $(<stdout) == results/nvidia-h100-80gb/580.178.04/$expected ]] || fail "$command is not filed as $expected"
    done <<'END'
run --out gram --resume|default
run --suite quick --backend cpu|quick
run norm gram --suite=/home/me/default.json|suite-default-gram-norm
run gram --axis n=5 --axis k=1,2 --watchdog 0.01 --slice 0.005|run-gram-k-n-watchdog-sliced
limits gram --axis n=5 --axis k=1:9|limits-gram-k
END
}

test_only_replace_replaces() {
    edited second '.revision = "second"'
    exits 0 publish "$stored"
    touch $place/stale
    before=$(contents results)
    exits 2 publish second
    has stderr '--replace replaces it'
    exits 2 publish $place --replace
    has stderr 'the published run itself'
    [[ $(contents results) == "$before" ]] || fail "a refusal changed something"
    exits 0 publish second --replace
    holds $place/run.json '.revision == "second"'
    [[ ! -e $place/stale ]] || fail "a file of the earlier run is left"
}

test_a_failure_loses_nothing() {
    edited other '.machine.processor = "Other"'
    edited second '.revision = "second"'
    exits 0 publish "$stored"
    exits 0 publish other
    echo '{"format": 1, damaged' >>"$(<stdout)/results.jsonl"
    before=$(contents results)
    exits 2 publish second --replace
    has stderr 'results/other/openblas-0.3.21/run-norm-n/results.jsonl, line 7'
    (ulimit -f 2 && exits 2 publish second --replace)
    has stderr 'File too large'
    edited third '.machine.processor = "Third"'
    exits 2 publish third
    [[ $(contents results) == "$before" ]] || fail "a failure changed the published runs"
}

test_other_files_are_left_alone() {
    mkdir -p 'a [b]'/{local/x/y,amd-epyc/pytorch}
    echo '{' >'a [b]/local/x/y/run.json'
    cp -r "$stored" 'a [b]/amd-epyc/pytorch/gram'
    before=$(contents 'a [b]'/{local,amd-epyc/pytorch})
    exits 0 publish "$stored" --into 'a [b]'
    [[ $(contents 'a [b]'/{local,amd-epyc/pytorch}) == "$before" ]] || fail "other files changed"
    has 'a [b]/README.md' run-norm-n
    ! grep -q pytorch 'a [b]/README.md' || fail "a run that was not published is listed"
}

test_a_bad_run_is_refused() {
    local about records message
    while IFS='|' read -r about records message; do
        edited bad "$about" "$records"
        exits 2 publish bad
        has stderr "$message"
    done <<'END'
.finished = false|.|the run did not finish
.format = 2|.|result format 2 is newer
del(.machine)|.|it lacks a valid
.command += ["--later", "x"]|.|unknown option '--later'
.|empty|holds no case
.|.time = null|it has no timing
.|.time.median_s = -1|negative or not finite
.|.backend = "cuda"|run.json lists no device
END
    edited bad .
    exits 2 publish bad --into bad/results
    has stderr "in the run's own folder"
    truncate -s -20 bad/results.jsonl
    exits 2 publish bad
    has stderr 'cut short in its last line'
    rm bad/run.json
    exits 2 publish bad
    has stderr 'has no run.json'
    [[ ! $(find results -mindepth 1) ]] || fail "a refused run left files"
}

test_the_headline_is_spliced_between_its_markers() {
    local splice=$source_folder/scripts/splice-headline
    mkdir results
    printf '%s\n' '| a \& b |' >results/headline.md
    printf '%s\n' top '<!-- headline -->' old '<!-- /headline -->' bottom >README.md
    ! "$splice" --check . >/dev/null 2>&1 || fail "an old table passes"
    "$splice" .
    "$splice" --check .
    diff README.md <(printf '%s\n' top '<!-- headline -->' '| a \& b |' '<!-- /headline -->' bottom)
    printf '%s\n' '<!-- headline -->' rest >README.md
    ! "$splice" . 2>/dev/null || fail "a README without its second marker passes"
    has README.md rest
}

test_the_readme_has_the_current_headline() {
    [[ -f $source_folder/results/headline.md ]] || skip "no run has been published"
    "$source_folder/scripts/splice-headline" --check
}

"test_$2"
