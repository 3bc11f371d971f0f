"""Times spill against DuckDB, Polars, the shell's tools and Spark, on seeded inputs.

Time is wall time with start-up included, the best of the repeats. Peak is resident memory as GNU
time reports it, the worst of the repeats; for a pipeline it is the sum of its stages' peaks.
Before each run the last output is deleted and the disks are synced. Any tool's runs that take under
50 ms are repeated more often, and the added ones are not slowed by GNU time.

A peer that goes over the memory still counts. One that fails for lack of it is given twice as
much until it succeeds, and one that is not installed is skipped. Spark always has three quarters
of the machine's. A peer is stopped once it has run for longer than another took, which shows as
"> seconds". bench/report.py makes tables and a chart of the results.

The exit status is 1 if a tool fails, the answers disagree, or spill goes over the memory.
"""

import argparse
import contextlib
import math
import os
import re
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from compare import HEADER, Contest
from inputs import Inputs
from jobs import JOBS, SETS, Job
from results import Result, Setting, format_lead
from scaling import SCALINGS, scaling_tables
from tools import MACHINE_MIB, TOOLS, Tool, find_tool


def size(text: str) -> int:
    match = re.fullmatch(r"([0-9]+)([KMGT]?)", text.upper())
    if not match:
        raise argparse.ArgumentTypeError(f"'{text}' is not a size such as 64M or 1G")
    return int(match[1]) << 10 * ["", "K", "M", "G", "T"].index(match[2])


def mebibytes(text: str) -> int:
    mib, rest = (MACHINE_MIB, 0) if text == "all" else divmod(size(text), 1 << 20)
    if rest or not mib:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number of MiB, such as 256M")
    return mib


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"'{text}' is not a positive whole number")
    return int(text)


def absolute(text: str) -> Path:
    return Path(text).absolute()


def some_of(known: Collection[str]) -> Callable[[str], list[str]]:
    def names(text: str) -> list[str]:
        for name in text.split(","):
            if name not in known:
                raise argparse.ArgumentTypeError(f"'{name}' is none of {', '.join(known)}")
        return text.split(",")

    return names


def jobs(text: str) -> list[Job]:
    chosen: dict[str, Job] = {}
    for word in text.split(","):
        found = {name: job for name, job in JOBS.items() if fnmatchcase(name, word)
                 or word == job.group or (word == "wide" and job.group != "headline")}
        if not found:
            raise argparse.ArgumentTypeError(f"'{word}' is no set, and no job in bench/jobs/")
        chosen |= found
    return list(chosen.values())


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="bench/run", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("--jobs", type=jobs, default="headline", metavar="A,B",
        help=f"names, globs, or the sets {', '.join(SETS)}; wide is all but the first"
             " (default: %(default)s)")
    add("--tools", type=some_of(TOOLS), default=",".join(TOOLS), metavar="A,B",
        help="(default: %(default)s)")
    add("--size", type=size, default="1G", help="of the main input (default: %(default)s)")
    add("--seed", type=positive, default=1, metavar="N", help="of the inputs (default: 1)")
    add("--memory", type=mebibytes, default="256M", metavar="SIZE",
        help="for each tool (default: %(default)s)")
    add("--peer-memory", type=mebibytes, metavar="SIZE",
        help="for the peers instead; all is the whole machine's")
    add("--threads", type=positive, default=len(os.sched_getaffinity(0)), metavar="N",
        help="for each tool (default: all cores)")
    add("--repeats", type=positive, default=1, metavar="N", help="runs of each (default: 1)")
    add("--cold", action="store_true",
        help="evict the inputs from the page cache before each run, rather than load them")
    add("--patient", action="store_true", help="let a peer finish although another has beaten it")
    add("--stop-at", type=float, default=math.inf, metavar="N",
        help='stop any peer at N times the time of spill, whose lead is then "> Nx"')
    add("--scaling", type=some_of(SCALINGS), default=[], metavar="A,B",
        help="time spill against itself: threads (1), memory (an eighth), size (ten times, cold)")
    add("--results", type=absolute, metavar="FILE",
        help="append the results to this (default: results.jsonl in --build)")
    add("--work", type=absolute, default=os.environ.get("TMPDIR") or "/var/tmp", metavar="DIR",
        help="where to make the work folder, which takes up to 5 times --size and is deleted at"
             " the end (default: $TMPDIR, else /var/tmp)")
    add("--keep", action="store_true", help="keep the inputs in --work, and use any found there")
    add("--build", type=absolute, default=Path(__file__).resolve().parents[1] / "build",
        metavar="DIR", help="holds spill and the spill-* programs of bench/ (default: build/)")
    add("--peers", type=absolute, action="append", default=[], metavar="DIR",
        help="a conda prefix or Spark's home, to search before PATH; may be repeated")
    add("--spill-args", default="", metavar="ARGS",
        help="more arguments for spill, as in --spill-args=--direct-io")
    return parser.parse_args()


