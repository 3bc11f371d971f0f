#!/usr/bin/env bash
# URLs as input and output, through the command. LIBCURL_FOLDER names a libcurl to use instead of the
# system's.
# shellcheck source=tests/support/support.sh
source "$(dirname "$0")/../../support/support.sh"
# shellcheck source=tests/formats/remote/servers.sh
source "$(dirname "$0")/servers.sh"

# Several pieces, and in order.
numbers=$root/web/numbers
seq 1000000 1400000 >"$numbers"
gzip -1 -k "$numbers"
seq 10000000 12000000 >"$root/large"
touch -d yesterday "$root"/web/*
cp "$numbers" "$root/hdfs"
s3 /numbers -T "$numbers"
odd='a b+c%20d é&?#=.txt'
odd_encoded='a%20b%2Bc%2520d%20%C3%A9%26%3F%23%3D.txt'

with_libcurl() {
    LD_LIBRARY_PATH=${LIBCURL_FOLDER:-${LD_LIBRARY_PATH:-}} "$@"
}

run() {
    with_libcurl spill --tmp tmp --memory 256M --threads 3 "$@"
}

reads() {
    run -e "sc.textFile(\"$1\")" -o read.txt
    cmp read.txt "${2:-$numbers}"
}

lines_of() {
    run -e "sc.textFile(\"$1\")" | xargs
}

fails_to_read() {
    refused 1 "$2" run count "$1"
}

# replaced_while_read REGEX URL COMMAND...: the command runs while a later such request is held.
# The job reads the URL, or $folder if that is set. $after requests pass first, or else one.
replaced_while_read() {
    fault "$1" hold "after=${after:-1}"
    fails_to_read "${folder:-$2}" "$2 was changed while it was in use" &
    until [ -e "$root/held" ]; do
        kill -0 $!
        sleep 0.01
    done
    "${@:3}"
    rm "$root/held"
    wait $!
    fired 1
}

# Says whether a checkpoint of the URL's lines was computed or reused, and gives the first.
checkpointed() {
    local first
    first=$(run -e "val r = sc.textFile(\"$1\").map(_ + \"!\"); r.checkpoint(); r.count(); r.first()" 2>notices)
    echo "$(grep -q reusing notices && echo reused || echo computed) $first"
}

# small_files NAME: 60 files of 100 numbers each, here, in the bucket and in HDFS.
small_files() {
    mkdir "$1"
    seq 6000 | split -d -l 100 - "$1/"
    s3 "/$1/" -T "$1/[00-59]"
    cp -r "$1" "$root/hdfs"
}

# at_once N REGEX COMMAND...: the command has at least N such requests in flight at some moment.
at_once() {
    : >"$root/requests"
    fault "$2" slow times=9999
    "${@:3}"
    fired "$1"
    grep -q "^in flight $1$" "$root/requests" || fail "never $1 in flight: ${*:3}"
}

test_libcurl_is_loaded_only_for_a_url() {
    same "$(LD_DEBUG=files run count "$numbers" --top 1 2>&1 | count_matches 'calling init.*libcurl')" 0
    same "$(LD_DEBUG=files run count "$http/numbers" --top 1 2>&1 |
        count_matches "calling init: ${LIBCURL_FOLDER:-.*}/libcurl")" 1
}

test_s3_gives_every_reader_its_data() {
    reads s3://bucket/numbers
    s3 /numbers.gz -T "$numbers.gz"
    reads s3a://bucket/numbers.gz
    printf 'a,b\n1,"x\ny"\n' >t.csv
    echo '{"a": 2}' >t.jsonl
    echo '[{"a": 3}]' >t.json
    touch empty
    s3 /readers/ -T '{t.csv,t.jsonl,t.json,empty}'
    local at=s3://bucket/readers
    same "$(run -e "(sc.csv(\"$at/t.csv\") ++ sc.jsonLines(\"$at/t.jsonl\") ++ sc.json(\"$at/t.json\"))
        .map(_(\"a\"))" | xargs)" '1 2 3'
    same "$(run -e "sc.wholeTextFiles(\"$at/{empty,t.jsonl}\").mapValues(_.length)" | xargs)" \
        "$at/empty 0 $at/t.jsonl 9"
    same "$(lines_of $at/empty)" ''
}

test_a_verb_knows_a_format_by_a_url() {
    printf 'a,b\n1,2\n1,3\n' >"$root/web/t.csv"
    s3 /formats/t.csv -T "$root/web/t.csv"
    for url in s3://bucket/formats "$http/t.csv?signature=x"; do
        same "$(run count "$url" --by a | xargs)" '1 2'
    done
    refused 2 "$http/numbers and $http/t.csv are" run count "$http"/{numbers,t.csv}?signature=x
}

test_s3_prefixes_globs_and_lists_follow_the_rules_for_files() {
    for key in x/1 x/2 x/_hidden x1 y/1 y/z/3; do
        echo "$key" >text
        s3 "/tree/$key" -T text
    done
    s3 /tree/x/ -X PUT -d ''
    local at=s3://bucket/tree
    same "$(lines_of $at/x)" 'x/1 x/2'
    same "$(lines_of $at/x/)" 'x/1 x/2'
    same "$(lines_of "$at/*/1")" 'x/1 y/1'
    same "$(lines_of "$at/x*")" 'x/1 x/2 x1'
    same "$(lines_of "$at/{y/z,x}/[23]")" 'x/2 y/z/3'
    same "$(lines_of "$at/x1,text,$at/x/2")" 'x1 y/z/3 x/2'
    same "$(lines_of $at/y)" 'y/1 y/z/3'
    fails_to_read $at/nothing "cannot open $at/nothing: No such file"
    fails_to_read "$at/n*" 'it matches no file'
    fails_to_read s3://no-bucket/x NoSuchBucket
}

