#!/usr/bin/env bash
# The completion for zsh, by typing at an interactive shell.
# shellcheck source=tests/support/support.sh
source "$(dirname "$0")/../support/support.sh"
needs zsh

test_zsh_completes_verbs_options_values_and_files() {
    cp "$project/packaging/completion.zsh" _spill
    touch input.csv
    cat >keys.zsh <<'END'
zmodload zsh/zpty
zpty shell zsh -f -i
zpty -w shell 'fpath+=$PWD; autoload compinit; compinit -u -D'
zpty -w shell 'keep() { print -r -- $BUFFER >>typed; BUFFER= }; zle -N keep; bindkey "^G" keep'
zpty -w shell 'echo re""ady'
zpty -r shell line '*ready*'
zpty -w shell $'spill subt\t--form\tts\tinp\t\C-Gspill checkpoint ver\t--d\t\C-Gexit'
zpty -r shell >/dev/null
END
    TERM=xterm timeout 20 zsh -f keys.zsh
    same "$(xargs <typed)" "spill subtract --format tsv input.csv spill checkpoint verify --dir"
}

run_tests
