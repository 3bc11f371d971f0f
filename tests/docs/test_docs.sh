#!/usr/bin/env bash
# Runs the examples of the README and the manual. Each page starts with the files of docs/samples.sh.
# What follows a block's opening fence says what is done with it:
#
#     sh, scala, c     it is run, and must succeed; a C function is only compiled
#     sh fails         it is run, and must fail
#     scala NAME       it is saved under that name, for a later block
#     output           it is what the block before printed, where ... stands for any text
#     sh not-run       it needs a cluster, a database, root or minutes, and is counted
#     text, cmake      it is no example
#
# A block with a URL runs against the servers of tests/remote, if those are installed.
# shellcheck source=tests/support/support.sh
source "$(dirname "$0")/../support/support.sh"
project=$(realpath "$(dirname "$0")/../..")
build=$(realpath "$1")
pages=("$project/README.md" "$project"/docs/*.md)
not_run_max=10

if PATH=$PATH:/usr/sbin hash minio nginx 2>/dev/null; then
    # shellcheck source=tests/remote/servers.sh
    source "$project/tests/remote/servers.sh"
    "$project/docs/samples.sh" "$root/web"
    s3 /exports/ -T "$root/web/exports/{january,february}.csv.gz"
    echo '{"key":"1","info:email":"a@example.org"}' >"$root/hbase/shop:users"
else
    echo "skipping the examples with URLs: they need minio and nginx on the PATH"
fi

run_c() {
    local compile=("${CC:-cc}" -Wall -Werror -Wno-unused -I "$project/include" -include stdio.h
        -include spill.h -x c -)
    if grep -q '^static ' <<<"$1"; then
        "${compile[@]}" -fsyntax-only <<<"$1"
    else
        "${compile[@]}" -o example -L "$build" -Wl,-rpath,"$build" -lspill <<<"int main(void) { $1 }" &&
            ./example
    fi
}

# take KIND TEXT: leaves what an example printed in $printed, or unsets that.
take() {
    local kind=$1 text=$2 status=0
    if [ "$kind" = output ]; then
        [ ! -v printed ] || shows "$text"
        return
    fi
    unset printed
    [[ $kind != @(text|cmake|sh not-run) ]] || return 0
    if [[ $text == *://* ]]; then
        [ -v http ] || return 0
        text=${text//https:\/\/example.org/$http}
        text=${text//http:\/\/hbase-rest:8080/$hbase}
        ! grep -qP '://(?!127\.0\.0\.1:|bucket/)' <<<"$text" || fail "$place: a URL has no server here"
    fi
    case $kind in
    sh | 'sh fails') printed=$(bash -e -o pipefail -c "$text" 2>&1) || status=$? ;;
    scala) printed=$(spill -e "$text" 2>&1) || status=$? ;;
    scala\ *.scala) echo "$text" >"${kind#* }" ;;
    c) printed=$(run_c "$text" 2>&1) || status=$? ;;
    *) fail "$place: \"$kind\" is no kind of block" ;;
    esac </dev/null
    [[ $kind == *fails ]] && ((status != 0)) || [[ $kind != *fails && $status == 0 ]] ||
        fail "$place: status $status: $printed"
}

shows() {
    local pattern
    pattern=$(sed 's/[][\\*?()]/\\&/g; s/\.\.\./*/g' <<<"$1")
    # shellcheck disable=SC2053
    [[ $printed == $pattern ]] || fail "$place: the example printed:"$'\n'"$printed"
}

run_page() {
    local line number=0 place='' kind text
    "$project/docs/samples.sh" .
    while IFS= read -r line; do
        number=$((number + 1))
        if [[ $line != '```'* ]]; then
            text+=$line$'\n'
        elif [ -z "$place" ]; then
            place=${1#"$project"/}:$number kind=${line#'```'} text=''
        else
            take "$kind" "${text%$'\n'}"
            place=''
        fi
    done <"$1"
}

for page in "${pages[@]}"; do
    if grep -q '^```' "$page"; then
        eval "test_$(basename "$page" .md)() { run_page ${page@Q}; }"
    fi
done

test_few_examples_are_not_run() {
    local count
    count=$(cat "${pages[@]}" | grep -c '^```sh not-run$')
    echo "$count examples are not run"
    ((count <= not_run_max)) || fail "that is more than $not_run_max"
}

test_every_link_leads_somewhere() {
    local page link target
    for page in "${pages[@]}"; do
        while read -r link; do
            target=$(dirname "$page")/${link%#*}
            [[ $link != '#'* ]] || target=$page
            [ -e "$target" ] || fail "$page: there is no $link"
            [[ $link != *'#'* ]] || sed -n 's/^#\+ //p' "$target" | tr 'A-Z ' a-z- |
                tr -cd 'a-z0-9_\n-' | grep -qxe "${link#*#}" || fail "$page: there is no $link"
        done < <(grep -oP '\]\(\K[\w./-]*(\.\w+|/)?(#[\w-]+)?(?=\))' "$page" | grep '[.#/]')
    done
}

run_tests
