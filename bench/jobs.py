"""The jobs, each in the words of every tool. To add one, add an entry to JOBS.

A job runs in a folder that holds all.txt and seen.txt, and leaves its answer in out.txt as lines
of tab-separated fields. The helpers that the entries call are defined in tools.py.
"""

import shlex
from dataclasses import dataclass, replace

SHAPES = ("urls", "short", "few", "hot")
# Each input, with its options to spill-generate.
INPUTS: dict[str, list[str]] = {"all.txt": [], "seen.txt": ["--seen"]}
OUTPUT = "out.txt"


@dataclass(frozen=True)
class Job:
    """One task. A peer that cannot do it is left as None."""

    spill: str  # Arguments, in shell syntax.
    duckdb: str | None = None  # A query.
    polars: str | None = None  # An expression that gives a LazyFrame.
    gnu: str | None = None  # A pipeline to standard output, each stage under `timed` or `sorted`.
    ordered: bool = False  # Whether the order of the lines is part of the answer.
    default: bool = True
    shape: str | None = None  # Of its input; None for each of --shapes.
    csv: bool = False  # Whether the answer is CSV under a header.
    prepare: str | None = None  # A shell command that makes other files of the inputs, untimed.


def script(code: str) -> str:
    return f"-e {shlex.quote(code)} -o out.txt"


# Faster than a second sort. The lines arrive in order, so the first of a tie stays ahead.
AWK_TOP_10 = r"""
    $1 > rows[10] {
        for (i = 10; i > 1 && $1 > rows[i - 1]; i--) { rows[i] = rows[i - 1]; key[i] = key[i - 1] }
        rows[i] = $1; key[i] = $2
    }
    END { for (i = 1; i <= 10 && rows[i]; i++) print key[i] "\t" rows[i] }
"""

EVENTS = "id: BIGINT, user: BIGINT, amount: BIGINT, note: VARCHAR"
USERS = "user: BIGINT, region: VARCHAR"


def duckdb_table(path: str, separator: str, columns: str) -> str:
    return (f"read_csv('{path}', columns = {{{columns}}}, delim = '{separator}', header = false,"
            " auto_detect = false, quote = '', escape = '', buffer_size = 2097152)")


def polars_table(path: str, separator: str, columns: str) -> str:
    schema = ("'" + columns.replace(", ", ", '").replace(":", "':").replace("BIGINT", "pl.Int64")
              .replace("VARCHAR", "pl.String").replace("DOUBLE", "pl.Float64"))
    return (f"pl.scan_csv('{path}', separator='{separator}', has_header=False, quote_char=None,"
            f" schema={{{schema}}})")


