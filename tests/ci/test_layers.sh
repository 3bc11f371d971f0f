#!/usr/bin/env bash
# Each rule of .ci/layers, on a small tree that keeps it and on one that breaks it.
# shellcheck source=tests/support/support.sh
source "$(dirname "$0")/../support/support.sh"
needs python3

# file PATH [LINE...]
file() {
    mkdir -p "$(dirname "$1")"
    printf '%s\n' "${@:2}" >"$1"
}

passes() {
    same "$("$project/.ci/layers" .)" ""
}

reports() {
    has "$(exits 1 "$project/.ci/layers" .)" "$1"
}

test_an_include_against_the_order_fails() {
    touch b.h
    local path line
    for path in base/x.h shuffle/hash/x.h cli/x.h tests/support/support.h; do
        file $path
    done
    file formats/remote/a.c '#include "base/x.h"' '#include <sys/stat.h>' \
        '/*' '#include "cli/x.h"' '*/'
    passes
    for line in '#include "shuffle/hash/x.h"' '# include <cli/x.h>' \
        '#include "../../b.h"' '#include "../../cli/x.h"' '#include "tests/support/support.h"'; do
        file formats/remote/a.h "$line"
        reports "formats/remote/a.h:1 includes "
        reports "formats/ must not depend on"
    done
}

test_a_circle_of_units_fails() {
    file base/a.h
    file base/a.c '#include "base/a.h"' '#include "base/b.h"'
    file base/b.h '#include "c.h"'
    file base/c.h
    passes
    file base/c.c '#include "base/a.h"'
    reports "a circle of units: "
    reports "base/c.c:1 includes base/a.h"
}

test_a_circle_of_folders_fails_at_any_depth() {
    local parent
    for parent in ops ops/wide; do
        file $parent/a/used.h
        file $parent/b/deep/used.h
        file $parent/a/user.c "#include \"$parent/b/deep/used.h\""
        passes
        file $parent/b/user.c "#include \"$parent/a/used.h\""
        reports "a circle of folders: "
        reports "$parent/b/ -> $parent/a/"
        rm -r ops
    done
}

test_a_folders_own_files_count_as_a_folder() {
    file script/x.h
    file script/run/x.h '#include "script/x.h"'
    passes
    file script/y.c '#include "script/run/x.h"'
    reports "script/* -> script/run/"
}

test_a_folder_of_more_than_25_units_fails() {
    mkdir -p ops/narrow/more
    touch ops/narrow/{1..25}.{c,h} ops/narrow/more/1.c
    passes
    touch ops/narrow/26.h
    reports "ops/narrow/ has 26 units"
}

test_a_type_name_that_is_defined_twice_fails() {
    file base/a.h 'typedef struct span span;'
    file base/a.c 'typedef struct span {' '    struct { int span; } inner;' '} span;'
    file cli/b.c 'typedef struct span span;' '/* struct span { */ char *text = "enum span {";' \
        'typedef void visit(struct span *span, int more);' 'struct span *span(void) { }'
    passes
    local definition
    for definition in 'struct span { int a; };' 'union span { int a; };' 'enum span { A };' \
        'typedef struct { int a; } span;' 'typedef struct other *span;' 'typedef int one, span[2];' \
        'typedef void span(int a, int b);' 'typedef int *(*span)(void);' \
        'typedef char span __attribute__((vector_size(16)));' \
        'void f(void) { struct span { int a; } local; }'; do
        file ops/c.c '' "$definition"
        reports "the type span is defined more than once: base/a.c:1, ops/c.c:2"
    done
}

run_tests
