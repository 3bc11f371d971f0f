#!/usr/bin/env bash
# Tables as people save them: what is read without being told, and what is refused and why.
# shellcheck source=tests/support/support.sh
source "$(dirname "$0")/../support/support.sh"
# shellcheck source=tests/cli/tables.sh
source "$(dirname "$0")/tables.sh"

test_files_as_people_save_them_give_the_clean_result() {
    local file
    printf 'id,name,amount\n1,Zoë,1.5\n2,Al,2\n3,Al,4\n' >clean
    tr , ';' <clean >semicolons.csv
    tr , '\t' <clean >tabs.csv
    tr , '|' <clean >bars.csv
    { printf '\xef\xbb\xbf' && cat clean; } >mark.csv
    iconv -f utf-8 -t utf-16 clean >utf16.csv
    tr '\n' '\r' <clean >cr.csv
    sed 's/$/\r/' clean >crlf.csv
    sed 's/^/\n  \n/; $a,,' clean >blank.csv
    sed '1s/.*/ ID , Name,AMOUNT /' clean >case.csv
    sed 's/,/, /g' clean >spaced.csv
    sed 's/[^,]*/"&"/g; s/,/;/g' clean >quoted.csv
    { echo 'Sales report' && cat clean; } >title.csv
    { printf 'Sales, 2024\n\n' && cat semicolons.csv; } >comma-title.csv
    { printf 'Sales,,\n,,\n' && cat clean; } >padded-title.csv
    { echo 'sep=;' && cat semicolons.csv; } >declared.csv
    for file in *.csv; do
        same "$file $(spill count "$file" --by name --sum amount 2>err | sort | xargs)" \
            "$file Al 2 6 Zoë 1 1.5"
    done
    gives "Al>30/Zoë>15/" sorted spill -e 'sc.csv("*.csv").map(_("name")).countByValue()' 2>err
    has "$(cat err)" "this row, and any other with nothing but separators"
    iconv -f utf-8 -t latin1 clean >latin
    gives 'Al>2/Zoë>1/' sorted spill count latin --format csv --by name --encoding latin1
}

test_what_is_ambiguous_says_what_settles_it() {
    printf 'name;amount\na;1\nb;1,5\n' >d.csv
    refused 1 'decimal comma' spill count d.csv --by name --sum amount
    refused 1 '(d.csv, line 3)' spill count d.csv --by name --sum amount
    refused 1 'decimal comma' spill -e 'sc.csv("d.csv").map(_("amount").toDouble).sum()'
    printf 'Our people\nname,city\nal,rome\n' >t.csv
    refused 1 't.csv, line 1: cannot tell whether this line is the header or a title' spill count t.csv
    gives 'rome>1/' spill count t.csv --by city --skip 1
    gives '2/' spill -e 'sc.csv("t.csv", sep = ";", skip = 0).count()'
    printf 'name,age\nbob,2,x\nann,3,y\ncy,4,z\n' >short.csv
    refused 1 'short.csv, line 2: the row has 3 fields' spill count short.csv --by 1
}

test_the_separator_comes_from_the_header() {
    printf 'tags\na;b;c\nd;e;f\n' >one.csv
    gives 'a;b;c>1/d;e;f>1/' sorted spill count one.csv --by tags
    printf 'id,path\n1,a|b|c|d\n2,e|f|g|h\n' >two.csv
    gives 'a|b|c|d>1/e|f|g|h>1/' sorted spill count two.csv --by path
}

test_a_stray_quote_swallows_no_row() {
    printf 'id\tname\n1\t"Weird\n2\t5" disk\n3\t"a ""b"""\n4\t"Al" Y\n8\t"one\ntwo"\n' >s.tsv
    gives '"Weird/5" disk/a "b"/"Al" Y/one/two/' spill -e 'sc.csv("s.tsv").map(_("name"))' 2>err
    has "$(cat err)" 's.tsv, line 2: the quote that starts a field here is text'
    printf 'id\tname\n1\t"x\n2\t12"\n' >two.tsv
    refused 1 'two.tsv, line 2: a quote may be' spill count two.tsv
    gives '1>1/2>1/' sorted spill count two.tsv --by id --quotes never
    gives '1>1/' spill count two.tsv --by id --quotes always
    printf 'id,name\n1,5" disk\n2,b\n' >s.csv
    gives '5" disk/b/' spill -e 'sc.csv("s.csv").map(_("name"))'
}

test_an_unclosed_quote_names_the_line_where_it_opened() {
    printf 'a,b\n"x\ny",1\n2,"open\n3,4\n' >end.csv
    refused 1 'end.csv, line 4: a quote opens here' spill count end.csv
    printf '5,"later"\n' | cat end.csv - >later.csv
    refused 1 'later.csv, line 4: a quoted field opens here' spill count later.csv
    seq 900000 | cat end.csv - >far.csv
    refused 1 'far.csv, line 4: a quote opens here' spill count far.csv --memory 64M
}

test_long_rows_are_neither_dropped_nor_passed_in_silence() {
    { printf 'a,b\n1,"' && seq 600000 && printf '"\n2,x\n'; } >long.csv
    gives '1>1/2>1/' sorted spill count long.csv --by a --memory 256M
    same "$(spill sort long.csv --by a --memory 256M | cksum)" "$(cksum <long.csv)"
    { printf '{"a":"' && seq 600000 | tr '\n' ' ' && printf '"}\n'; } >long.jsonl
    gives '4088895/' spill -e 'sc.jsonLines("long.jsonl").map(_("a").length)' --memory 256M
    printf 'a,b\n1,2\n3,4,5\n' >wide.csv
    refused 1 'wide.csv, line 3: the row has 3 fields, and the header 2' spill count wide.csv
    printf 'b,a\n0,9\n' >other.csv
    spill -e 'sc.csv("other.csv") ++ sc.csv("wide.csv", ragged = true)' -o wide.tsv
    gives 'b>a/0>9/2>1/4>3>5/' cat wide.tsv
    spill -e 'sc.csv("other.csv") ++ sc.csv("wide.csv", header = false)' -o wide.jsonl
    gives '{"b":"3","a":"4","3":"5"}/' tail -1 wide.jsonl
}

test_a_missing_field_names_the_file_and_line() {
    printf 'a,b\n1,2\n3\n' >short.csv
    refused 1 '(short.csv, line 3)' spill count short.csv --by 2 --no-header
    refused 1 '(short.csv, line 3)' spill -e 'sc.csv("short.csv", ragged = true).map(_("b")).count()'
    printf '{"a":1}\n\n{"a":null}\n{"a":}\n' >bad.jsonl
    refused 1 '(bad.jsonl, line 3)' spill -e 'sc.jsonLines("bad.jsonl").map(_("a")).count()'
    refused 1 'bad.jsonl, line 4: expected a JSON value' spill count bad.jsonl
}

test_a_truncated_file_gives_no_output() {
    { echo n && seq 200000; } | gzip >cut.csv.gz
    truncate -s 100000 cut.csv.gz
    refused 1 cut.csv.gz spill sort cut.csv.gz -o out.csv
    printf '[{"a":1},' >cut.json
    refused 1 'the file ends' spill sort cut.json --format json -o out.csv.jsonl
    same "$(find . -name 'out*')" ""
}

run_tests
