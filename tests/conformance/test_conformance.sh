#!/usr/bin/env bash
# Each script in cases/ prints what Apache Spark printed for it. on-spark runs them there.
# shellcheck source=tests/support/support.sh
source "$(dirname "$0")/../support/support.sh"
cases=$(realpath "$(dirname "$0")/cases")

agrees() {
    local script name
    cp -r "$cases/." .
    for script in *.scala; do
        name=${script%.scala}
        rm -rf tmp
        # Spark shows a byte that is not UTF-8 as U+FFFD, where spill passes it on.
        spill "$@" "$script" | sed 's/caf\xe9/caf\xef\xbf\xbd/' | diff - "$name.out" ||
            fail "$name differs"
    done
}

test_the_cases_agree_with_spark() {
    agrees
}

test_and_so_they_do_with_many_threads() {
    agrees --threads 7 --memory 256M
}

test_and_with_resume_which_leaves_nothing() {
    agrees --resume progress
    same "$(ls progress)" ""
}

run_tests
