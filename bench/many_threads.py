#!/usr/bin/env python3
"""Counts what would hold many cores back, on a machine that has few.

Each headline job runs with 2 threads and with 32. --stats gives its CPU time, how much of that was
serial or under a lock, and what it spilled. With a page, the table replaces what lies between its
two marks.
"""

import argparse
import json
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

sys.dont_write_bytecode = True  # Leave the source tree clean.

from inputs import Inputs  # noqa: E402
from jobs import JOBS, Job  # noqa: E402
from markdown import replace_section, table  # noqa: E402

FEW, MANY, MEMORY, SIZE = 2, 32, "2G", 1 << 30
COUNTED = "cpu_seconds", "serial_seconds", "bytes_spilled"


def totals(job: Job, inputs: Inputs, threads: int) -> Counter[str]:
    inputs.provide(job.spill)
    stats = subprocess.run(
        [str(inputs.build / "spill"), f"--memory={MEMORY}", f"--threads={threads}", "--tmp=.",
         "--stats=json", *shlex.split(job.spill)],
        cwd=inputs.folder, stderr=subprocess.PIPE, text=True, check=True).stderr
    found: Counter[str] = Counter()
    for stage in map(json.loads, stats.splitlines()):
        found.update({key: stage[key] for key in COUNTED})
    return found


def row(job: Job, options: argparse.Namespace) -> list[str]:
    with tempfile.TemporaryDirectory(prefix="spill-bench-", dir=options.work) as folder:
        inputs = Inputs(Path(folder), options.build.resolve(), job.shape, SIZE)
        few, many = totals(job, inputs, FEW), totals(job, inputs, MANY)
    return [job.name, f"{many['serial_seconds'] / many['cpu_seconds']:.1%}",
            *(f"{it['cpu_seconds']:.2f}" for it in (few, many)),
            *(f"{it['bytes_spilled'] / (1 << 20):.0f}" for it in (few, many))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path(__file__).parents[1] / "build")
    parser.add_argument("--work", default="/var/tmp", help="a folder on the disk to use")
    parser.add_argument("--page", type=Path, help="such as docs/performance.md")
    options = parser.parse_args()
    report = table(
        "", ["Job", f"Serial share, {MANY} threads", f"CPU seconds, {FEW}", f"and {MANY}",
             f"MiB spilled, {FEW}", f"and {MANY}"],
        (row(job, options) for job in JOBS.values() if job.group == "headline"))
    print(report)
    if options.page:
        replace_section(options.page, "bench/many_threads.py", report + "\n")


if __name__ == "__main__":
    main()