test_word_count_and_a_checkpointed_subtract_run_over_pages_of_objects() {
    mkdir many
    awk 'BEGIN { for (i = 1; i <= 2500; i++) { f = "many/" i; print "w" i % 3, i >f; close(f) } }'
    s3 /many/ -Z --parallel-max 4 --no-progress-meter -T 'many/[1-2500]'
    sed 7d < <(cat many/{1..2500}) >seen
    s3 /seen -T seen
    ulimit -n 64
    run -e 'sc.setCheckpointDir("points"); val all = sc.textFile("s3://bucket/many").cache()
        val fresh = all.subtract(sc.textFile("s3://bucket/seen")); fresh.checkpoint()
        fresh.coalesce(1).saveAsTextFile("s3://bucket/fresh")
        all.flatMap(_.split(" ")).map((_, 1)).reduceByKey(_ + _)' -o s3://bucket/counts
    same "$(s3 /fresh/part-00000)" 'w1 7'
    same "$(s3 /counts | sort)" "$(cat many/* | tr ' ' '\n' | sort | uniq -c | awk '{print $2 "\t" $1}')"
}

test_small_objects_are_fetched_many_at_once_and_only_once() {
    export AWS_ENDPOINT_URL=$proxy
    small_files ahead
    seq 6000 >all
    at_once 12 'GET /bucket/ahead/[0-9]' reads s3://bucket/ahead all
    same "$(count_matches 'GET /bucket/ahead/[1-5]' "$root/requests")" 50
    at_once 12 'OPEN.*namenode' reads "$hdfs/ahead" all
    at_once 12 'GET /bucket/ahead/[0-9]' run -e 'sc.wholeTextFiles("s3://bucket/ahead").values' -o whole
    grep . whole | cmp - all
    at_once 12 'GET /bucket/ahead/[0-9]' run --explain -e 'sc.csv("s3://bucket/ahead", header = false)' >plan
    : >"$root/requests"
    same "$(run -e 'sc.textFile("s3://bucket/ahead").take(101).last')" 101
    [ "$(count_matches 'GET /bucket/ahead/[0-9]' "$root/requests")" -lt 30 ] || fail 'take fetched most'
    for kind in 503 cut drop stall; do
        fault 'GET /bucket/ahead/[1-5]' $kind after=3 every=7 times=2
    done
    SPILL_REMOTE_TIMEOUT=1 reads s3://bucket/ahead all
    fired 8
    with_libcurl spill --memory 32M --threads 8 -e 'sc.textFile("s3://bucket/ahead")' | cmp - all
}

test_requests_in_flight_stay_within_the_budget() {
    mkdir parts
    cat "$root/large" "$root/large" | tee all | split -d -C 400K - parts/
    s3 /budget/ -Z --no-progress-meter -T "parts/{$(cd parts && echo * | tr ' ' ,)}"
    for endpoint in "$minio" "$https"; do
        AWS_ENDPOINT_URL=$endpoint AWS_CA_BUNDLE=$certificate with_libcurl /usr/bin/time -f %M -o peak \
            spill --memory 32M --threads 4 --tmp tmp -e 'sc.textFile("s3://bucket/budget")' -o s3://bucket/within
        (($(cat peak) <= 32 * 1024)) || fail "$endpoint: the peak was $(cat peak) KiB"
        s3 /within | cmp - all
    done
}

