#!/usr/bin/env bash
layers=$(realpath "$(dirname "$0")/../../.ci/layers")
# shellcheck source=tests/support/support.sh
. "$(dirname "$0")/../support/support.sh"

test_only_an_include_against_the_order_fails() {
    mkdir -p include base storage partition formats/{text,print,rows,remote,files,read} shuffle \
        checkpoint ops script cli
    printf '#include "base/env.h"\n#include <sys/stat.h>\n' >formats/remote/a.c
    "$layers" .
    local line status
    for line in '#include "shuffle/hash/table.h"' '# include <cli/options/options.h>' '#include "../b.h"' \
        '#include "formats/read/csv.h"' '#include "tests/support/support.h"'; do
        echo "$line" >formats/remote/a.h
        "$layers" . >said && status=0 || status=$?
        has "$status $(cat said)" "1 formats/remote/a.h:1:$line: formats/remote/ must not depend on"
    done
}

run_tests
