"""The tools: where each is installed, and the shell script that runs a job on it at its best.

Scripts run under measure.py, which defines `timed` and points $TMPDIR at a scratch folder.
"""

import os
import re
import shlex
import shutil
import subprocess
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

from jobs import OUTPUT, Job

MACHINE_MIB = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") >> 20


@dataclass(frozen=True)
class Limits:
    memory_mib: int
    threads: int


@dataclass(frozen=True)
class Tool(ABC):
    name: str
    program: str
    version: str
    build: Path

    @abstractmethod
    def script(self, job: Job, limits: Limits) -> str:
        """The job must have words for this tool."""

    def timed(self, *arguments: str) -> str:
        return shlex.join(["timed", self.program, *arguments])


def answering(command: str) -> str:
    return command if OUTPUT in command else f"{command} > {OUTPUT}"


class Spill(Tool):
    def script(self, job: Job, limits: Limits) -> str:
        return answering(
            f"timed {shlex.quote(str(self.build / job.program))} --memory {limits.memory_mib}M"
            f' --threads {limits.threads} --tmp "$TMPDIR" {job.spill}')


class DuckDB(Tool):
    def script(self, job: Job, limits: Limits) -> str:
        form = "HEADER true" if job.csv else r"HEADER false, DELIMITER '\t', QUOTE '', ESCAPE ''"
        before, _, query = job.peers[self.name].rpartition(";\n")
        return self.timed("-init", os.devnull, "-c", f"""
            SET memory_limit = '{limits.memory_mib}MiB';
            SET threads = {limits.threads};
            SET temp_directory = getenv('TMPDIR');
            SET preserve_insertion_order = {job.ordered};
            {before};
            COPY ({query}) TO '{OUTPUT}' (FORMAT csv, {form});""")


class Polars(Tool):
    def script(self, job: Job, limits: Limits) -> str:
        settings = (f"POLARS_MAX_THREADS={limits.threads} POLARS_OOC_SPILL_DIR=$TMPDIR"
                    f" POLARS_OOC_MEMORY_BUDGET_MB={limits.memory_mib} ")
        form = "" if job.csv else "separator='\\t', include_header=False, quote_style='never',"
        before, _, frame = job.peers[self.name].rpartition(";\n")
        return settings + self.timed("-c", (
            "import polars as pl; c = pl.col; s = c('line')\n"
            f"pl.Config.set_engine_affinity('streaming')\n{before}\n"
            f"({frame}).lazy().sink_csv('{OUTPUT}', {form} maintain_order={job.ordered})"))


class Gnu(Tool):
    """The shell's tools: coreutils, mawk, ripgrep and the compressors."""

    def script(self, job: Job, limits: Limits) -> str:
        # `sorted PERCENT ARGUMENT...` sorts in that share of the memory.
        sort = self.timed(f"--parallel={limits.threads}")
        return f"""
            export LC_ALL=C
            sorted() {{ {sort} -S $(({limits.memory_mib} * 1024 * $1 / 100))K "${{@:2}}"; }}
            {answering(job.peers[self.name])}"""


class Awk(Tool):
    def script(self, job: Job, limits: Limits) -> str:
        return answering(
            self.timed(job.peers[self.name] + r' END { printf "%.0f\n", n }', "all.txt"))


class Spark(Tool):
    """Local mode, through `spill --on`. The memory is the heap."""

    def script(self, job: Job, limits: Limits) -> str:
        return answering(
            f"SPARK_HOME={shlex.quote(str(Path(self.program).parents[1]))} SPARK_LOCAL_DIRS=$TMPDIR"
            f" SPARK_LOCAL_IP=127.0.0.1 timed {shlex.quote(str(self.build / 'spill'))}"
            f" --on 'local[{limits.threads}]' --driver-memory {limits.memory_mib}m"
            " --conf spark.ui.enabled=false --conf spark.driver.maxResultSize=0"
            f" --conf spark.serializer=org.apache.spark.serializer.KryoSerializer {job.spill}")


# For each tool: its class, its program, and the arguments that make it print its version.
TOOLS: dict[str, tuple[type[Tool], str, list[str]]] = {
    "spill": (Spill, "spill", ["--version"]),
    "duckdb": (DuckDB, "duckdb", ["--version"]),
    "polars": (Polars, "python3", ["-c", "import polars; print(polars.__version__)"]),
    "gnu": (Gnu, "sort", ["--version"]),
    "awk": (Awk, "mawk", ["-W", "version"]),
    "spark": (Spark, "spark-submit", ["--version"]),
}


def find_tool(name: str, build: Path, prefixes: list[Path]) -> Tool | None:
    """Looks in the build, in the bin/ of each prefix, and then on PATH."""
    kind, program, version_arguments = TOOLS[name]
    for folder in [build, *(prefix / "bin" for prefix in prefixes), None]:
        if path := shutil.which(program, path=folder):
            done = subprocess.run([path, *version_arguments], stdin=subprocess.DEVNULL,
                                  capture_output=True, text=True)
            version = re.search(r"(?<![\d.])(\d+\.\d+(\.\d+)?)(?![\d.])",
                                done.stdout or done.stderr)
            if done.returncode == 0 and version:
                return kind(name, os.path.abspath(path), version[1], build)
    return None