test_small_objects_read_as_local_files_do() {
    small_files mixed
    gzip <mixed/00 >mixed/20
    xz <mixed/00 >mixed/21
    iconv -t UTF-16 <mixed/00 >mixed/30
    : >mixed/31
    zstd -q <mixed/00 >mixed/40.zst
    gzip <mixed/00 >mixed/40a.zst
    seq 20000 >mixed/50
    s3 /mixed/ -T 'mixed/{20,21,30,31,40.zst,40a.zst,50}'
    local job='val t = sc.textFile(args(0)); t.count()
        Seq(t, sc.textFile(args(0), 1), sc.textFile(args(0), 900), sc.csv(args(0), header = false).map(_(0)))
            .foreach(r => println(r.glom().map(_.mkString(",").hashCode).collect().toList))'
    same "$(run -e "$job" -- s3://bucket/mixed)" "$(run -e "$job" -- mixed)"
    head -c 40 mixed/20 >mixed/22
    s3 /mixed/ -T mixed/22
    fails_to_read s3://bucket/mixed 's3://bucket/mixed/22 is gzip data that is cut short'
}

test_a_small_object_that_is_replaced_is_an_error() {
    local after=0
    small_files swapped
    tr 1 2 <swapped/59 >other
    AWS_ENDPOINT_URL=$proxy folder=s3://bucket/swapped \
        replaced_while_read 'swapped/59' s3://bucket/swapped/59 s3 /swapped/59 -T other
    folder=$hdfs/swapped replaced_while_read 'swapped/59.*OPEN.*namenode' "$hdfs/swapped/59" \
        mv other "$root/hdfs/swapped/59"
}

