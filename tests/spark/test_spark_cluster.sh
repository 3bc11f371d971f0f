#!/usr/bin/env bash
# A script gives on a Spark cluster what it gives here. all.sh makes many more such comparisons.
# shellcheck source=tests/support/support.sh
source "$(dirname "$0")/../support/support.sh"
# shellcheck source=tests/spark/cluster.sh
source "$(dirname "$0")/cluster.sh"

test_a_conformance_case_agrees_on_a_cluster() {
    cp -r "$cases/data" .
    agree "$cases/program_page_rank.scala"
}

run_tests