JOBS = {
    "count": Job(
        spill="count all.txt --top 10 > out.txt",
        duckdb="SELECT line, count(*) AS n FROM lines('all.txt') GROUP BY line"
               " ORDER BY n DESC, line LIMIT 10",
        polars="lines('all.txt').group_by('line').len()"
               ".top_k(10, by=['len', 'line'], reverse=[False, True])"
               ".sort('len', 'line', descending=[True, False])",
        gnu=f"sorted 100 all.txt | timed uniq -c | timed awk '{AWK_TOP_10}'",
        ordered=True,
    ),
    "count-all": Job(
        spill="count all.txt -o out.txt",
        duckdb="SELECT line, count(*) FROM lines('all.txt') GROUP BY line",
        polars="lines('all.txt').group_by('line').len()",
        gnu=r"""sorted 100 all.txt | timed uniq -c | timed awk '{ print $2 "\t" $1 }'""",
        default=False,
    ),
    "distinct": Job(
        spill="distinct all.txt -o out.txt",
        duckdb="SELECT DISTINCT line FROM lines('all.txt')",
        polars="lines('all.txt').unique()",
        gnu="sorted 100 -u all.txt",
    ),
    "subtract": Job(
        spill="subtract all.txt seen.txt -o out.txt",
        # On `urls` this beats ANTI JOIN and NOT EXISTS. On `few` a DISTINCT on the right would
        # bring DuckDB close to Polars, but it slows `hot`.
        duckdb="FROM lines('all.txt') WHERE line NOT IN (FROM lines('seen.txt'))",
        polars="lines('all.txt').join(lines('seen.txt'), on='line', how='anti')",
        gnu="timed join -t '' -v 1 --nocheck-order <(sorted 67 all.txt) <(sorted 33 -u seen.txt)",
    ),
    "sort": Job(
        spill="sort all.txt -o out.txt",
        duckdb="FROM lines('all.txt') ORDER BY line",
        polars="lines('all.txt').sort('line')",
        gnu="sorted 100 all.txt",
        ordered=True,
    ),
    "words": Job(
        spill=script('sc.textFile("all.txt").flatMap(_.split(" ")).map(w => (w, 1))'
                     '.reduceByKey(_ + _)'),
        duckdb="SELECT word, count(*) FROM (SELECT unnest(string_split(line, ' ')) AS word"
               " FROM lines('all.txt')) GROUP BY word",
        polars="lines('all.txt').select(pl.col('line').str.split(' ')).explode('line')"
               ".group_by('line').len()",
        gnu=r"""timed awk '{ for (i = 1; i <= NF; i++) n[$i]++ }
                          END { for (w in n) print w "\t" n[w] }' all.txt""",
        shape="words",
    ),
    "min-max": Job(
        spill=script("""sc.textFile("all.txt").map { line =>
            val fields = line.split(";")
            val value = fields(1).toDouble
            (fields(0), (value, value, 1))
        }.reduceByKey((a, b) => (a._1 min b._1, a._2 max b._2, a._3 + b._3))"""),
        duckdb="SELECT name, min(value), max(value), count(*) FROM "
               + duckdb_table("all.txt", ";", "name: VARCHAR, value: DOUBLE") + " GROUP BY name",
        polars=polars_table("all.txt", ";", "name: VARCHAR, value: DOUBLE") + ".group_by('name')"
               ".agg(low=pl.min('value'), high=pl.max('value'), n=pl.len())",
        shape="readings",
    ),
    "sort-number": Job(
        spill=script('sc.textFile("all.txt").sortBy(_.split(",")(0).toLong)'),
        duckdb="FROM lines('all.txt') ORDER BY split_part(line, ',', 1)::BIGINT",
        polars="lines('all.txt').sort(pl.col('line').str.split_exact(',', 1).struct[0]"
               ".cast(pl.Int64))",
        gnu="sorted 100 -t, -k1,1n all.txt",
        ordered=True,
        shape="events",
    ),
    "join": Job(
        spill=script("""
            def fields(path: String) = sc.textFile(path).map(_.split(","))
            val events = fields("all.txt").map(f => (f(1).toLong, f(2).toLong))
            val users = fields("seen.txt").map(f => (f(0).toLong, f(1)))
            events.join(users).map { case (_, (n, region)) => (region, n) }.reduceByKey(_ + _)"""),
        duckdb=f"SELECT region, sum(amount) FROM {duckdb_table('all.txt', ',', EVENTS)}"
               f" JOIN {duckdb_table('seen.txt', ',', USERS)} USING (user) GROUP BY region",
        polars=f"{polars_table('all.txt', ',', EVENTS)}"
               f".join({polars_table('seen.txt', ',', USERS)}, on='user')"
               ".group_by('region').agg(pl.sum('amount'))",
        shape="events",
    ),
    "top-3": Job(
        spill=script("""
            sc.textFile("all.txt").map(_.split(",")).map(f => (f(1).toLong, f(2).toLong))
              .groupByKey().flatMapValues(_.toList.sortBy(-_).take(3))"""),
        duckdb=f"SELECT user, unnest(max(amount, 3)) FROM {duckdb_table('all.txt', ',', EVENTS)}"
               " GROUP BY user",
        polars=f"{polars_table('all.txt', ',', EVENTS)}.group_by('user')"
               ".agg(pl.col('amount').top_k(3)).explode('amount')",
        shape="events",
    ),
}

# Eight files, each under the header. A row of `orders` starts with its id and a date.
EXPORTS = r"""mkdir -p exports && awk -v rows="$(wc -l < all.txt)" '
    NR == 1 { header = $0; next }
    /^[0-9]+,20/ && NR > rows * part / 8 {
        out = "gzip > exports/" part++ ".csv.gz"; print header | out
    }
    { print | out }' all.txt"""


def duckdb_csv(path: str) -> str:
    return f"read_csv('{path}', header = true, buffer_size = 2097152)"