test_results_go_to_s3_and_hdfs() {
    for at in s3://bucket/results "$hdfs/results"; do
        run sort "$root/large" -o "$at/sorted"
        reads "$at/sorted" "$root/large"
        run -e 'sc.range(0, 3)' -o "$at/sorted"
        same "$(lines_of "$at/sorted")" '0 1 2'
        run -e "val r = sc.range(0, 20, 1, 20); r.saveAsTextFile(\"$at/text/\")
            r.map(n => (n, n.toString)).saveAsObjectFile(\"$at/objects\")"
        same "$(lines_of "$at/text")" "$(seq 0 19 | xargs)"
        same "$(run -e "sc.objectFile[(Long, String)](\"$at/objects\").values" | xargs)" \
            "$(seq 0 19 | xargs)"
        refused 1 'File exists' run -e "sc.range(0, 1).saveAsTextFile(\"$at/text\")"
        refused 1 'Is a directory' run sort "$numbers" -o "$at/text"
        exits 1 run -e 'sc.range(0, 9).map(n => 1 / (n - 5))' -o "$at/sorted" 2>/dev/null
        same "$(lines_of "$at/sorted")" '0 1 2'
    done
    s3 /results/text/_SUCCESS
    same "$(cd "$root/hdfs/results" && echo .[!.]* * text/_*)" '.[!.]* objects sorted text text/_SUCCESS'
    same "$(ls -A tmp)" ''
    refused 2 'starts with s3:// or webhdfs://' run sort "$numbers" -o "$http/x"
}

# paused_after REGEX STATUS ARGUMENT...: starts a job, gives it much on standard input, and waits for
# such a request. Once descriptor 3, which leads to that input, is closed, it must exit with STATUS.
paused_after() {
    : >"$root/requests"
    rm -f pipe && mkfifo pipe
    exits "$2" run "${@:3}" <pipe &
    exec 3>pipe
    cat "$root/large" >&3
    until grep -qE "$1" "$root/requests"; do
        kill -0 $!
        sleep 0.01
    done
}

uploads_left() {
    s3 '?uploads=' | count_matches '<Upload>'
}

test_a_file_is_uploaded_while_the_job_runs_and_appears_at_its_end() {
    export AWS_ENDPOINT_URL=$proxy
    local job='sc.textFile("-").map(_.toLong)' at=s3://bucket/early
    echo old >old
    s3 /early -T old
    paused_after 'PUT .*early.partNumber=1' 1 -e "$job" -o $at 2>errors
    echo oops >&3 && exec 3>&-
    wait $!
    has "$(cat errors)" oops
    same "$(s3 /early) $(uploads_left)" 'old 0'
    paused_after 'PUT .*early.partNumber=1' 0 -e "$job" -o $at
    same "$(s3 /early) $(uploads_left)" 'old 1'
    exec 3>&-
    wait $!
    s3 /early | cmp - "$root/large"
    same "$(uploads_left)" 0
}

test_a_folder_is_uploaded_while_the_job_runs_and_appears_at_its_end() {
    export AWS_ENDPOINT_URL=$proxy
    local job="(sc.textFile(\"$numbers\") ++ sc.textFile(\"-\")).map(_.toLong).saveAsTextFile(args(0))"
    cat "$numbers" "$root/large" >all
    for at in s3://bucket/soon/x "$hdfs/soon/x"; do
        paused_after 'PUT .*soon.*part-00001' 1 -e "$job" -- "$at" 2>errors
        echo oops >&3 && exec 3>&-
        wait $!
        has "$(cat errors)" oops
        paused_after 'PUT .*soon.*part-00001' 0 -e "$job" -- "$at"
        fails_to_read "$at" 'No such file'
        exec 3>&-
        wait $!
        reads "$at" all
    done
    same "$(uploads_left) $(ls -A "$root/hdfs/soon")" '0 x'
}

test_an_upload_that_fails_stops_the_job() {
    fault 'PUT .*partNumber=1' 403
    AWS_ENDPOINT_URL=$proxy refused 1 'cannot write to s3://bucket/endless: the server answered 403' \
        run -e 'sc.range(0, 1000000000000L)' -o s3://bucket/endless
    fired 1
    same "$(uploads_left)" 0
}

test_small_files_are_uploaded_many_at_once() {
    AWS_ENDPOINT_URL=$proxy at_once 12 'PUT .*part-' \
        run -e 'sc.range(0, 40, 1, 40).saveAsTextFile("s3://bucket/forty")'
    has "$(tail -1 "$root/requests")" _SUCCESS
    same "$(lines_of s3://bucket/forty)" "$(seq 0 39 | xargs)"
}

test_names_may_have_any_characters() {
    echo odd >"$root/web/$odd"
    same "$(lines_of "$http/$odd_encoded")" odd
    echo typed >"$root/web/a b+é,%.txt"
    same "$(lines_of "$http/a b+é,%.txt")" typed
    for at in s3://bucket "$hdfs"; do
        run sort "$root/web/$odd" -o "$at/o +%é/$odd"
        same "$(lines_of "$at/o +%é/$odd") $(lines_of "$at/o +%é") $(lines_of "$at/o*é/a b+*")" \
            'odd odd odd'
    done
    same "$(s3 "/o%20%2B%25%C3%A9/$odd_encoded") $(cat "$root/hdfs/o +%é/$odd")" 'odd odd'
}

test_s3_failures_that_pass_are_retried() {
    export AWS_ENDPOINT_URL=$proxy SPILL_REMOTE_TIMEOUT=1
    s3 /retried/numbers -T "$numbers"
    for kind in 500 503 cut drop; do
        fault 'GET .*list-type' $kind
        fault 'GET .*bytes=0-63' $kind
        fault 'GET .*bytes=[1-9]' $kind
    done
    fault 'GET .*bytes=0-[0-9]{4}' stall
    reads 's3://bucket/retried/n*'
    fired 13
    for kind in 503 drop; do
        fault 'PUT .*partNumber=2' $kind
    done
    fault 'POST .*uploads' 500
    fault 'POST .*uploadId' late
    run sort "$root/large" -o s3://bucket/retried/large
    fired 4
    s3 /retried/large | cmp - "$root/large"
}

test_s3_failures_that_last_leave_nothing() {
    export AWS_ENDPOINT_URL=$proxy SPILL_REMOTE_ATTEMPTS=2
    fault 'GET .*bytes=[1-9]' 503 times=99
    fails_to_read s3://bucket/numbers 'answered 503 (busy or unavailable) (gave up after 2 attempts)'
    fired 2
    for stage in 'PUT .*partNumber=2' 'POST .*uploadId'; do
        fault "$stage" "$([[ $stage == PUT* ]] && echo 500 || echo late)" times=99
        refused 1 'cannot write to s3://bucket/lost' run sort "$root/large" -o s3://bucket/lost
        fired 2
        same "$(uploads_left)" 0
    done
    fault 'PUT .*part-' 500 after=2 times=99
    refused 1 'answered 500' run -e 'sc.range(0, 9, 1, 4).saveAsTextFile("s3://bucket/lost")'
    fired 2
    fails_to_read s3://bucket/lost 'No such file'
}

test_a_replaced_object_is_an_error() {
    tr 1 2 <"$numbers" >other
    s3 /replaced -T "$numbers"
    AWS_ENDPOINT_URL=$proxy replaced_while_read 'bytes=[1-9]' s3://bucket/replaced s3 /replaced -T other
    cp "$numbers" "$root/web/replaced"
    cp other new
    replaced_while_read 'bytes=[1-9]' "$web/ranges/replaced" mv new "$root/web/replaced"
    cp "$numbers" "$root/hdfs/replaced"
    replaced_while_read 'offset=[1-9]' "$hdfs/replaced" mv other "$root/hdfs/replaced"
}

test_a_checkpoint_lasts_as_long_as_its_input() {
    for word in one two; do
        echo $word >text
        s3 /versioned -T text
        cp text "$root/hdfs/versioned"
        cp text "$root/web/versioned"
        same "$(checkpointed "$http/versioned") $(checkpointed "$web/weak/versioned")" \
            "computed $word! computed $word!"
        touch -d "$([ $word = one ] && echo 2 || echo 1) days ago" "$root/web/versioned"
        for url in s3://bucket/versioned "$hdfs/versioned" "$http/versioned"; do
            same "$(checkpointed "$url") $(checkpointed "$url")" "computed $word! reused $word!"
        done
    done
    same "$(checkpointed "$web/weak/versioned")" 'computed two!'
    refused 1 'name a local folder' run -e 'sc.setCheckpointDir("s3://bucket/points")'
}

test_an_incremental_run_fetches_only_the_objects_that_have_changed() {
    export AWS_ENDPOINT_URL=$proxy
    local job='sc.textFile(args(0)).map(_.toLong).reduce(_ + _)'
    small_files daily
    same "$(run --incremental kept -e "$job" -- s3://bucket/daily 2>said)" 18003000
    echo 7 >changed
    s3 /daily/20 -T changed
    : >"$root/requests"
    same "$(run --incremental kept -e "$job" -- s3://bucket/daily 2>said)" 17797957
    has "$(cat said)" 'reusing 59 of 60 files'
    same "$(count_matches 'GET /bucket/daily/[1-5]' "$root/requests")" 1

    for number in 1 2; do
        echo $number >"$root/web/daily"
        same "$(run --incremental kept -e "$job" -- "$web/weak/daily" 2>said)" $number
        has "$(cat said)" "the next run will read $web/weak/daily again: a URL has no strong ETag"
    done
}

test_a_resumed_job_keeps_the_results_that_are_still_there() {
    local job='sc.range(0, 4).saveAsTextFile("s3://bucket/kept/folder"); sc.range(0, 4)'
    export AWS_ENDPOINT_URL=$proxy
    fault 'PUT .*kept/file' 403
    exits 1 run --resume progress -e "$job" -o s3://bucket/kept/file 2>/dev/null
    fired 1
    has "$(run --resume progress -e "$job" -o s3://bucket/kept/file 2>&1)" \
        'reusing s3://bucket/kept/folder'
    same "$(lines_of s3://bucket/kept/file)" '0 1 2 3'
}

test_aws_settings_come_from_files_too() {
    mkdir .aws
    printf '[other]\naws_access_key_id = %s\r\naws_secret_access_key=%s\n' "$AWS_ACCESS_KEY_ID" \
        "$AWS_SECRET_ACCESS_KEY" >.aws/credentials
    printf '[profile other]\nendpoint_url = %s\nca_bundle = %s\n' "$https" "$certificate" >.aws/config
    unset AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY
    fails_to_read s3://bucket/numbers 'no credentials were found'
    HOME=$PWD AWS_PROFILE=missing refused 2 '"missing" is in neither' run count s3://bucket/numbers
    HOME=$PWD AWS_PROFILE=other AWS_ENDPOINT_URL=$https reads s3://bucket/numbers
}

# use_session [CURL_OPTION...]: exports a temporary key.
use_session() {
    curl -sSf --aws-sigv4 aws:amz:us-east-1:sts -u "$AWS_ACCESS_KEY_ID:$AWS_SECRET_ACCESS_KEY" \
        -d 'Action=AssumeRole&Version=2011-06-15' "$@" "$minio/" >session
    value() { grep -oP "<$1>\K[^<]*" session; }
    AWS_ACCESS_KEY_ID=$(value AccessKeyId) AWS_SECRET_ACCESS_KEY=$(value SecretAccessKey)
    AWS_SESSION_TOKEN=$(value SessionToken)
    export AWS_SESSION_TOKEN
}

test_a_session_may_be_limited_to_one_prefix() {
    echo mine >a.txt
    for key in me/a.txt me/secret you/a.txt; do
        s3 /home/$key -T a.txt
    done
    use_session --data-urlencode 'Policy={"Version": "2012-10-17", "Statement": [
        {"Effect": "Allow", "Action": "s3:GetObject", "Resource": "arn:aws:s3:::bucket/home/me/a.txt"},
        {"Effect": "Allow", "Action": "s3:ListBucket", "Resource": "arn:aws:s3:::bucket",
         "Condition": {"StringLike": {"s3:prefix": "home/me/*"}}}]}'
    local at=s3://bucket/home
    same "$(lines_of "$at/me/*.txt")" mine
    fails_to_read $at/me/missing 'No such file'
    fails_to_read $at/me/secret "cannot read $at/me/secret: the server answered 403"
    fails_to_read $at/you/a.txt "cannot read $at/you/a.txt: the server answered 403"
}

test_a_services_section_overrides_the_endpoint() {
    export AWS_CONFIG_FILE=$PWD/config
    unset AWS_ENDPOINT_URL
    printf '[default]\nendpoint_url = %s\nservices = mine\n' "$http/elsewhere" >config
    refused 2 'has no [services mine]' run count s3://bucket/numbers
    printf '[services mine]\ns3 =\n  endpoint_url = %s\nsts =\n  endpoint_url = %s\n' "$minio" \
        "$http/elsewhere" >>config
    reads s3://bucket/numbers
}

test_a_key_that_expires_is_read_again() {
    export AWS_ENDPOINT_URL=$proxy AWS_CONFIG_FILE=$PWD/config
    local format='{"Version": 1, "AccessKeyId": "%s", "SecretAccessKey": "%s", "SessionToken": %s}'
    # shellcheck disable=SC2059
    {
        printf "$format" "$AWS_ACCESS_KEY_ID" "${AWS_SECRET_ACCESS_KEY/\//\\/}" null >first
        use_session
        printf "$format" "$AWS_ACCESS_KEY_ID" "$AWS_SECRET_ACCESS_KEY" "\"$AWS_SESSION_TOKEN\"" >later
    }
    unset AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN
    echo 'cat key; cp later key' >give-key
    printf '[default]\ncredential_process = sh give-key\n' >config
    for request in 'GET .*bytes=[1-9]' 'PUT .*renewed'; do
        cp first key
        fault "$request" expired
        run sort s3://bucket/numbers -o s3://bucket/renewed
        fired 1
        reads s3://bucket/renewed
    done
    fault GET expired
    fails_to_read s3://bucket/numbers ExpiredToken
    fired 1
    echo 'echo open-sesame' >give-key
    refused 2 'credential_process must print JSON' run count s3://bucket/numbers
    lacks "$(cat "$root/stderr")" open-sesame
    echo 'exit 3' >give-key
    fails_to_read s3://bucket/numbers 'credential_process exited with status 3'
}

test_s3_listings_may_have_empty_pages_and_doubled_slashes() {
    export AWS_ENDPOINT_URL=$store
    printf '%s\n' d/a.txt d//b.txt d///c.txt d//e/f >"$root/keys"
    same "$(lines_of s3://bucket/d)" 'd///c.txt d//b.txt d//e/f d/a.txt'
    same "$(lines_of 's3://bucket/d/*.txt')" 'd///c.txt d//b.txt d/a.txt'
    fails_to_read s3://bucket/missing 'No such file'
}

test_http_servers_may_be_strict_or_encode_or_have_mirrors() {
    echo abc >"$root/web/short"
    : >"$root/web/empty"
    same "$(lines_of "$web/strict/short"),$(lines_of "$web/strict/empty")" abc,
    fails_to_read "$web/deflate/short" 'Content-Encoding: deflate; pipe it in from curl --compressed'
    reads "$web/mirrors/numbers"
    fault 'GET .*bytes=[1-9]' cut
    reads "$web/lax/numbers"
    fired 1
}

test_httpfs_replaces_a_file() {
    run -e 'sc.range(0, 1)' -o "$hdfs/httpfs/x"
    run -e 'sc.range(0, 2)' -o "$hdfs/httpfs/x"
    same "$(lines_of "$hdfs/httpfs/x") $(ls -A "$root/hdfs/httpfs")" '0 1 x'
    fault 'RENAME.*NONE' 403 after=1
    refused 1 'answered 403' run -e 'sc.range(0, 3)' -o "$hdfs/httpfs/x"
    fired 1
    same "$(lines_of "$hdfs/httpfs/x") $(ls -A "$root/hdfs/httpfs")" '0 1 x'
}

test_the_library_survives_every_fault() {
    echo '{"key":"k","f:v":"1"}' >"$root/hbase/small"
    echo small >"$root/web/small"
    [ -x "$build/tests/remote_faults" ] || skip "cmocka was not found"
    TEST_HDFS=$hdfs TEST_HBASE=$hbase TEST_WEB=$http \
        with_libcurl "$build/tests/remote_faults" >log 2>&1 || fail "$(cat log)"
    same "$(count_matches SKIPPED log)" 0
    same "$(s3 '/outgrown' -I | count_matches -i '^etag: ".*-1"')" 1
    same "$(s3 '?prefix=outgrown&uploads=' | count_matches '<Upload>')" 0
}

test_credentials_are_never_shown_or_passed_on() {
    local private=http://someone:open-sesame@${http#*//}/private
    {
        checkpointed "$private/numbers?signature=open-sesame"
        checkpointed s3://bucket/numbers
        run count "$private/numbers?signature=open-sesame" --explain
        exits 1 run count "$private/missing?signature=open-sesame"
        exits 2 run -e "sc.textFile(\"$private/a?open-sesame\").nosuch"
        exits 2 run -e args "$private/numbers"
        exits 2 run count 's3://key:open-sesame/x@bucket/numbers'
        AWS_SECRET_ACCESS_KEY=open-sesame exits 1 run count s3://bucket/numbers
        AWS_SESSION_TOKEN=open-sesame exits 1 run count s3://bucket/numbers
        SPILL_WEBHDFS_TOKEN=open-sesame exits 1 run count "$hdfs/numbers"
    } >shown 2>&1
    for part in 'computed 1000000!' "$http/private/missing: the server answered 404" \
        'takes no user or password' SignatureDoesNotMatch InvalidToken; do
        has "$(cat shown)" "$part"
    done
    same "$(exits 1 grep -rlF -e open-sesame -e "$AWS_SECRET_ACCESS_KEY" -e "$AWS_ACCESS_KEY_ID" .)" ''

    fails_to_read "http://someone:open-sesame@${web#*//}/redirect/x?to=$http/private/numbers" \
        'the server answered'
    fault GET 307
    AWS_ENDPOINT_URL=$proxy fails_to_read s3://bucket/numbers 'answered 307'
    fired 1
}

