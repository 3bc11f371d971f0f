"""The jobs, read from jobs/*.toml. headline.toml has the nine, and the others are the wide set.

A job runs in a folder of inputs, and leaves its answer in out.txt as lines of tab-separated fields.
A command that does not name out.txt answers on standard output. An entry has these keys:

    shape      of its input, or a list of them, which makes a job NAME.SHAPE of each
    script     for spill -e
    spill      spill's other arguments, in shell syntax
    c          in place of those, a job of spill-callbacks
    duckdb     a query, after any statements that each end their line with a semicolon
    polars     likewise an expression that gives a frame; c is pl.col, and s the column `line`
    gnu        a pipeline, with each stage under `timed` or `sorted`
    awk        a program that leaves its answer in n; mawk can win only on small inputs
    spark      whether Spark runs the script too
    like       a job above that gives all the keys that this one lacks, but for spill's own
    answer     a command that prints the answer afterwards, untimed
    ordered    whether the order of the lines is part of the answer
    csv        whether the answer is CSV under a header
    cold       whether the inputs are always evicted from the page cache
    tolerance  the answer is one estimate, which may differ among tools by this fraction

The peers run in the order of their keys, so the likeliest to win comes first. jobs/inputs.toml
says how each input is made, and what each @name stands for.
"""

import re
import shlex
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterator

OUTPUT = "out.txt"
FOLDER = Path(__file__).parent / "jobs"
INPUTS = tomllib.loads((FOLDER / "inputs.toml").read_text())
SETS = ("headline", "transformations", "actions", "keys", "strings", "lists", "formats", "verbs",
        "callbacks", "parquet", "language")
SPILL_KEYS = ("script", "spill", "c")
PEER_KEYS = ("duckdb", "polars", "gnu", "awk", "spark")


@dataclass(frozen=True)
class Job:
    name: str
    group: str  # One of SETS.
    shape: str
    program: str  # spill, or spill-callbacks.
    spill: str  # Its arguments, in shell syntax.
    peers: dict[str, str]  # The job in the words of each.
    answer: str = ""
    ordered: bool = False
    csv: bool = False
    cold: bool = False
    tolerance: float = 0


def expand(text: str, language: str) -> str:
    return re.sub(r"@([a-z_]+)", lambda name: expand(INPUTS[name[1]][language], language),
                  text.strip())


def jobs_of(name: str, group: str, entry: dict[str, Any]) -> Iterator[Job]:
    arguments = [f"{entry['c']} all.txt" if "c" in entry else entry.get("spill", "")]
    if "script" in entry:
        arguments.insert(0, "-e " + shlex.quote(expand(entry["script"], "script")))
    spill = " ".join(arguments).strip()
    peers = {key: spill if key == "spark" else expand(text, key)
             for key, text in entry.items() if key in PEER_KEYS}
    flags = {key: value for key, value in entry.items()
             if key not in (*SPILL_KEYS, *PEER_KEYS, "shape", "like")}
    several = isinstance(entry["shape"], list)
    for shape in entry["shape"] if several else [entry["shape"]]:
        yield Job(f"{name}.{shape}" if several else name, group, shape,
                  "spill-callbacks" if "c" in entry else "spill", spill, peers, **flags)


def read_jobs() -> Iterator[Job]:
    entries: dict[str, dict[str, Any]] = {}
    for group in SETS:
        for name, entry in tomllib.loads((FOLDER / f"{group}.toml").read_text()).items():
            assert name not in entries, f"two jobs are named {name}"
            model = entries[entry["like"]] if "like" in entry else {}
            entries[name] = {key: value for key, value in model.items()
                             if key not in (*SPILL_KEYS, "spark")} | entry
            yield from jobs_of(name, group, entries[name])


JOBS = {job.name: job for job in read_jobs()}
