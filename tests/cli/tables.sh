# shellcheck shell=bash
# What the tests on tables share. Source support.sh first.

# gives EXPECTED COMMAND...: the command must print EXPECTED, where / stands for a line end and >
# for a tab.
gives() {
    local expected=$1
    shift
    same "$("$@" | tr '\n\t' '/>')" "$expected"
}

sorted() { "$@" | sort; }
under_header() { "$@" | { IFS= read -r header && echo "$header" && sort; }; }