test_http_uses_ranges_where_there_are_any() {
    : >"$root/nginx/requests"
    reads "$http/numbers"
    [ "$(grep -c '^206 bytes=[1-9]' "$root/nginx/requests")" -ge 2 ] || fail 'no ranges were used'
    for url in "$http"/{numbers.gz,whole/numbers,whole/numbers.gz,moved/numbers} \
        "$web"/{fickle,weak,chunks}/numbers; do
        reads "$url"
    done
    has "$(run count "$http/whole/numbers" --explain)" "$http/whole/numbers (3.1 MiB)"
    fails_to_read "$http/missing" 'answered 404 (not found)'
}

test_a_table_without_quotes_is_fetched_once() {
    : >"$root/nginx/requests"
    same "$(run -e "sc.csv(\"$http/numbers\", header = false).map(_(0).toLong).reduce(_ + _)" --threads 3)" \
        "$(awk '{ sum += $1 } END { printf "%.0f", sum }' "$root/web/numbers")"
    [ "$(awk '{ sum += $3 } END { print sum }' "$root/nginx/requests")" -lt \
        $(($(wc -c <"$root/web/numbers") * 3 / 2)) ] || fail "$(cat "$root/nginx/requests")"
}

test_a_body_cut_short_is_never_data() {
    for manner in ranges chunks; do
        fault GET cut after=1 times=2
        reads "$web/$manner/numbers"
        fired 2
    done
    fault GET cut times=99
    SPILL_REMOTE_ATTEMPTS=2 fails_to_read "$web/chunks/numbers" 'gave up after 2 attempts'
    fired 2
    fails_to_read "$web/none/numbers" 'does not mark the end'
}

