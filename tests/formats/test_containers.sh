#!/bin/bash
# A file is what it is: folders, globs, archives, Hadoop's codecs, binary formats and encodings.
# shellcheck source=tests/support/support.sh
. "$(dirname "$0")/../support/support.sh"
# shellcheck source=tests/cli/tables.sh
. "$project/tests/cli/tables.sh"

lines_of() { spill -e 'sc.textFile(args(0))' -- "$1"; }

make_tree() {
    mkdir -p logs/a/b logs/_hidden
    echo 0 >logs/0.txt
    echo 1 >logs/a/1.txt
    echo 2 | gzip >logs/a/b/2.txt.gz
    echo 3 >logs/a/b/å.txt
    echo no >logs/_hidden/4.txt
}

test_file_urls_name_local_files() {
    make_tree
    gives 0/1/ lines_of "file://$PWD/logs/0.txt,file:$PWD/logs/a/*.txt"
    gives 0/ spill -e 'sc.textFile(sc.wholeTextFiles("logs").keys.first())'
    spill sort logs/0.txt -o "file://$PWD/out.txt"
    gives 0/ cat out.txt
}

test_folders_are_read_to_any_depth_and_once() {
    make_tree
    ln -s .. logs/a/b/up
    gives 0/1/2/3/ lines_of logs
    gives 0/1/2/3/ lines_of 'logs/**'
    gives 0/1/2/3/ lines_of 'logs/**/*.txt*'
    gives 0/1/3/ lines_of '**/*.txt'
    rm logs/a/b/up
    gives 0/1/2/3/ lines_of 'logs/**/*'
}

test_an_archive_is_a_folder_of_its_members() {
    make_tree
    python3 -m zipfile -c all.zip logs
    tar cf all.tar ./logs
    tar czf all.tgz logs
    zstd -q all.tar
    for archive in all.zip all.tar all.tgz all.tar.zst; do
        gives 0/1/2/3/ lines_of $archive
        gives 3/ lines_of $archive/logs/a/b/å.txt
        gives 0/1/3/ lines_of "$archive/**/*.txt"
        refused 1 "$archive/absent" lines_of $archive/absent
    done
    gives 1/1/ lines_of 'all.{zip,tar}/logs/a/*.txt'
}

test_members_are_tables_and_errors_name_them() {
    printf 'k,n\na,1\n' >1.csv
    printf 'k,n\na,2\n' >2.csv
    ln 2.csv 3.csv
    tar cf good.tar ./?.csv
    gives 'a>3>5/' spill count good.tar --by k --sum n
    printf 'k,n\na,x\n' >1.csv
    python3 -m zipfile -c bad.zip 1.csv
    refused 1 'bad.zip/1.csv, line 2' spill count bad.zip --by k --sum n
    ln -s 1.csv link.csv
    tar cf link.tar link.csv
    refused 1 'link.tar/link.csv: it is a link' lines_of link.tar
}

test_a_plain_tar_is_read_in_place() {
    local long format name
    long=$(printf 'name%.0s' {1..50})
    seq 300000 >"$long"
    : >empty
    truncate -s 1M hole holes
    { echo && seq 3; } >>holes
    truncate -s 2M holes
    echo old >twice
    for format in gnu pax; do
        tar -c --format $format --sparse -f $format.tar holes "$long" empty hole twice
        echo new >twice
        tar -r --format $format -f $format.tar twice
        echo old >twice
        gives new/ lines_of $format.tar/twice
        gives '' lines_of $format.tar/empty
        lines_of "$format.tar/$long" | cmp - "$long"
        for name in hole holes; do
            lines_of $format.tar/$name | cmp - <(lines_of $name)
        done
    done
    tar cf plain.tar "$long"
    (ulimit -f 100 && gives 300000/ spill -e 'sc.textFile("plain.tar").count()')
}

test_a_damaged_archive_is_refused() {
    seq 100000 >numbers
    tar czf whole.tgz numbers
    head -c -5 whole.tgz >cut.tgz
    refused 1 'cut short' spill count cut.tgz
    tar cf cut.tar numbers
    truncate -s 300000 cut.tar
    refused 1 'cannot unpack cut.tar/numbers' spill count cut.tar
    python3 -c 'import zipfile; zipfile.ZipFile("stored.zip", "w").write("numbers")'
    sed 's/^77777$/88888/' stored.zip >changed.zip
    refused 1 changed.zip/numbers spill count changed.zip
    cp numbers text.zip
    refused 1 'text.zip, which is named as a zip' spill count text.zip
}

test_a_resumed_job_sees_a_changed_archive() {
    for word in old new; do
        echo $word >word
        tar cf words.tar word
        gives "$word>1/" spill count words.tar --resume progress
    done
}

# Each stored form is written out by hand: one block of two chunks that hold only literals, and then
# an empty block.
test_hadoop_codecs_are_read() {
    printf '\0\0\0\4\0\0\0\4\2\4a\n\0\0\0\4\2\4b\n\0\0\0\0' >part.snappy
    printf '\0\0\0\4\0\0\0\3\040a\n\0\0\0\3\040b\n\0\0\0\0' >part.lz4
    python3 -c 'import sys, zlib; sys.stdout.buffer.write(zlib.compress(b"a\nb\n"))' >part.deflate
    for codec in snappy lz4 deflate; do
        cat part.$codec part.$codec >twice.$codec
        gives a/b/a/b/ lines_of twice.$codec
        head -c 12 part.$codec | head -c -1 >cut.$codec
        refused 1 'cut short' spill count cut.$codec
    done
}

test_binary_formats_are_refused_by_name() {
    printf 'PAR1\025\0\025\052\n\1\2\n\0\010\0\0\0PAR1' >part-0.bin
    gzip -k part-0.bin
    refused 1 Parquet spill count part-0.bin
    refused 1 Parquet spill -e 'sc.csv("part-0.bin.gz").count()'
    printf 'SQLite format 3\0' | refused 1 SQLite spill count -
    python3 -m zipfile -c book.xlsx part-0.bin
    refused 1 'Excel xlsx' spill count book.xlsx
    printf 'ORCHARD\nPAR1\n' >words
    gives ORCHARD/PAR1/ lines_of words
    for extension in gz zst lz4 snappy deflate br; do
        cp words words.$extension
        refused 1 "words.$extension promises" spill count words.$extension
    done
}

test_an_output_that_cannot_be_what_its_name_says_is_refused() {
    printf 'k\n1\n' >in.csv
    for name in out.orc out.xlsx out.zip out.tar.gz out.csv.br; do
        refused 2 'does not write' spill sort in.csv -o $name
        exits 1 test -e $name
    done
}

test_no_encoding_is_guessed() {
    printf 'town,n\nK\xf6ping,1\n' >old.csv
    printf 'town,land\nK\xc3\xb6ping,SE\n' >new.csv
    for verb in join subtract intersect; do
        exits 1 spill $verb old.csv new.csv --by town -o out.csv 2>message
        has "$(cat message)" '--encoding (in a script, encoding=) (old.csv, line 2)'
    done
    for method in join cogroup; do
        refused 1 --encoding spill -e "def towns(path: String) = sc.csv(path).keyBy(_(\"town\"))
            towns(\"old.csv\").$method(towns(\"new.csv\")).count()"
    done
    refused 1 --encoding spill sort old.csv -o out.jsonl
    refused 1 --encoding spill -e 'sc.csv("old.csv").map(_("town"))' -o out.jsonl
    gives 'Köping>2/' spill count old.csv new.csv --skip 0 --by town --encoding latin1=utf-8
    refused 2 'one for each input' spill count old.csv --encoding latin1=utf-8
}

run_tests
