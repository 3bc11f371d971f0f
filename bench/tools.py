"""The tools: where each is installed, and the shell script that runs a job on it at its best.

Scripts run under measure.py, which defines `timed` and points $TMPDIR at a scratch folder.
"""

import os
import shlex
import shutil
import subprocess
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

from jobs import OUTPUT, Job


@dataclass(frozen=True)
class Limits:
    memory_mib: int
    threads: int


@dataclass(frozen=True)
class Tool(ABC):
    name: str
    command: list[str]
    version: str

    @abstractmethod
    def script(self, job: Job, limits: Limits) -> str | None:
        """Returns None if this tool cannot do the job."""

    def timed(self, *arguments: str) -> str:
        return shlex.join(["timed", *self.command, *arguments])


class Spill(Tool):
    def script(self, job: Job, limits: Limits) -> str:
        program, *extra = self.command
        return (f"timed {shlex.quote(program)} {job.spill} --memory {limits.memory_mib}M"
                f' --threads {limits.threads} --tmp "$TMPDIR" {shlex.join(extra)}')


class DuckDB(Tool):
    def script(self, job: Job, limits: Limits) -> str | None:
        form = "HEADER true" if job.csv else r"HEADER false, DELIMITER '\t', QUOTE '', ESCAPE ''"
        # The default read buffers are no faster, and take much of a small memory_limit.
        return job.duckdb and self.timed("-init", os.devnull, "-c", rf"""
            SET memory_limit = '{limits.memory_mib}MiB';
            SET threads = {limits.threads};
            SET temp_directory = getenv('TMPDIR');
            SET preserve_insertion_order = {job.ordered};
            CREATE MACRO lines(path) AS TABLE FROM read_csv(
                path, columns = {{'line': 'VARCHAR'}}, auto_detect = false, header = false,
                delim = '\t', quote = '', escape = '', buffer_size = 2097152);
            COPY ({job.duckdb}) TO '{OUTPUT}' (FORMAT csv, {form});""")


class Polars(Tool):
    def script(self, job: Job, limits: Limits) -> str | None:
        settings = (f"POLARS_MAX_THREADS={limits.threads} POLARS_OOC_SPILL_DIR=$TMPDIR"
                    f" POLARS_OOC_MEMORY_BUDGET_MB={limits.memory_mib} ")
        form = "" if job.csv else "separator='\\t', include_header=False, quote_style='never',"
        return job.polars and settings + self.timed("-c", (
            "import polars as pl; lines = pl.scan_lines;"
            f"({job.polars}).sink_csv('{OUTPUT}', {form}"
            f" maintain_order={job.ordered}, engine='streaming')"))


class Gnu(Tool):
    def script(self, job: Job, limits: Limits) -> str | None:
        # `sorted PERCENT ARGUMENT...` sorts in that share of the memory.
        sort = self.timed(f"--parallel={limits.threads}")
        return job.gnu and f"""
            export LC_ALL=C
            sorted() {{ {sort} -S $(({limits.memory_mib} * 1024 * $1 / 100))K "${{@:2}}"; }}
            {job.gnu} > {OUTPUT}"""


# For each peer: its class, its program, and the arguments that make it print its version.
PEERS: dict[str, tuple[type[Tool], str, list[str]]] = {
    "duckdb": (DuckDB, "duckdb", ["--version"]),
    "polars": (Polars, "python3", ["-c", "import polars; print(polars.__version__)"]),
    "gnu": (Gnu, "sort", ["--version"]),
}


def find_spill(program: Path, extra_arguments: list[str]) -> Tool:
    version = first_line([str(program), "--version"]) or "unknown version"
    return Spill("spill", [str(program), *extra_arguments], version)


def find_peer(name: str, prefixes: list[Path]) -> Tool | None:
    """Looks in the bin/ of each prefix, then on PATH."""
    kind, program, version_arguments = PEERS[name]
    for folder in [*(prefix / "bin" for prefix in prefixes), None]:
        path = shutil.which(program, path=folder)
        if path and (version := first_line([path, *version_arguments])):
            return kind(name, [os.path.abspath(path)], version)
    return None


def first_line(command: list[str]) -> str:
    """Returns "" if the command fails."""
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    return done.stdout.partition("\n")[0] if done.returncode == 0 else ""
