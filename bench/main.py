"""Times spill against DuckDB, Polars and the GNU tools, on seeded inputs and at the same memory.

Time is wall time with start-up included, the best of the repeats. Peak is resident memory as GNU
time reports it, the worst of the repeats; for a pipeline it is the sum of its stages' peaks.
Before each run the last output is deleted and the disks are synced.

A peer that goes over the memory still counts. One that fails for lack of it is given twice as
much until it succeeds, and one that is not installed is skipped.

The exit status is 1 if a tool fails, the answers disagree, or spill goes over the memory.
"""

import argparse
import os
import re
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Collection
from pathlib import Path

from compare import HEADER, Contest
from jobs import INPUTS, JOBS, SHAPES
from measure import Meter
from tools import PEERS, Limits, Tool, find_peer, find_spill


def size(text: str) -> int:
    match = re.fullmatch(r"([0-9]+)([KMGT]?)", text.upper())
    if not match:
        raise argparse.ArgumentTypeError(f"'{text}' is not a size such as 64M or 1G")
    return int(match[1]) << 10 * ["", "K", "M", "G", "T"].index(match[2])


def mebibytes(text: str) -> int:
    mib, rest = divmod(size(text), 1 << 20)
    if rest or not mib:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number of MiB, such as 256M")
    return mib


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"'{text}' is not a positive whole number")
    return int(text)


def absolute(text: str) -> Path:
    return Path(text).absolute()


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="bench/run", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument

    def add_list(option: str, known: Collection[str], default: Collection[str]) -> None:
        def names(text: str) -> list[str]:
            chosen = list(dict.fromkeys(known if text == "all" else text.split(",")))
            for name in chosen:
                if name not in known:
                    raise argparse.ArgumentTypeError(f"'{name}' is none of {', '.join(known)}")
            return chosen

        add(option, type=names, default=",".join(default), metavar="A,B",
            help=f"any of {', '.join(known)}, or all (default: %(default)s)")

    add_list("--jobs", JOBS, [name for name, job in JOBS.items() if job.default])
    add_list("--shapes", SHAPES, ["urls"])
    add_list("--tools", ["spill", *PEERS], ["all"])
    add("--size", type=size, default="1G", help="of the main input (default: %(default)s)")
    add("--seed", type=positive, default=1, metavar="N", help="of the inputs (default: 1)")
    add("--memory", type=mebibytes, default="256M", metavar="SIZE",
        help="for each tool (default: %(default)s)")
    add("--threads", type=positive, default=len(os.sched_getaffinity(0)), metavar="N",
        help="for each tool (default: all cores)")
    add("--repeats", type=positive, default=1, metavar="N", help="runs of each (default: 1)")
    add("--cold", action="store_true",
        help="evict the inputs from the page cache before each run, rather than load them")
    add("--work", type=absolute, default=os.environ.get("TMPDIR") or "/var/tmp", metavar="DIR",
        help="where to make the work folder, which takes up to 5 times --size and is deleted at"
             " the end (default: $TMPDIR, else /var/tmp)")
    add("--build", type=absolute, default=Path(__file__).resolve().parents[1] / "build",
        metavar="DIR", help="holds spill, spill-generate and spill-digest (default: build/)")
    add("--peers", type=absolute, action="append", default=[], metavar="DIR",
        help="a conda prefix to search for peers before PATH; may be repeated")
    add("--spill-args", type=shlex.split, default=[], metavar="ARGS",
        help="more arguments for spill, as in --spill-args='--threads 1'")
    return parser.parse_args()


def built(folder: Path, name: str) -> Path:
    if not (folder / name).is_file():
        sys.exit(f"bench/run: no {folder / name}; run `cmake -B build && cmake --build build`,"
                 " or choose another --build")
    return folder / name


def find_tools(options: argparse.Namespace) -> list[Tool]:
    tools = []
    for name in options.tools:
        if name == "spill":
            tools.append(find_spill(built(options.build, "spill"), options.spill_args))
        elif peer := find_peer(name, options.peers):
            tools.append(peer)
        else:
            print(f"bench/run: skipping {name}: not found on PATH or in --peers", file=sys.stderr)
    if not tools:
        sys.exit("bench/run: none of the tools is installed")
    return tools


def benchmark(options: argparse.Namespace) -> int:
    if not shutil.which("time"):
        sys.exit("bench/run: GNU time is needed to measure memory; install the package `time`")
    generate, digest = built(options.build, "spill-generate"), built(options.build, "spill-digest")
    tools = find_tools(options)

    for tool in tools:
        print(f"{tool.name:<7}{tool.version}")
    print(f"\n{options.size:,} bytes, seed {options.seed}, {options.threads} threads,"
          f" {'cold' if options.cold else 'warm'} cache, best of {options.repeats}\n")
    print(HEADER, flush=True)

    with tempfile.TemporaryDirectory(prefix="spill-bench-", dir=options.work) as folder:
        meter = Meter(Path(folder), digest, options.cold)
        contest = Contest(tools, meter, Limits(options.memory, options.threads), options.repeats)
        plan: dict[str, list[str]] = {}
        for name in options.jobs:
            for shape in [JOBS[name].shape] if JOBS[name].shape else options.shapes:
                plan.setdefault(str(shape), []).append(name)
        for shape, names in plan.items():
            for name, flags in INPUTS.items():
                with open(meter.folder / name, "wb") as file:
                    subprocess.run([str(generate), *flags, shape, str(options.size),
                                    str(options.seed)], stdout=file, check=True)
            for name in names:
                if prepare := JOBS[name].prepare:
                    subprocess.run(["bash", "-c", prepare], cwd=meter.folder, check=True)
                contest.hold(shape, name, JOBS[name])

    if contest.ratios:
        print(f"geometric mean of {len(contest.ratios)}: spill is"
              f" {statistics.geometric_mean(contest.ratios):.2f}x as fast as the fastest peer")
    for failure in contest.failures:
        print(f"bench/run: {failure}", file=sys.stderr)
    return 1 if contest.failures else 0


def main() -> int:
    try:
        return benchmark(parse_options())
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"bench/run: {error}")
    except KeyboardInterrupt:
        return 130
