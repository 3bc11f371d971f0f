#!/usr/bin/env bash
# What every verb can write: each format, chosen columns and aligned tables. Also Parquet as input.
# shellcheck source=tests/support/support.sh
source "$(dirname "$0")/../support/support.sh"
# shellcheck source=tests/cli/tables.sh
source "$(dirname "$0")/tables.sh"

typed() {
    printf '%s\n' id,day,price,ratio,note '10,2024-02-01,9.50,NaN,"a,b"' '9,2023-12-31,10.25,-1.5,""' \
        '-3,2024-01-15,,1.0E10,' '10,,0.05,-Infinity,x' >t.csv
    spill convert t.csv -o t.parquet --types 'id:int,day:date,price:decimal(6,2),ratio:double'
}

test_every_format_holds_what_its_name_says() {
    printf '%s\n' 'a;b' '2;"x;y"' '1;z' >in.csv
    gives 'a;b/1;z/2;"x;y"/' spill sort in.csv
    gives 'a,b/1,z/2,x;y/' spill sort in.csv --to csv
    gives 'a>b/1>z/2>x;y/' spill sort in.csv --to tsv
    gives 'a|b/1|z/2|x;y/' spill sort in.csv --out-sep '|'
    gives '{"a":"1","b":"z"}/{"a":"2","b":"x;y"}/' spill sort in.csv --to jsonl
    gives '[/{"a":"2","b":"x;y"}/]/' spill head -n 1 in.csv --to json
    gives 'a,b/2,x;y/1,z/' spill -e 'sc.csv("in.csv")' --to csv
    spill sort in.csv --to parquet >piped
    gives 'a,b/1,z/2,x;y/' spill convert - --format parquet <piped
    for name in x.xlsx x.zip x.orc x.avro x.parquet.gz; do
        refused 2 "promises the format" spill convert in.csv -o $name
    done
    refused 2 "promises csv" spill convert in.csv --to jsonl -o x.csv
    refused 2 "not for jsonl" spill convert in.csv --out-sep ';' -o x.jsonl
    refused 2 "does not take --by" spill convert in.csv --by a
}

test_json_gets_its_columns_from_all_the_rows() {
    { seq 3000 | sed 's/.*/{"n":&}/' && echo '{"late":{"x":[1]},"n":null}'; } >in.jsonl
    same "$(spill convert in.jsonl --to csv | sed -n '1,2p;$p' | tr '\n' /)" 'n,late/1,/,"{""x"":[1]}"/'
    same "$(spill distinct - --format jsonl --keep-order --to tsv <in.jsonl | sed -n 1p)" $'n\tlate'
}

test_verbs_keep_the_types_of_parquet() {
    typed
    local rows
    rows=$(spill convert t.parquet --to jsonl | sort)
    has "$rows" '{"id":9,"day":"2023-12-31","price":10.25,"ratio":-1.5,"note":""}'
    for verb in sort distinct convert head "intersect t.parquet"; do
        # shellcheck disable=SC2086 # A verb may come with its first file.
        spill $verb t.parquet -o out.parquet
        same "$(spill convert out.parquet --to jsonl | sort)" "$rows"
    done
    spill subtract t.parquet t.parquet -o none.parquet
    gives 'id,day,price,ratio,note/' spill convert none.parquet

    printf '%s\n' id,note 9,nine 11,eleven >names.csv
    spill join t.parquet names.csv --by id --right -o joined.parquet
    gives '{"id":9,"price":10.25,"note":"","note_right":"nine"}/{"id":11,"price":null,"note":null,"note_right":"eleven"}/' \
        spill sort joined.parquet --by id --to jsonl --columns id,price,note,note_right
    spill count t.parquet --by id --sum price --max price --mean id -o counts.parquet
    gives '{"id":10,"count":2,"price_sum":9.55,"price_max":9.50,"id_mean":10.0}/' \
        spill head -n 1 <(spill sort counts.parquet --by id:r --to parquet) --format parquet --to jsonl
}

# The files are large enough for direct I/O, which takes whole sectors.
test_workers_write_one_parquet_file_side_by_side() {
    { echo n && seq -f 'row-%.0f' 2000000; } >in.csv
    spill convert in.csv -o ordered.parquet --threads 6 --memory 128M --compression none
    spill convert ordered.parquet --to csv | cmp - in.csv
    spill distinct in.csv -o shuffled.parquet --threads 6 --memory 128M
    spill sort shuffled.parquet --to csv | cmp - <(spill sort in.csv)
}

test_a_row_of_nulls_stays_null() {
    echo '{"a":null,"b":null} {"a":"x","b":"y"}' >in.json
    spill convert in.json -o in.parquet
    spill sort in.parquet -o out.parquet
    gives '{"a":null,"b":null}/{"a":"x","b":"y"}/' spill convert out.parquet --to jsonl
    gives 'a,b/"",/x,y/' spill sort in.parquet
}

