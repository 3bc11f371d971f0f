"""The jobs, each in the words of every tool. To add one, add an entry to JOBS.

A job runs in a folder that holds all.txt and seen.txt, and leaves its answer in out.txt as lines
of tab-separated fields. The helpers that the entries call are defined in tools.py.
"""

from dataclasses import dataclass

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


# Faster than a second sort. The lines arrive in order, so the first of a tie stays ahead.
AWK_TOP_10 = r"""
    $1 > rows[10] {
        for (i = 10; i > 1 && $1 > rows[i - 1]; i--) { rows[i] = rows[i - 1]; key[i] = key[i - 1] }
        rows[i] = $1; key[i] = $2
    }
    END { for (i = 1; i <= 10 && rows[i]; i++) print key[i] "\t" rows[i] }
"""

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
}