test_certificates_are_verified() {
    for url in "$https/numbers" "$secure_hdfs/numbers"; do
        fails_to_read "$url" 'to trust a private authority, set SSL_CERT_FILE'
        SSL_CERT_FILE=$certificate reads "$url"
    done
    AWS_ENDPOINT_URL=$https fails_to_read s3://bucket/numbers 'set AWS_CA_BUNDLE'
    export SSL_CERT_FILE=$certificate
    fails_to_read "${https/127.0.0.1/localhost}/numbers" certificate
    fails_to_read "$https/moved/numbers" 'redirects to a less secure protocol'
    run sort "$numbers" -o "$secure_hdfs/secure"
    cmp "$numbers" "$root/hdfs/secure"
}

test_hdfs_retries_and_explains() {
    for kind in 503 cut drop; do
        fault 'OPEN.*offset=[1-9].*namenode' $kind
        fault 'CREATE.*namenode' "${kind/cut/500}"
    done
    fault GETFILESTATUS cut
    SPILL_WEBHDFS_TOKEN=good-token run sort "$hdfs/numbers" -o "$hdfs/retried"
    fired 7
    cmp "$numbers" "$root/hdfs/retried"
    fault 'CREATE.*namenode' 500 after=1 times=99
    SPILL_REMOTE_ATTEMPTS=2 refused 1 'gave up after 2' \
        run -e "sc.range(0, 9).saveAsTextFile(\"$hdfs/lost/x\")"
    fired 2
    same "$(ls -A "$root/hdfs/lost")" ''
    HADOOP_USER_NAME=other fails_to_read "$hdfs/numbers" 'AccessControlException: Permission denied'
    fails_to_read "$hdfs/missing" 'No such file'
    refused 2 'use webhdfs://127.0.0.1:9870/a/b' run count hdfs://127.0.0.1:8020/a/b
}