JOBS |= {
    "csv-sum": Job(
        spill=script("""sc.csv("all.txt").filter(_("status") == "paid")
            .map(r => (r("region"), r("amount").toLong)).reduceByKey(_ + _)"""),
        duckdb=f"SELECT region, sum(amount) FROM {duckdb_csv('all.txt')} WHERE status = 'paid'"
               " GROUP BY region",
        polars="pl.scan_csv('all.txt').filter(pl.col('status') == 'paid').group_by('region')"
               ".agg(pl.sum('amount'))",
        shape="orders",
    ),
    "json-sum": Job(
        spill=script("""sc.jsonLines("all.txt")
            .map(r => (r("user", "country"), r("amount").toLong)).reduceByKey(_ + _)"""),
        duckdb="SELECT v.user.country, sum(amount) FROM read_ndjson('all.txt', columns = {"
               "'user': 'STRUCT(country VARCHAR)', amount: 'BIGINT'}) v GROUP BY 1",
        polars="pl.scan_ndjson('all.txt').group_by(pl.col('user').struct['country'])"
               ".agg(pl.sum('amount'))",
        shape="visits",
    ),
    "csv-join": Job(
        spill=script("""
            val events = sc.csv("all.txt").map(r => (r("user").toLong, r("amount").toLong))
            val users = sc.csv("seen.txt").map(r => (r("id").toLong, r("region")))
            events.join(users).map { case (_, (n, region)) => (region, n) }.reduceByKey(_ + _)"""),
        duckdb=f"SELECT region, sum(amount) FROM {duckdb_csv('all.txt')} e"
               f" JOIN {duckdb_csv('seen.txt')} ON e.user = id GROUP BY region",
        polars="pl.scan_csv('all.txt').join(pl.scan_csv('seen.txt'), left_on='user', right_on='id')"
               ".group_by('region').agg(pl.sum('amount'))",
        shape="linked",
    ),
    "count-by": Job(
        spill="count 'exports/*.csv.gz' --by region --sum amount -o out.txt",
        duckdb=f"SELECT region, count(*), sum(amount) FROM {duckdb_csv('exports/*.csv.gz')}"
               " GROUP BY region",
        polars="pl.scan_csv('exports/*.csv.gz').group_by('region').agg(pl.len(), pl.sum('amount'))",
        shape="orders",
        prepare=EXPORTS,
    ),
    "subtract-by": Job(
        spill="subtract all.txt seen.txt --format csv --by email --keep-order -o out.txt",
        duckdb=f"SELECT a.* FROM {duckdb_csv('all.txt')} a"
               f" ANTI JOIN {duckdb_csv('seen.txt')} b ON a.email = b.email ORDER BY id",
        polars="pl.scan_csv('all.txt').join(pl.scan_csv('seen.txt'), on='email', how='anti',"
               " maintain_order='left')",
        ordered=True,
        shape="emails",
        csv=True,
    ),
    "distinct-by": Job(
        spill="distinct all.jsonl.zst --by user.id -o out.txt",
        duckdb="SELECT arg_min(json, (json->>'id')::BIGINT)"
               " FROM read_ndjson_objects('all.jsonl.zst') GROUP BY json->>'$.user.id'",
        polars="pl.scan_ndjson('all.jsonl.zst').with_columns(key=pl.col('user').struct['id'])"
               ".unique('key', keep='first')"
               ".select(pl.struct(pl.exclude('key')).struct.json_encode())",
        shape="visits",
        prepare="zstd -qf all.txt -o all.jsonl.zst",
    ),
    "sort-by": Job(
        spill="sort all.txt --format csv --by trip_id,stop_sequence:n -o out.txt",
        duckdb=f"FROM {duckdb_csv('all.txt')} ORDER BY trip_id, stop_sequence",
        polars="pl.scan_csv('all.txt').sort('trip_id', 'stop_sequence')",
        ordered=True,
        shape="stops",
        csv=True,
    ),
    "join-by": Job(
        spill="join all.txt seen.txt --format csv --by user=id --left -o out.txt",
        duckdb=f"SELECT e.*, region FROM {duckdb_csv('all.txt')} e"
               f" LEFT JOIN {duckdb_csv('seen.txt')} ON e.user = id",
        polars="pl.scan_csv('all.txt').join(pl.scan_csv('seen.txt'), left_on='user', right_on='id',"
               " how='left')",
        shape="linked",
        csv=True,
    ),
}

# The verbs' jobs again, as scripts.
for name, code in {
    "count-all": 'sc.textFile("all.txt").countByValue()',
    "distinct": 'sc.textFile("all.txt").distinct()',
    "subtract": 'sc.textFile("all.txt").subtract(sc.textFile("seen.txt"))',
    "sort": 'sc.textFile("all.txt").sortBy(line => line)',
}.items():
    JOBS[name + "-script"] = replace(JOBS[name], spill=script(code), default=False)