test_a_typed_column_sorts_by_its_type() {
    typed
    gives 'id/-3/9/10/10/' spill sort t.parquet --by id --columns id
    gives 'id,price/9,10.25/10,9.50/10,0.05/-3,/' spill sort t.parquet --by price:r --columns id,price
    gives 'ratio/-Infinity/-1.5/1.0E10/NaN/' spill sort t.parquet --by ratio --columns 4
    gives 'id,day/10,/9,2023-12-31/-3,2024-01-15/10,2024-02-01/' spill sort t.parquet --by day --columns id,day
    printf '{"u":{"n":%s}}\n' 10 9 >nested.jsonl
    spill convert nested.jsonl -o nested.parquet
    gives '{"u":{"n":9}}/{"u":{"n":10}}/' spill sort nested.parquet --by u.n --to jsonl
}

test_a_verb_reads_only_the_columns_that_it_needs() {
    typed
    has "$(spill count t.parquet --by day --explain)" 'day'
    lacks "$(spill count t.parquet --by day --explain)" 'price'
}

test_columns_are_chosen_by_name_or_number() {
    printf '%s\n' 'id,"a,b",c' '1,"x",y' >in.csv
    gives 'c,"a,b"/y,"x"/' spill distinct in.csv --columns 'C,a\,b'
    gives 'c,id/' spill subtract in.csv in.csv --columns 3,1
    gives 'count/1/' spill count in.csv --by c --columns count
    refused 2 '"d"' spill head in.csv --columns d
    refused 2 'named twice' spill head in.csv --columns c,3
    gives 'c>a/' spill head - --columns 3,1 <<<'a b  c'
    gives '{"u.n":1}/' spill head - --format jsonl --columns u.n <<<'{"u":{"n":1},"v":2}'
}

