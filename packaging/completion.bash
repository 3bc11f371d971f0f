# shellcheck shell=bash
# Completion for spill. It asks the command itself, so the two cannot disagree.

_spill() {
    local word=$2 previous=$3 spill=("${1/#\~/$HOME}") words=""
    [[ $COMP_CWORD -gt 1 && ${COMP_WORDS[1]} =~ ^(checkpoint|bench)$ ]] &&
        spill+=("${COMP_WORDS[1]}")

    if [[ $word == -* ]]; then
        words=$("${spill[@]}" --help | grep -oE -e '--[a-z][a-z0-9-]*')
    elif [[ $previous == --?* ]]; then
        # An option that has a few values lists them when it refuses another.
        words=$("${spill[@]}" "$previous" '?' --help 2>&1 >/dev/null |
            sed -n 's/.*only: \([^;]*\).*/\1/p' | tr -d ,)
    elif [ "$COMP_CWORD" = "${#spill[@]}" ]; then
        words=$("${spill[@]}" --help | sed -n "s/^  spill ${spill[1]:+${spill[1]} }\([a-z]\+\).*/\1/p")
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
    # A script may stand where a verb does. Elsewhere files come when nothing else does.
    [[ $COMP_CWORD != 1 || -z $word ]] ||
        mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$word")
}

complete -o default -o filenames -F _spill spill
