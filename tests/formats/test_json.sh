#!/bin/bash
# JSON in each of its shapes, and that spill reads back what it writes.
# shellcheck source=tests/support/support.sh
. "$(dirname "$0")/../support/support.sh"
# shellcheck source=tests/cli/tables.sh
. "$project/tests/cli/tables.sh"

# make_shapes COUNT: the same objects as an array, as lines, spanning lines, run together, and
# within two pages of results.
make_shapes() {
    python3 - "$1" <<'PYTHON'
import json, sys
rows = [{"k": "a", "n": i, "s": '}\n{"results":[\\', "results": [{}]} for i in range(int(sys.argv[1]))]
pages = [{"s": "results", "x": {"data": {"results": [{}]}}, "data": {"results": part, "z": [1]}}
         for part in (rows[:1], rows[1:])]
for name, text in [("array", json.dumps(rows, indent=1)),
                   ("lines", "".join(json.dumps(row) + "\n" for row in rows)),
                   ("pretty", "\n".join(json.dumps(row, indent=1) for row in rows)),
                   ("joined", "".join(map(json.dumps, rows))),
                   ("pages", "\n".join(json.dumps(page, indent=1) for page in pages))]:
    with open(name + ".json", "w") as file:
        file.write(text)
PYTHON
}

test_a_json_file_is_read_in_any_shape() {
    make_shapes 50000
    for shape in array lines pretty joined; do
        gives 'a>50000>1249975000/' spill count $shape.json --by k --sum n
    done
    gives 'a>50000>1249975000/' spill count pages.json --root data.results --by k --sum n --memory 32M
    gives 50000/ spill -e 'sc.json("pages.json", root = "data.results").count()'
    gives 100000/ spill -e 'sc.json("pretty.json,array.json").count()'
}

test_distinct_works_on_the_objects_of_an_array() {
    printf '[\n{"k":"a"},\n{"k":"b"},\n{"k":"a"}\n]\n' >items.json
    gives '{"k":"a"}/{"k":"b"}/' sorted spill distinct items.json
}

test_a_wrong_root_or_a_cut_document_is_an_error() {
    make_shapes 3
    refused 1 'no such array' spill count pages.json --root results --by k
    refused 1 'other than JSON objects' spill count array.json --root results --by k
    head -c -2 pages.json >cut.json
    refused 1 'ends before' spill count cut.json --root data.results --by k
    head -c -1 pretty.json >cut.json
    refused 1 'ends before' spill count cut.json --by k
    cp pretty.json pretty.jsonl
    refused 1 'span lines' spill count pretty.jsonl --by k
}

test_numbers_that_are_not_finite_are_read() {
    printf '{"x":NaN}\n{"x":Infinity }\n{"x":-Infinity}\n' >runs.jsonl
    gives NaN/Infinity/-Infinity/ spill -e 'sc.jsonLines("runs.jsonl").map(_("x").toDouble)'
    echo '{"x":NaNo}' >wrong.jsonl
    refused 1 'expected a JSON value' spill count wrong.jsonl
}

test_an_output_named_json_is_one_array() {
    printf 'k,n\nb,"2\n"\na,1\n' >in.csv
    spill sort in.csv -o out.json
    gives '[/{"k":"a","n":"1"},/{"k":"b","n":"2\n"}/]/' cat out.json
    spill -e 'sc.csv("in.csv").filter(_("k") == "c")' -o out.json
    gives '[]/' cat out.json
    spill -e 'sc.range(0, 500000).map(n => (n, 1)).reduceByKey(_ + _)' -o out.json.gz
    same "$(zcat out.json.gz | python3 -c 'import json, sys; print(len(json.load(sys.stdin)))')" 500000
    echo words >in.txt
    refused 2 --format spill sort in.txt -o out.json
}

test_each_input_of_a_join_has_its_own_encoding() {
    printf 'town,n\nK\xf6ping,1\n' >old.csv
    printf 'town,land\nK\xc3\xb6ping,SE\n' >new.csv
    gives town,n,land/Köping,1,SE/ spill join old.csv new.csv --by town --encoding latin1=utf-8
    printf 'a,b\n1,2\n' | iconv -t UTF-16LE >wide.csv
    refused 1 --encoding spill count wide.csv
}

# read_back FILE READER: the file's values must be those of want.jsonl. Between tabs, a quoted line
# end may look like two stray quotes. The reader must then ask, and never give other values.
read_back() {
    local rest='.map(r => R(r("a"), r("b")))' class='case class R(a: String, b: String)'
    if ! spill -e "$class; sc.$2(\"$1\")$rest" -o got.jsonl 2>message; then
        has "$1" .tsv
        has "$(cat message)" --quotes
        spill -e "$class; sc.csv(\"$1\", quotes = \"always\")$rest" -o got.jsonl
    fi
    cmp got.jsonl want.jsonl || fail "$1 differs with the seed $seed"
}

test_what_is_written_reads_back_the_same() {
    local seed codecs=("" .gz .zst .lz4 .bz2 .xz)
    for seed in $(seq 0 11); do
        python3 - "$seed" >want.jsonl <<'PYTHON'
import json, random, sys
random.seed(int(sys.argv[1]))
parts = ['"', '""', ",", ";", "|", "\t", "\n", "\r", "\r\n", " ", "\\", "#", "a", "b", "007", "é",
         "\ufeff", "\x01", "sep=;", "x\n2\ty\n3\tz", "null", "{"]
for _ in range(random.choice([1, 3, 200])):
    row = {key: "".join(random.choices(parts, k=random.randrange(4))) for key in "ab"}
    sys.stdout.buffer.write(json.dumps(row, ensure_ascii=False, separators=(",", ":")).encode() + b"\n")
PYTHON
        for pair in csv:csv tsv:csv jsonl:jsonLines json:json; do
            local name=${pair%:*}${codecs[seed % 6]}
            spill -e 'case class R(a: String, b: String)
                sc.jsonLines("want.jsonl").map(r => R(r("a"), r("b")))' -o "records.$name"
            read_back "records.$name" "${pair#*:}"
            spill -e "sc.csv(\"records.csv${codecs[seed % 6]}\")" -o "rows.$name"
            read_back "rows.$name" "${pair#*:}"
        done
    done
}

run_tests