test_hbase_gives_each_row_once() {
    local table=$root/hbase/space:t scan="sc.hbaseTable(\"$hbase\", \"space:t\")"
    rm -f "$root/only-keys"
    awk 'BEGIN { for (i = 10000; i < 12500; i++) {
        printf "{\"key\":\"é%d\",\"f:n\":\"%d\",\"f:empty\":\"\",\"f:\\\"\":\"a\\nb\"", i, i
        for (j = 0; j < 4; j++) printf ",\"g:%d\":\"x\"", j
        print "}" } }' >"$table"
    same "$(run -e "val t = $scan; (t.getNumPartitions, t.map(_(\"f:n\").toLong).sum())" | xargs)" \
        '3 2.812375E7'
    fault 'GET .*scanner' cut after=1
    fault 'GET .*scanner' drop after=1
    fault 'GET .*scanner' 410 after=2
    fault 'GET .*scanner' 204 after=1
    fault 'PUT .*scanner' 503
    run --threads 1 -e "$scan.map(_.toString)" | cmp - "$table"
    fired 5
    same "$(run -e "$scan.first()(\"key\")")" é10000
    [ ! -e "$root/only-keys" ] || fail "a scan for fields asked only for keys"
    same "$(run -e "$scan.map(_(\"key\")).distinct().count()")" 2500
    [ -e "$root/only-keys" ] || fail "a scan for keys asked for every cell"
    same "$(ls "$root/scanners")" ''
    fault 'GET .*scanner' 500 times=99
    SPILL_REMOTE_ATTEMPTS=2 refused 1 'gave up after 2' run -e "$scan.count()"
    fired 2
    refused 1 "cannot scan $hbase/none: the server answered 404" \
        run -e "sc.hbaseTable(\"$hbase/\", \"none\").count()"
}

test_hbase_pages_shrink_to_fit() {
    awk 'BEGIN { for (big = "x"; length(big) < 200000;) big = big big
        for (i = 100; i < 400; i++) print "{\"key\":\"" i "\",\"f:v\":\"" (i < 130 ? big : i) "\"}" }' \
        >"$root/hbase/wide"
    run -e "sc.hbaseTable(\"$hbase\", \"wide\").map(_.toString)" | cmp - "$root/hbase/wide"
    touch "$root/read-only"
    run -e "sc.hbaseTable(\"$hbase\", \"wide\").map(_.toString)" | cmp - "$root/hbase/wide"
    rm "$root/read-only"
}

test_an_hbase_region_that_fails_is_not_taken_for_empty() {
    seq -f '{"key":"é+%.0f","f:v":"x"}' 1000 3499 >"$root/hbase/regions"
    : >"$root/hbase/empty"
    local scan="sc.hbaseTable(\"$hbase\", \"regions\")"
    for start in '' é+2000; do
        echo "$start" >"$root/denied"
        refused 1 'answered 403' run --threads 1 -e "$scan.count()"
        rm "$root/denied"
    done
    same "$(run -e "sc.hbaseTable(\"$hbase\", \"empty\").count()")" 0
}

test_hbase_may_be_read_only() {
    seq -f '{"key":"é+%.0f","f:v":"x"}' 1000 3499 >"$root/hbase/fixed"
    : >"$root/hbase/empty"
    touch "$root/read-only"
    fault 'GET .*startrow' cut
    run -e "sc.hbaseTable(\"$hbase\", \"fixed\").map(_.toString) ++
        sc.hbaseTable(\"$hbase\", \"empty\").map(_.toString)" | cmp - "$root/hbase/fixed"
    fired 1
    same "$(run -e "sc.hbaseTable(\"$hbase\", \"fixed\").count()")" 2500
    rm "$root/read-only"
}

run_tests
