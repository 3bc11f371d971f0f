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

# The verbs' jobs again, as scripts.
for name, code in {
    "count-all": 'sc.textFile("all.txt").countByValue()',
    "distinct": 'sc.textFile("all.txt").distinct()',
    "subtract": 'sc.textFile("all.txt").subtract(sc.textFile("seen.txt"))',
    "sort": 'sc.textFile("all.txt").sortBy(line => line)',
}.items():
    JOBS[name + "-script"] = replace(JOBS[name], spill=script(code), default=False)
