# shellcheck shell=bash
# What the tests of scripts share. Source support.sh first.

# each STATUS: every line of the input is `CODE ==> TEXT`. With status 0 the text is the output,
# with a | after each line; otherwise it is part of the message, and there is no output.
each() {
    local line code text status out
    while IFS= read -r line; do
        code=${line%% ==>*} text=${line#* ==>} status=0
        out=$(spill --tmp tmp -e "$code" 2>stderr </dev/null) || status=$?
        [ "$status" = "$1" ] || fail "$code: status $status, $out $(cat stderr)"
        if [ "$1" = 0 ]; then
            same "$(tr '\n\t' '| ' <<<"$out")" "${text# }|"
        else
            same "$out" ""
            has "$(cat stderr)" "${text# }"
        fi
    done
}

# repeated TEXT COUNT
repeated() {
    awk -v text="$1" -v n="$2" 'BEGIN { while (n-- > 0) printf "%s", text }'
}
