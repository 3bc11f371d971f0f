#!/bin/bash
# --rejects and --max-rejects, in verbs and scripts.
# shellcheck source=tests/support/support.sh
. "$(dirname "$0")/../support/support.sh"
# shellcheck source=tests/cli/tables.sh
. "$project/tests/cli/tables.sh"

lenient() { spill --rejects bad.csv --max-rejects 100% "$@" 2>said; }

# listed [FIELD...]: those fields of bad.csv, by default the line and the text.
listed() {
    python3 - "$@" <<'PYTHON'
import csv, sys
for row in csv.DictReader(open("bad.csv", newline="")):
    print(*(row[name] for name in sys.argv[1:] or ["line", "text"]), sep=":")
PYTHON
}

repeat() { seq "$1" | sed "s/.*/$2/"; }
make_orders() { printf 'k,n\na,1\nb,"2\na,x\nb\na,3,4\nk,n\nb,5\n' >a.csv; }

test_a_verb_lists_each_kind_of_bad_row() {
    make_orders
    gives 'a>1>1/b>1>5/' sorted lenient count a.csv --by k --sum n
    gives '3:b,"2/4:a,x/5:b/6:a,3,4/7:k,n/' listed
    has "$(listed file reason)" 'a.csv:"x" in the column n is not a number'
    same "$(cat said)" 'spill: 7 rows read, 5 rejected; see bad.csv'
    gives 'a>1>1/b>1>5/' sorted lenient count - --format csv --by k --sum n < <(cat a.csv)
    gives '3/4/5/6/7/' listed line
}

test_a_clean_file_leaves_only_the_header() {
    echo old >bad.csv
    gives 'a/' lenient sort - <<<a
    gives 'file,line,reason,text/' cat bad.csv
    same "$(cat said)" 'spill: 1 row read, 0 rejected'
}

test_each_row_is_listed_once_whatever_the_actions() {
    printf '1\r\nx\r\n0\r\n\r\n4' >a.txt
    gives '3>15>2/' lenient -e 'val all = sc.textFile("a.txt").cache(); all.count()
        val numbers = all.map(_.toLong).cache()
        (numbers.count(), numbers.map(12 / _).reduce(_ + _),
            sc.textFile("a.txt").filter(_.contains("")).filter(8 / _.toLong > 0).count())'
    gives '2:x/3:0/4:/' listed
    has "$(cat said)" '5 rows read, 3 rejected'
}

test_what_a_flat_map_contributes() {
    printf '1 2\n3 x y 4\n5\n' >a.txt
    gives '1/2/5/' lenient -e 'sc.textFile("a.txt").flatMap(_.split(" ").map(_.toInt))'
    gives '2:3 x y 4/' listed
    gives '1/2/3/4/5/' lenient -e 'sc.textFile("a.txt").flatMap(_.split(" ")).map(_.toInt)'
    gives '2:3 x y 4/' listed
}

test_a_take_lists_what_comes_before_its_last_row() {
    { seq 300000 && echo x && seq 300000 && echo y && seq 900000; } >a.txt
    gives '300005/' lenient -e 'sc.textFile("a.txt").map(_.toInt).take(300005).size'
    gives '300001:x/' listed
    printf 'x\n1\n2\n' >b.txt
    gives '1/' spill -e 'sc.textFile("b.txt").map(_.toInt).first()' --rejects bad.csv 2>said
}

test_inputs_come_in_the_order_in_which_they_are_named() {
    printf 'k,n\na,1\nb\n' >z.csv
    printf 'k,m\nc\na,2\n' | gzip >y.csv.gz
    gives 'k,n,m/a,1,2/' lenient join z.csv y.csv.gz --by k
    gives 'z.csv:3/y.csv.gz:2/' listed file line
    printf 'a 1\nb\nc 2\n' >a.txt
    gives 'c 2/' lenient subtract a.txt <(echo 'x 1') --by 2 --keep-order
    gives '2:b/' listed
}

test_objects_that_span_lines_keep_their_lines() {
    printf '[\n{\n"n": 1\n},\n{\n"n": tru\n},\n{\n"n": "x"\n},\n{"n": 2}]\n' >a.json
    gives '1/2/' lenient -e 'sc.json("a.json").map(_("n").toInt)'
    gives '5/8/' listed line
    printf '{"n":1}\n{"n":2,"s":"a\n{"n":3}\n{"n":' >a.jsonl
    gives '{"n":1}/{"n":3}/' lenient sort a.jsonl --by n
    gives '2/4/' listed line
}

test_a_stray_quote_is_one_reject_with_any_budget() {
    { echo k,n && echo 'a,"1' && repeat 1000000 a,1 && echo 'b,"2' && echo b,3; } >a.csv
    gives 'a>1000000/b>1/' sorted lenient count a.csv --by k --memory 32M
    gives '2/1000003/' listed line
    mv bad.csv small.csv
    lenient count a.csv --by k --memory 1G --threads 1 >/dev/null
    cmp bad.csv small.csv || fail "the budget shows"
}

