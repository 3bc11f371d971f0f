#!/usr/bin/env bash
# Other projects' files, which are kept beside the checkout and not in it.
# shellcheck source=tests/support/support.sh
source "$(dirname "$0")/../support/support.sh"
public=$(realpath -m "$project/../shared/public")
[ -d "$public" ] || skip "there is no $public"
needs python3

test_csv_spectrum_agrees() {
    local file
    for file in "$public"/csv-spectrum/csvs/*.csv; do
        spill distinct "$file" --keep-order -o "$(basename "$file" .csv).jsonl"
    done
    python3 - "$public"/csv-spectrum/json/*.json <<'END'
import json, pathlib, sys
for path in map(pathlib.Path, sys.argv[1:]):
    rows = [json.loads(line) for line in open(path.stem + ".jsonl", "rb")]
    assert rows == json.loads(path.read_bytes()), path
END
}

test_every_json_document_is_read_as_a_value() {
    local file
    for file in "$public"/jsontestsuite/*.json; do
        { printf '[{"v":' && cat "$file" && printf '}]'; } >"tmp/${file##*/}"
    done
    spill -e 'sc.json("tmp").map(_.get("v"))' -o values.jsonl
    python3 - "$public"/jsontestsuite/*.json <<'END'
import json, sys
texts = [json.loads(line)["value"] for line in open("values.jsonl", "rb")]
assert len(texts) == len(sys.argv[1:]) > 0
for path, text in zip(sys.argv[1:], texts):
    value = json.load(open(path, "rb"))
    assert value == (text if value is None or isinstance(value, str) else json.loads(text)), path
END
}

# shape FILE COUNT WIDTH [ARGUMENTS]: so many records have so many fields, and none has more.
shape() {
    local rows="sc.csv(args(0), header = false${4:-})"
    same "$(spill -e "$rows.map(_($3 - 1)).count()" -- "$public/$1")" "$2"
    refused 1 "no field" spill -e "$rows.map(_($3)).count()" -- "$public/$1"
}

test_the_messy_files_have_their_counts() {
    shape messy-538/events.csv 75 8 ', encoding = "windows-1252"'
    shape messy-538/fivethirtyeight_partisan_lean_STATES.csv 52 2
    shape messy-538/2024_polls.csv 1701 18
    same "$(spill -e 'sc.csv(args(0)).map(_("state")).count()' -- "$public"/messy-538/*STATES.csv)" 51
    local areas=$public/messy-genesis/11111-01-01-4.csv
    same "$(spill -e 'sc.csv(args(0), sep = ";", header = false).count()' -- "$areas")" 536
    refused 1 --skip spill count "$areas" --by 2
}

run_tests
