"""One job on every tool: the rules of the contest, and the table of results."""

import os
import re
from dataclasses import dataclass, field, replace

from jobs import Job
from measure import Meter, Run, RunFailed
from tools import Limits, Tool

OUT_OF_MEMORY = re.compile("out of memory|memory exhausted|memory allocation|MemoryError", re.I)
MACHINE_MIB = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") >> 20

ROW = "{:<9}{:<17}{:<8}{:>9}{:>11}{:>10}  {}"
HEADER = ROW.format("shape", "job", "tool", "seconds", "given MiB", "peak MiB", "answer")


@dataclass
class Contest:
    """Runs jobs, prints their rows, and gathers what the summary needs."""

    tools: list[Tool]
    meter: Meter
    limits: Limits
    repeats: int
    ratios: list[float] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)

    def hold(self, shape: str, name: str, job: Job) -> None:
        seconds: dict[str, float] = {}
        answers: set[str] = set()
        for tool in self.tools:
            try:
                runs, limits = self.repeat(tool, job)
            except RunFailed as error:
                self.fail(shape, name, f"{tool.name}: {error}")
                continue
            if not runs:
                continue

            seconds[tool.name] = min(run.seconds for run in runs)
            peak_mib = max(run.peak_kib for run in runs) / 1024
            own_answers = {run.answer for run in runs}
            answers |= own_answers
            print(ROW.format(shape, name, tool.name, f"{seconds[tool.name]:.3f}", limits.memory_mib,
                             f"{peak_mib:.1f}", " or ".join(sorted(own_answers))), flush=True)
            if tool.name == "spill" and peak_mib > limits.memory_mib:
                self.fail(shape, name, f"spill held {peak_mib:.1f} MiB, which is over its budget")

        if len(answers) > 1:
            self.fail(shape, name, "the answers disagree")
        elif "spill" in seconds and len(seconds) > 1:
            spill_seconds = seconds.pop("spill")
            fastest = min(seconds, key=seconds.__getitem__)
            self.ratios.append(seconds[fastest] / spill_seconds)
            print(f"{shape:<9}{name:<17}spill is {self.ratios[-1]:.2f}x as fast as {fastest},"
                  " the fastest peer")
        print(flush=True)

    def repeat(self, tool: Tool, job: Job) -> tuple[list[Run], Limits]:
        """Returns the runs, none if the tool cannot do the job, and the limits that they had."""
        runs: list[Run] = []
        limits = self.limits
        while len(runs) < self.repeats and (script := tool.script(job, limits)):
            try:
                runs.append(self.meter.run(script, job.ordered))
            except RunFailed as error:
                runs, limits = [], replace(limits, memory_mib=2 * limits.memory_mib)
                if (tool.name == "spill" or not OUT_OF_MEMORY.search(str(error))
                        or limits.memory_mib > MACHINE_MIB):
                    raise
        return runs, limits

    def fail(self, shape: str, name: str, reason: str) -> None:
        self.failures.append(f"{shape} {name}: {reason}")
        summary = reason.partition("\n")[0]
        print(f"{shape:<9}{name:<17}FAILED: {summary}", flush=True)