test_too_many_fail_the_job_and_are_listed() {
    { echo k,n && repeat 18 a,1 && echo b && echo c; } >a.csv
    gives 'a>18/' spill count a.csv --by k --rejects bad.csv 2>said
    echo d >>a.csv
    for limit in '' --max-rejects=2 --max-rejects=14.2%; do
        rm bad.csv
        exits 1 spill sort a.csv -o out.csv --rejects bad.csv $limit 2>said
        has "$(cat said)" 'too many rows are bad: 3 of 21'
        [ ! -e out.csv ] || fail "there is a result"
        gives 'b/c/d/' listed text
    done
    same "$(spill count a.csv --by k --rejects bad.csv 2>said || true)" ''
    exits 1 spill -e 'sc.csv("a.csv").saveAsTextFile("parts")' --rejects bad.csv 2>said
    [ ! -e parts ] || fail "there is a folder"
}

test_formulas_are_guarded() {
    printf '%s\n' '=1+1' '@a' "'b" ' +1' 'a="b"' >a.txt
    lenient -e 'sc.textFile("a.txt").map(_.toInt).count()' >/dev/null
    gives "'=1+1/'@a/''b/' +1/a=\"b\"/" listed text
}

test_a_checkpoint_brings_its_rejects_and_needs_the_option() {
    printf '1\nx\n1\n' >a.txt
    local job='val it = sc.textFile("a.txt").map(_.toInt).distinct(); it.checkpoint(); it.count()'
    gives '1/' lenient -e "$job"
    rm bad.csv
    gives '1/' lenient -e "$job"
    has "$(cat said)" reusing
    gives '2:x/' listed
    exits 1 spill -e "$job" --rejects bad.csv 2>said
    has "$(cat said)" 'too many rows'
    exits 1 spill -e "$job" 2>said
    has "$(cat said)" 'a.txt, line 2'
}

test_a_killed_job_resumes_to_the_same_file() {
    seq 3000000 | sed '0~1000s/$/x/' >a.txt
    local job='sc.textFile("a.txt").map(_.toInt % 1000).distinct().count() + sc.textFile("-").count()'
    lenient -e "$job" </dev/null >/dev/null
    mv bad.csv whole.csv
    mkfifo input
    spill -e "$job" --rejects bad.csv --resume progress 0<>input &
    # The job waits for its input once it has stored the first count.
    until compgen -G 'progress/*result*/*.segment' >/dev/null || ! kill -0 $!; do sleep 0.05; done
    kill -9 $!
    wait $! 2>/dev/null || true
    [ ! -e bad.csv ] || fail "a killed job listed its rejects"
    gives '999/' lenient -e "$job" --resume progress </dev/null
    has "$(cat said)" 'reusing'
    cmp bad.csv whole.csv || fail "the files differ"
}

test_an_error_says_whether_rejects_would_get_past_it() {
    make_orders
    printf 'k,n\na,x\n' >b.csv
    local hint='--rejects FILE sets such rows aside'
    refused 1 "$hint" spill count a.csv --by k
    refused 1 "$hint" spill count b.csv --by k --sum n
    refused 1 "$hint" spill -e 'sc.csv("b.csv").map(_("n").toInt)'
    local late
    for late in 'distinct().map(_.toInt)' 'map((_, 1)).join(sc.parallelize(Seq(("x", 1)))).map(_._1.toInt)'; do
        exits 1 spill -e "sc.csv(\"b.csv\").map(_(\"n\")).$late" 2>said
        lacks "$(cat said)" --rejects
        exits 1 lenient -e "sc.csv(\"b.csv\").map(_(\"n\")).$late"
    done
    [ ! -e bad.csv ] || fail "a failed job listed its rejects"
}

test_limits_and_doubts_are_no_rejects() {
    { printf 'k,n\na,1\nb,"' && repeat 2000000 a && echo '"'; } >long.csv
    exits 1 lenient count long.csv --by k --memory 32M
    has "$(cat said)" 'the limit of'
    printf 'k\tn\na\t"1\nb\t2"\n' >doubt.tsv
    exits 1 lenient count doubt.tsv --by k
    has "$(cat said)" --quotes
    python3 -c 'print("{\"a\":" + "[" * 2000 + "]" * 2000 + "}")' >deep.jsonl
    exits 1 lenient count deep.jsonl
    has "$(cat said)" 'the limit of 1,024'
    seq 100000 | gzip >cut.txt.gz && truncate -s 50000 cut.txt.gz
    exits 1 lenient -e 'sc.textFile("cut.txt.gz").map(_.toInt).count()'
    [ ! -e bad.csv ] || fail "a failed job listed its rejects"
}

test_wrong_uses_are_refused() {
    make_orders
    refused 2 'is an input' spill count a.csv --rejects ./a.csv
    refused 2 'cannot both go to' spill count a.csv --rejects b.csv -o b.csv
    refused 2 'needs --rejects' spill count a.csv --max-rejects 1
    refused 2 'a count, such as' spill count a.csv --rejects b.csv --max-rejects 0.5
    refused 2 'needs a command or a script' spill --rejects b.csv
    refused 2 '--on does not work with --rejects' spill -e 1 --on local --rejects b.csv
    refused 1 'no/b.csv' spill count a.csv --rejects no/b.csv
    exits 2 spill -e 'nonsense(' --rejects b.csv 2>said
    [ ! -e b.csv ] || fail "a wrong script listed its rejects"
    exits 1 spill -e 1 --rejects /dev/full >/dev/null 2>said
}

run_tests
