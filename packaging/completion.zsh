#compdef spill
# Completion for spill. It asks the command itself, so the two cannot disagree.

local -a spill=(${~words[1]}) found
[[ $CURRENT -gt 2 && $words[2] == (checkpoint|bench) ]] && spill+=$words[2]

if [[ $PREFIX == -* ]]; then
    found=($($spill --help | grep -oE -e '--[a-z][a-z0-9-]*'))
    _describe option found
    return
elif [[ $words[CURRENT-1] == --?* ]]; then
    # An option that has a few values lists them when it refuses another.
    found=($({ $spill $words[CURRENT-1] '?' --help >/dev/null } 2>&1 |
        sed -n 's/.*only: \([^;]*\).*/\1/p' | tr -d ,))
    _describe value found && return
elif (( CURRENT == $#spill + 1 )); then
    found=(${(f)"$($spill --help |
        sed -nE "s/^  spill ${spill[2]:+$spill[2] }([a-z]+)(.*  (.*)|.*)/\1:\3/p")"})
    _describe command found
fi
_files
