# shellcheck shell=bash disable=SC2034,SC2154
# Starts a standalone Spark cluster on the loopback address, or skips the script if SPARK_HOME is
# not set. Source support.sh first.
[ -n "${SPARK_HOME:-}" ] || skip "SPARK_HOME is not set"
here=$project/tests/spark
cases=$project/tests/conformance/cases

# await TEXT FILE: prints the first match, once there is one.
await() {
    for _ in $(seq 1200); do
        grep -m 1 -o "$1" "$2" && return
        sleep 0.2
    done
    fail "$(cat "$2")"
}

start_cluster() {
    export SPARK_LOCAL_IP=127.0.0.1 SPARK_LOCAL_DIRS=$root/local
    export XDG_CACHE_HOME=${XDG_CACHE_HOME:-$root/cache}
    export JDK_JAVA_OPTIONS="-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Dspark.master.rest.enabled=false"
    local worker loopback=(--host 127.0.0.1 --port 0 --webui-port 0)
    daemons=()
    trap 'kill "${daemons[@]}"; wait; rm -rf "$root"' EXIT
    "$SPARK_HOME/bin/spark-class" org.apache.spark.deploy.master.Master "${loopback[@]}" &>"$root/master" &
    daemons+=($!)
    master=$(await 'spark://127.0.0.1:[0-9]*' "$root/master") || exit
    for worker in 1 2; do
        "$SPARK_HOME/bin/spark-class" org.apache.spark.deploy.worker.Worker "${loopback[@]}" \
            --cores 1 --memory 1g --work-dir "$root/work$worker" "$master" &>"$root/worker$worker" &
        daemons+=($!)
    done
    for worker in 1 2; do
        await 'Successfully registered' "$root/worker$worker" >/dev/null
    done
}

on_cluster() {
    spill --on "$master" --conf spark.ui.enabled=false --conf spark.task.maxFailures=1 \
        --conf spark.cores.max=2 --conf spark.scheduler.minRegisteredResourcesRatio=1 "$@"
}

# agree SCRIPT [SPARK_OPTION...]: the script must print the same here and on the cluster.
agree() {
    rm -rf tmp
    spill "$1" -- "${arguments[@]}" >local.out
    rm -rf tmp
    on_cluster "$@" -- "${arguments[@]}" >spark.out
    [ -s local.out ]
    diff -a local.out spark.out
}
arguments=('"); sys.exit(3) //' '' $'two\nlines' $'caf\xc3\xa9 \xff')

start_cluster
