# shellcheck shell=bash disable=SC2034
# What the tests of `spill bench disk` share. Source support.sh first.
needs python3

tiny=(--size 2M --duration 1)

# holds EXPRESSION: it is true in Python of the report r in out.json and its figures f.
holds() {
    python3 -c "import json; r = json.load(open('out.json')); f = r['figures']; assert ($1), r"
}
