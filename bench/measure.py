"""One timed run of a shell script: its wall time, its peak memory and a digest of its answer."""

import os
import shutil
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from jobs import OUTPUT

# Peaks come from GNU time. A process inherits the peak of the one that forked it, so asking the
# kernel from here would report this interpreter's size for any smaller program.
PRELUDE = """
    set -o pipefail
    timed() { command time --quiet --append --output=peaks --format=%M "$@"; }
"""


class RunFailed(Exception):
    """Carries what the script wrote to standard error."""


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_kib: int  # Summed over the stages of a pipeline.
    answer: str


@dataclass(frozen=True)
class Meter:
    folder: Path
    digest_program: Path
    cold: bool

    def run(self, script: str, ordered: bool) -> Run:
        scratch, peaks = self.folder / "tmp", self.folder / "peaks"
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir()
        peaks.write_text("")
        (self.folder / OUTPUT).unlink(missing_ok=True)
        os.sync()  # No tool pays for the writeback of the one before it.
        for path in filter(Path.is_file, self.folder.rglob("*")):
            set_cached(path, not self.cold)

        # Reading standard error to its end also waits for stages that bash does not: <(these).
        start = time.perf_counter()
        done = subprocess.run(
            ["bash", "-c", PRELUDE + script], cwd=self.folder,
            env={**os.environ, "TMPDIR": str(scratch)}, stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, errors="replace")
        seconds = time.perf_counter() - start

        if done.returncode != 0:
            raise RunFailed(f"status {done.returncode}: {done.stderr.strip()}")
        return Run(seconds, sum(map(int, peaks.read_text().split())), self.digest(ordered))

    def digest(self, ordered: bool) -> str:
        if not (self.folder / OUTPUT).exists():
            raise RunFailed(f"wrote no {OUTPUT}")
        command = [str(self.digest_program), *(["--ordered"] if ordered else [])]
        with open(self.folder / OUTPUT, "rb") as output:
            return subprocess.check_output(command, stdin=output, text=True).strip()


def set_cached(path: Path, cached: bool) -> None:
    """Reads a file into the page cache, or evicts it. Only synced pages can be evicted."""
    with open(path, "rb", buffering=0) as file:
        if cached:
            while file.read(1 << 20):
                pass
        else:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
