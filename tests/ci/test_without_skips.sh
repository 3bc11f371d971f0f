#!/usr/bin/env bash
# .ci/without-skips, with the real CTest.
# shellcheck source=tests/support/support.sh
source "$(dirname "$0")/../support/support.sh"

# ctest_with STATUS: runs one test that passes, and one that exits with the status.
ctest_with() {
    cat >CTestTestfile.cmake <<END
add_test(passing true)
add_test(other sh -c "exit $1")
set_tests_properties(other PROPERTIES SKIP_RETURN_CODE 77)
END
    "$project/.ci/without-skips" ctest >log 2>&1
}

test_a_skip_fails_as_a_failure_does() {
    ctest_with 0
    exits 8 ctest_with 1
    exits 1 ctest_with 77
    has "$(cat log)" "every test must run"
}

run_tests
