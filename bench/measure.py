"""One timed run of a shell script: its times, its peak memory and a digest of its answer."""

import contextlib
import os
import resource
import shutil
import signal
import subprocess
import threading
import time
from dataclasses import dataclass
from pathlib import Path

from inputs import Inputs
from jobs import OUTPUT, Job

# Peaks come from GNU time. A process inherits the peak of the one that forked it, so asking the
# kernel from here would report this interpreter's size for any smaller program.
WITH_PEAKS = 'timed() { command time --quiet --append --output=peaks --format=%M "$@"; }'
WITHOUT_PEAKS = 'timed() { "$@"; }'


class RunFailed(Exception):
    """Carries what the script wrote to standard error."""


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float = 0
    peak_mib: float = 0  # Summed over the stages of a pipeline.
    answer: str | None = None  # None if it was stopped.


def measure(script: str, job: Job, inputs: Inputs, cold: bool, limit_seconds: float,
            with_peak: bool = True) -> Run:
    prelude = f"set -o pipefail; {WITH_PEAKS if with_peak else WITHOUT_PEAKS}\n"
    files = inputs.provide(script)
    scratch, peaks = inputs.folder / "tmp", inputs.folder / "peaks"
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(parents=True)
    peaks.write_text("")
    (inputs.folder / OUTPUT).unlink(missing_ok=True)
    os.sync()  # No tool pays for the writeback of the one before it.
    for path in files:
        set_cached(path, not cold)

    start, cpu_start = time.perf_counter(), children_cpu_seconds()
    status, errors = run_shell(prelude + script, scratch, limit_seconds)
    seconds, cpu_seconds = time.perf_counter() - start, children_cpu_seconds() - cpu_start

    if status != 0 and seconds >= limit_seconds:
        return Run(limit_seconds)
    if status != 0:
        raise RunFailed(f"status {status}: {errors.strip()}")
    peak_mib = sum(map(int, peaks.read_text().split())) / 1024
    return Run(seconds, cpu_seconds, peak_mib, answer_in(inputs, job))


def run_shell(script: str, scratch: Path, limit_seconds: float) -> tuple[int, str]:
    with subprocess.Popen(
            ["bash", "-c", script], cwd=scratch.parent, env=os.environ | {"TMPDIR": str(scratch)},
            stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE,
            errors="replace", start_new_session=True) as shell:

        def stop() -> None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)

        # Not communicate's timeout, which polls for the exit and so adds milliseconds.
        timer = threading.Timer(min(limit_seconds, threading.TIMEOUT_MAX), stop)
        timer.start()
        try:
            # Reading standard error to its end also waits for stages that bash does not: <(these).
            errors = shell.communicate()[1]
        except KeyboardInterrupt:
            stop()
            raise
        finally:
            timer.cancel()
    return shell.returncode, errors


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def answer_in(inputs: Inputs, job: Job) -> str:
    path = inputs.folder / OUTPUT
    if job.answer:
        subprocess.run(f"{job.answer} > {OUTPUT}", shell=True, cwd=inputs.folder, check=True,
                       env=os.environ | {"PATH": f"{inputs.build}:{os.environ['PATH']}"})
    if not path.exists():
        raise RunFailed(f"wrote no {OUTPUT}")
    if path.stat().st_size < 40 and (text := path.read_text()).count("\n") == 1:
        return text.strip().replace("\t", " ")
    command = [str(inputs.build / "spill-digest"), *(["--ordered"] if job.ordered else [])]
    with open(path, "rb") as output:
        return subprocess.check_output(command, stdin=output, text=True).strip()


def set_cached(path: Path, cached: bool) -> None:
    """Reads a file into the page cache, or evicts it. Only synced pages can be evicted.

    The bytes are really copied, as on a virtual machine the first to touch a page pays for it.
    """
    with open(path, "rb", buffering=0) as file:
        if cached:
            while file.read(1 << 16):
                pass
        else:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