def find_tools(options: argparse.Namespace) -> dict[str, Tool]:
    if not shutil.which("time"):
        sys.exit("bench/run: GNU time is needed to measure memory; install the package `time`")
    for name in ["spill-generate", "spill-digest", *{job.program for job in options.jobs}]:
        if not (options.build / name).is_file():
            sys.exit(f"bench/run: no {options.build / name}; run `cmake -B build &&"
                     " cmake --build build`, or choose another --build")
    peers = set() if options.scaling else {peer for job in options.jobs for peer in job.peers}
    tools = {}
    for name in options.tools:
        if name != "spill" and name not in peers:
            continue
        if tool := find_tool(name, options.build, options.peers):
            tools[name] = tool
            print(f"{name:<7}{tool.version}")
        else:
            print(f"bench/run: skipping {name}: not found on PATH or in --peers", file=sys.stderr)
    return tools


@contextlib.contextmanager
def inputs_of(options: argparse.Namespace, shape: str, size: int) -> Iterator[Inputs]:
    with tempfile.TemporaryDirectory(prefix="spill-bench-", dir=options.work) as temporary:
        kept = options.work / f"spill-bench-{shape}-{size}-{options.seed}"
        yield Inputs(kept if options.keep else Path(temporary), options.build, shape, size,
                     options.seed, tuple(options.peers))


def hold_all(options: argparse.Namespace, contest: Contest) -> Iterator[Result]:
    """Goes shape by shape, so that each input is made once and only one is on the disk."""
    base = Setting(options.size, options.memory, options.peer_memory or options.memory,
                   options.threads, options.cold, options.spill_args)
    settings = [setting for name in options.scaling for setting in SCALINGS[name](base)] or [base]
    plan: dict[tuple[str, int], list[tuple[Job, Setting]]] = {}
    for job in options.jobs:
        for setting in dict.fromkeys(settings):
            plan.setdefault((job.shape, setting.size), []).append((job, setting))
    for (shape, size), runs in plan.items():
        with inputs_of(options, shape, size) as inputs:
            for job, setting in runs:
                if result := contest.hold(job, inputs, setting):
                    result = replace(result, group="scaling") if options.scaling else result
                    result.append_to(options.results or options.build / "results.jsonl")
                    yield result


def benchmark(options: argparse.Namespace) -> int:
    contest = Contest(find_tools(options), options.repeats, options.patient, options.stop_at)
    print(f"\n{options.size:,} bytes, seed {options.seed}, {options.threads} threads,"
          f" {'cold' if options.cold else 'warm'} cache, best of {options.repeats}\n")
    print(HEADER, flush=True)
    results = list(hold_all(options, contest))

    print(*scaling_tables(results), sep="\n")
    if leads := {result.job: lead for result in results if (lead := result.lead())}:
        mean = statistics.geometric_mean(ratio for ratio, _ in leads.values())
        print(f"geometric mean of {len(leads)} leads:",
              format_lead((mean, any(is_bound for _, is_bound in leads.values()))))
        print("slower than a peer:", ", ".join(job for job in leads if leads[job][0] < 1) or "none")
        print("by over 1 ms:", ", ".join(
            it.job for it in results if it.job in leads and it.lag_ms() > 1) or "none")
    for failure in contest.failures:
        print(f"bench/run: {failure}", file=sys.stderr)
    return 1 if contest.failures else 0


def main() -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that it cleans up.
    try:
        return benchmark(parse_options())
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"bench/run: {error}")
    except KeyboardInterrupt:
        return 130
