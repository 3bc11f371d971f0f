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
# The blocks that have a URL need servers, and are left to test_docs_with_servers.sh.
# shellcheck source=tests/support/support.sh
source "$(dirname "$0")/../support/support.sh"
# shellcheck source=tests/docs/pages.sh
source "$(dirname "$0")/pages.sh"
not_run_max=10

add_pages .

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
                tr -cd 'a-z0-9_\n-' | grep -xe "${link#*#}" >/dev/null ||
                fail "$page: there is no $link"
        done < <(grep -oP '\]\(\K[\w./-]*(\.\w+|/)?(#[\w-]+)?(?=\))' "$page" | grep '[.#/]' ||
            [ $? = 1 ])
    done
}

run_tests