test_a_table_is_aligned_and_lets_no_control_through() {
    printf 'name,n\n日本語,5\n"a\033[2Jb\nc\xff\xe2\x80\xae",120\n%050d,\n' 0 >in.csv
    same "$(spill head in.csv --to table)" 'name                                        n
----------------------------------------  ---
日本語                                      5
a\u001B[2Jb\nc\xFF\u202E                  120
000000000000000000000000000000000000000…'
    gives 'a\u001Bb/' spill head - --to table <<<$'a\033b'
    needs script
    printf 'a,b\n1,x\n' >plain.csv
    same "$(script -qec 'spill head plain.csv' /dev/null | tr -d '\r' | tr '\n' /)" 'a  b/-  -/1  x/'
}

test_each_verb_has_help_with_examples() {
    local verb
    for verb in $(spill --help | sed -n 's/^  spill \([a-z]*\) *\(FILE\|[A-Z]* [A-Z]\).*/\1/p'); do
        has "$(spill "$verb" --help)" $'Examples:\n  spill '"$verb "
    done
    has "$(spill join --help)" --left
    lacks "$(spill sort --help)" --left
}

files_in() { (cd "$1" && find . -type f | sort); }

test_no_value_leaves_its_folder() {
    printf '%s\n' k,n ../../x,1 ..,2 ,3 'a b=%*,4' __HIVE_DEFAULT_PARTITION__,5 ..,6 >in.csv
    spill convert in.csv --to csv --partition-by K -o text
    gives './_SUCCESS/./k=%5F_HIVE_DEFAULT_PARTITION__/part-00000.csv/./k=..%2F..%2Fx/part-00000.csv/./k=../part-00000.csv/./k=__HIVE_DEFAULT_PARTITION__/part-00000.csv/./k=a b%3D%25%2A/part-00000.csv/' \
        files_in text
    gives 'k,n/..,2/..,6/' cat text/k=../part-00000.csv
    spill convert in.csv --partition-by k -o typed.parquet
    same "$(spill sort text --by n)" "$(cat in.csv)"
    same "$(spill sort typed.parquet --by n --columns k,n)" "$(cat in.csv)"
    refused 1 'File exists' spill convert in.csv --to csv --partition-by k -o text

    printf '%0300d,7\n' 0 >>in.csv
    refused 1 'in.csv, line 8' spill convert in.csv --to csv --partition-by k -o long
    refused 1 'over 255 bytes' spill convert in.csv --to parquet --partition-by k -o long
    same "$(find . -name '*long*')" ''
    refused 2 'need a format' spill convert in.csv --partition-by k -o other
    refused 2 'need a new folder' spill convert in.csv --partition-by k --to csv
    refused 2 'leaves none' spill convert in.csv --partition-by k,n -o other.parquet
    refused 1 'kk' spill convert - --format jsonl --partition-by kk -o other.jsonl <<<'{"k":1}'
}

test_any_result_is_partitioned_by_several_columns() {
    spill -e 'sc.range(0, 4).map(i => (i % 2, "x", i))' --to parquet --partition-by _1,_2 -o typed
    gives '{"_3":1,"_1":1,"_2":"x"}/{"_3":3,"_1":1,"_2":"x"}/' spill convert typed/_1=1/*/* --to jsonl
    gives '4/' spill -e 'sc.parquet("typed").count'
    printf '%s\n' a,b 1,2 1,2 12, >in.csv
    spill count in.csv --by a,b --to jsonl --partition-by a,b -o counts
    gives '{"a":"1","b":"2","count":2}/' cat counts/a=1/b=2/part-00000.jsonl
}

test_many_folders_need_few_files_and_little_memory() {
    { echo n,k,pad && seq 400000 | awk '{ printf "%d,%d,%080d\n", $1, $1 * 7919 % 300, 0 }'; } >in.csv
    for format in csv parquet; do
        # A run that was killed leaves its draft.
        mkdir -p .$format.partial/k=stale && echo x >.$format.partial/k=stale/part-00000.$format
        (ulimit -n 64 && spill convert in.csv --to $format --partition-by k -o $format --memory 32M --threads 3 --resume kept --tmp tmp)
        same "$(find $format -type d | wc -l)" 301
        same "$(spill convert $format/k=7/* --columns n | md5sum)" "$(awk -F, 'NR == 1 || $2 == 7 { print $1 }' in.csv | md5sum)"
        same "$(spill sort $format --by n:n --columns n,k,pad | md5sum)" "$(md5sum <in.csv)"
    done
}

test_a_script_saves_and_shows_as_often_as_it_wants() {
    printf '%s\n' k,n a,1 b,2 >in.csv
    gives 'k  n/-  -/a  1/_1  _2/--  --/a    1/b    2/' spill -e 'val rows = sc.csv("in.csv")
        val pairs = rows.map(r => (r("k"), r("n").toInt))
        rows.save("rows.tsv"); pairs.save("pairs.parquet"); pairs.save("parts", "csv", "_1")
        rows.show(1); pairs.show()'
    gives 'k>n/a>1/b>2/' cat rows.tsv
    gives '{"_1":"a","_2":1}/{"_1":"b","_2":2}/' spill convert pairs.parquet --to jsonl
    gives '_1,_2/b,2/' cat parts/_1=b/part-00000.csv
    refused 1 'promises csv' spill -e 'sc.csv("in.csv").save("x.csv", "json")'
}

test_a_resumed_script_keeps_the_folder_that_it_saved() {
    local script='sc.range(0, 9).map(i => (i % 3, i)).save("parts", "csv", "_1"); sc.textFile("later").count'
    exits 1 spill -e "$script" --resume kept 2>log
    echo x >later
    has "$(spill -e "$script" --resume kept 2>&1)" 'reusing parts'
}

test_what_would_differ_from_spark_is_refused() {
    has "$(exits 2 spill -e 'spark.read.parquet("absent").where("n > 1")' 2>&1)" 'df.rdd.filter'
    has "$(exits 2 spill -e 'spark.read.parquet("absent").select($"n")' 2>&1)" 'no SQL'
    local printing
    for printing in 'println(rows.first)' 'rows.map(r => (r, 1)).collect.mkString' \
        'rows.map(_.toString)' 'rows.saveAsTextFile("parts")'; do
        has "$(exits 2 spill -e "val rows = spark.read.parquet(\"absent\").rdd; $printing" 2>&1)" 'r.mkString("["'
    done
    same "$(spill -e 'Seq((1, "a")).toDF.rdd.distinct.map(_.mkString("[", ",", "]"))')" '[1,a]'
    has "$(exits 2 spill -e 'spark.sql("select 1")' 2>&1)" 'no SQL'
    refused 1 'inferschema is not supported' spill -e 'spark.read.option("inferSchema", true).csv("absent").count'
    refused 1 'mode append' spill -e 'Seq(1).toDF.write.mode("append").csv("out")'
    mkdir -p in/k=1 && echo a >in/k=1/x.csv
    refused 1 'only Parquet' spill -e 'spark.read.csv("in").count'
    gives 'value/1/' spill -e 'Seq(1).toDF' --to csv
    ln -s in link
    spill -e 'Seq(1).toDF.write.mode("overwrite").csv("link")'
    gives 'a/1/' cat in/k=1/x.csv link/part-00000.csv
}

test_a_null_string_is_a_missing_value_in_a_table() {
    local notes='case class Note(id: Int, text: String, day: java.time.LocalDate, tags: List[String])
        val day = java.time.LocalDate.of(2024, 1, 31)
        val notes = sc.parallelize(List(Note(1, null, day, List(null, "a")), Note(2, "null", day, Nil)))'
    local json='{"id":1,"text":null,"day":"2024-01-31","tags":[null,"a"]}
{"id":2,"text":"null","day":"2024-01-31","tags":[]}'
    same "$(spill -e "$notes; notes" --to jsonl)" "$json"
    spill -e "$notes; notes.save(\"notes.jsonl\")"
    same "$(cat notes.jsonl)" "$json"
    spill -e "$notes; notes.map(n => (n.id, n.text)).save(\"notes.dat\", sep = \";\")"
    same "$(xargs <notes.dat)" '1; 2;null'
    same "$(spill -e "$notes; notes.map(n => (n.id, n.text))" --to csv | tail -2 | xargs)" '1, 2,null'
    same "$(spill -e "$notes; notes.map(n => (n.id, n.text))" | xargs)" '1 null 2 null'
}

run_tests
