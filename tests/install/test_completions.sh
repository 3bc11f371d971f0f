#!/usr/bin/env bash
# The man page and the completions, against the tables of verbs and options in cli/.
source_folder=$(realpath "$(dirname "$0")/../..")
man_page=$(realpath "$1/spill.1")
# shellcheck source=tests/support/support.sh
. "$source_folder/tests/support/support.sh"
# shellcheck source=packaging/completion.bash
. "$source_folder/packaging/completion.bash"

options_in_code() {
    grep -rhoP '\{"\K[a-z0-9-]+(?=", \w+_argument)' "$source_folder/cli" | sed 's/^/--/' | sort -u
}

verbs_in_code() {
    sed -n '/^const verb verbs/,/^};/p' "$source_folder/cli/verbs/verbs.c" | grep -oP '^ *\{"\K\w+'
}

# offers WORD...: what bash offers for the last of them.
offers() {
    COMP_WORDS=(spill "$@")
    COMP_CWORD=$#
    _spill spill "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}" || true
    printf '%s\n' "${COMPREPLY[@]}" | sort -u
}

test_the_man_page_has_an_entry_for_each_verb_and_mentions_each_option() {
    same "$(groff -man -ww -z "$man_page" 2>&1)" ""
    local word verbs
    verbs=$(verbs_in_code)
    for word in $verbs; do
        has "$(cat "$man_page")" "\\fBspill $word "
    done
    same "$(sed 's/\\-/-/g' "$man_page" | grep -oE -e '--[a-z][a-z0-9-]*' | sort -u)" \
        "$(options_in_code)"
}

test_bash_offers_each_verb_and_option() {
    same "$(offers '')" "$(printf '%s\n' checkpoint bench "$(verbs_in_code)" | sort)"
    same "$({ offers count -; offers checkpoint -; offers bench -; } | sort -u)" "$(options_in_code)"
    same "$(offers checkpoint '' | xargs)" "gc ls rm verify"
    same "$(offers bench '') $(offers checkpoint ls --d)" "disk --dir"
    same "$(offers sort --format js | xargs)" "json jsonl"
    touch sum.scala
    same "$(offers su | xargs)" "subtract sum.scala"
}

test_zsh_completes_verbs_options_values_and_files() {
    if ! command -v zsh >/dev/null; then
        echo "    skipped: there is no zsh"
        return
    fi
    cp "$source_folder/packaging/completion.zsh" _spill
    touch input.csv
    cat >typist <<'END'
zmodload zsh/zpty
zpty shell zsh -f -i
zpty -w shell 'fpath+=$PWD; autoload compinit; compinit -u -D'
zpty -w shell 'keep() { print -r -- $BUFFER >>typed; BUFFER= }; zle -N keep; bindkey "^G" keep'
zpty -w shell 'echo re""ady'
zpty -r shell line '*ready*'
zpty -w shell $'spill subt\t--form\tts\tinp\t\C-Gspill checkpoint ver\t--d\t\C-Gexit'
zpty -r shell >/dev/null
END
    TERM=xterm timeout 20 zsh -f typist
    same "$(xargs <typed)" "spill subtract --format tsv input.csv spill checkpoint verify --dir"
}

run_tests
