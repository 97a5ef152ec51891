# shellcheck shell=bash
# Completion for gpusweep. Commands, options and their values come from the program's own help and list.

# _gpusweep_values PROGRAM COMMAND OPTION: the words that an option takes, where they are few.
_gpusweep_values() {
    if [[ $3 == --axis ]]; then
        "$1" list | sed -nE 's/^- axis ([a-z]+):.*/\1=/p'
    else
        # The single words among its help's "a, b or c (remark)".
        "$1" "$2" --help | sed -nE "s/^  $3 [^ ]+ +//p" | sed -E 's/ \([^)]*\)//g; s/,? or |[,:] /\n/g' |
            grep -xE '[a-z][a-z0-9]*'
    fi
}

_gpusweep() {
    local program=${1/#\~\//$HOME/} word=$2 previous=$3 command=${COMP_WORDS[1]} words="" help before=""
    # Bash splits --name=value at the sign.
    if [[ $previous == = ]]; then previous=${COMP_WORDS[COMP_CWORD - 2]}; fi
    if ((COMP_CWORD == 1)); then
        words="--help --version $("$program" --help | sed -nE 's/^  ([a-z]+).*/\1/p')"
    elif ! help=$("$program" "$command" --help 2>/dev/null); then
        return 0
    elif [[ $previous =~ ^--[a-z-]+$ && $help =~ $'\n'"  $previous "[^\ ] ]]; then
        words=$(_gpusweep_values "$program" "$command" "$previous")
        if [[ $word == *,* ]]; then before=${word%,*},; fi
        if [[ $previous == --axis ]]; then compopt -o nospace 2>/dev/null; fi
    elif [[ $word == -* ]]; then
        words=$(sed -nE 's/^  (--[a-z-]+).*/\1/p' <<<"$help")
    elif [[ ${help%%$'\n'*} == *WORKLOAD* ]]; then
        words=$("$program" list | sed -nE 's/^([a-z]+): .*/\1/p')
    fi
    mapfile -t COMPREPLY < <(compgen -P "$before" -W "$words" -- "${word#"$before"}" | sort -u)
}

# Where nothing matches, bash completes a file's name.
complete -o default -F _gpusweep gpusweep
