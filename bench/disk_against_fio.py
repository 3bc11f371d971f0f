#!/usr/bin/env python3
"""Checks the figures of `spill bench disk` against fio's for the same patterns, taken in turn.

A disk's speed wanders, so each pattern is measured several times by each and the medians are
compared. Exits with 1 if any two are more than 15% apart.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median
from typing import Any, Iterator

Options = argparse.Namespace
Pairs = Iterator[tuple[str, float, float]]

TOLERANCE = 0.15
PATTERNS = ("write", "read", "randwrite", "randread")
TESTS = (*PATTERNS, "sync")


def run_spill(options: Options, test: str, block: str, seconds: int) -> Any:
    """In a session of its own, as fio's jobs are: Linux shares a busy CPU among sessions."""
    return json.loads(subprocess.check_output([
        options.spill, "bench", "disk", options.folder, "--json=-", f"--size={options.size}",
        f"--duration={seconds}", f"--tests={test}", f"--blocks={block}", "--depths=1,32",
    ], start_new_session=True))["figures"]


def run_fio(options: Options, file: Path, *settings: str) -> Any:
    """Like the engine's, its large buffers are in huge pages, which can triple a queue's speed."""
    environment = {**os.environ, "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}
    return json.loads(subprocess.check_output([
        "fio", "--name=check", "--output-format=json", f"--filename={file.name}",
        f"--size={options.size}", "--randrepeat=0", "--iomem_align=2m", *settings,
    ], cwd=file.parent, env=environment))["jobs"][0]


def fio_rate(options: Options, file: Path, figure: Any) -> float:
    """As spill does: a write ends with a sync, and a buffered read makes one pass from cold."""
    direction = "write" if "write" in figure["test"] else "read"
    job = run_fio(
        options, file, f"--rw={figure['test']}", f"--bs={figure['block_bytes']}",
        f"--ioengine={'io_uring' if figure['io_uring'] else 'psync'}",
        f"--iodepth={figure['depth']}", f"--direct={int(figure['direct'])}",
        "--end_fsync=1", "--fadvise_hint=0",
        *([f"--runtime={round(figure['seconds'] * 1000)}ms", "--time_based"] if figure["direct"]
          else [f"--io_size={figure['bytes']}"]))
    return float(job[direction]["bw_bytes"])


def transfers(options: Options, test: str, block: str) -> Pairs:
    """Yields a name, spill's figure and fio's, in MB/s."""
    figures = run_spill(options, test, block, options.seconds)
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        file = Path(folder, "data")
        run_fio(options, file, "--rw=write", "--bs=1M", "--direct=1", "--end_fsync=1")
        for it in figures:
            way = (f"io_uring, depth {it['depth']}" if it["io_uring"]
                   else "pread, direct" if it["direct"] else "pread, buffered")
            if not it["direct"]:
                fio_rate(options, file, it)  # As with spill, the second try counts.
            yield (f"{test} {block}, {way}, MB/s", it["bytes_per_second"] / 1e6,
                   fio_rate(options, file, it) / 1e6)


def syncs(options: Options, test: str, block: str) -> Pairs:
    """Likewise, in microseconds."""
    ours, = run_spill(options, test, block, options.seconds)
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        theirs = run_fio(
            options, Path(folder, "data"), "--rw=write", "--bs=4K", "--fsync=1",
            "--ioengine=psync", "--create_on_open=1", "--fallocate=none",
            f"--io_size={ours['samples'] * 4096}")["sync"]["lat_ns"]["percentile"]
    yield "sync, median, us", ours["median_seconds"] * 1e6, theirs["50.000000"] / 1e3
    if ours["p99_seconds"] is not None:
        yield "sync, 99th percentile, us", ours["p99_seconds"] * 1e6, theirs["99.000000"] / 1e3


def compare(options: Options, test: str, block: str) -> bool:
    pairs: dict[str, list[list[float]]] = {}
    for _ in range(options.rounds):
        for name, one, other in (syncs if test == "sync" else transfers)(options, test, block):
            pairs.setdefault(name, []).append([one, other])
    agree = True
    for name, rounds in pairs.items():
        ours, theirs = zip(*rounds)
        gap = median(ours) / median(theirs) - 1
        print(f"{name:42}{median(ours):8.0f}{median(theirs):8.0f}{gap:+8.0%}"
              f"{min(theirs):8.0f} to {max(theirs):.0f}", flush=True)
        agree &= abs(gap) <= TOLERANCE
    return agree


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--spill", default=Path(__file__).parent.parent / "build" / "spill")
    parser.add_argument("--tests", nargs="+", choices=TESTS, default=TESTS)
    parser.add_argument("--blocks", nargs="+", default=["4K", "1M"])
    parser.add_argument("--size", default="512M")
    parser.add_argument("--seconds", type=int, default=3, help="for each run of spill")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()

    print(f"{'':42}{'spill':>8}{'fio':>8}{'gap':>8}    fio's range")
    return not all([compare(options, test, block) for test in options.tests
                    for block in (["4K"] if test == "sync" else options.blocks)])


if __name__ == "__main__":
    sys.exit(main())
