"""One job on every tool: the rules of the contest."""

import math
import re
from dataclasses import dataclass, field, replace

from inputs import Inputs
from jobs import Job
from measure import Run, RunFailed, measure
from results import Entry, Result, Setting, format_lead, format_seconds
from tools import MACHINE_MIB, Limits, Tool

OUT_OF_MEMORY = re.compile("out of memory|memory exhausted|memory allocation|MemoryError", re.I)
SMALL_INPUT_BYTES = 16 << 20  # Past this, awk cannot be the fastest.
GRACE_SECONDS = 0.5  # No peer is stopped sooner, so on small inputs every answer is compared.
# A tool's short runs go on until, at the best one's pace, they fill this for each repeat. The best
# of a few would be a millisecond off. The added runs do without GNU time, which costs as much.
REPEAT_SECONDS = 0.05

ROW = "{:<28}{:<8}{:>9}{:>9}{:>11}{:>10}  {}"
HEADER = ROW.format("job", "tool", "seconds", "CPU", "given MiB", "peak MiB", "answer")


@dataclass
class Contest:
    """Runs jobs, prints their rows, and gathers the failures."""

    tools: dict[str, Tool]
    repeats: int
    patient: bool  # Whether a peer may go on once another has beaten it.
    stop_at: float  # Times spill's seconds.
    failures: list[str] = field(default_factory=list)
    finished: dict[tuple[str, str, Setting, bool], list[Run]] = field(default_factory=dict)

    def hold(self, job: Job, inputs: Inputs, setting: Setting) -> Result | None:
        """Returns None if anything failed."""
        failures = len(self.failures)
        entries: dict[str, Entry] = {}
        answers: set[str] = set()
        job = replace(job, spill=f"{job.spill} {setting.spill_args}")
        for name in ["spill", *job.peers]:
            if name not in self.tools or (name == "awk" and setting.size > SMALL_INPUT_BYTES):
                continue
            tool = self.tools[name]
            try:
                runs, given_mib = self.run(tool, job, inputs, setting, self.limit_seconds(entries))
            except RunFailed as error:
                self.fail(job, f"{name}: {error}")
                continue
            best = min(runs, key=lambda run: run.seconds)
            entry = entries[name] = Entry(
                tool.version, round(best.seconds, 5), round(best.cpu_seconds, 5), given_mib,
                round(max(run.peak_mib for run in runs), 1), best.answer is None)
            answers |= {run.answer for run in runs if run.answer is not None}
            print(ROW.format(job.name, name, format_seconds(entry), f"{entry.cpu_seconds:.3f}",
                             given_mib, entry.peak_mib, best.answer or ""), flush=True)
            if name == "spill" and entry.peak_mib > given_mib:
                self.fail(job, f"spill held {entry.peak_mib} MiB, which is over its budget")

        if not agree(answers, job.tolerance):
            self.fail(job, "the answers disagree")
        if len(self.failures) > failures:
            return None
        result = Result(job.name, job.group, setting, entries)
        if lead := result.lead():
            print(f"{job.name:<28}lead {format_lead(lead)} on {result.fastest_peer()}"
                  + f"  SLOWER by {result.lag_ms():.1f} ms" * (lead[0] < 1), end="\n\n", flush=True)
        return result

    def limit_seconds(self, entries: dict[str, Entry]) -> float:
        limits = [entry.seconds * self.stop_at if name == "spill" else entry.seconds
                  for name, entry in entries.items() if name == "spill" or not self.patient]
        return max(min(limits, default=math.inf), GRACE_SECONDS)

    def run(self, tool: Tool, job: Job, inputs: Inputs, setting: Setting,
            limit_seconds: float) -> tuple[list[Run], int]:
        """Returns the runs, and the memory that they were given."""
        # A JVM cannot start in a small budget, and the rest of the machine is for its own needs.
        given_mib = {"spill": setting.memory_mib, "spark": MACHINE_MIB * 3 // 4}.get(
            tool.name, setting.peer_memory_mib)
        while True:
            script = tool.script(job, Limits(given_mib, setting.threads))
            try:
                return self.repeat(script, job, inputs, setting, limit_seconds), given_mib
            except RunFailed as error:
                given_mib *= 2
                if (tool.name == "spill" or not OUT_OF_MEMORY.search(str(error))
                        or given_mib > MACHINE_MIB):
                    raise

    def repeat(self, script: str, job: Job, inputs: Inputs, setting: Setting,
               limit_seconds: float) -> list[Run]:
        """Jobs that have a peer's script in common share its runs."""
        cold = setting.cold or job.cold
        runs = self.finished.setdefault((script, job.shape, setting, cold), [])
        while (len(runs) < self.repeats
               or len(runs) * min(run.seconds for run in runs) < self.repeats * REPEAT_SECONDS):
            run = measure(script, job, inputs, cold, limit_seconds, len(runs) < self.repeats)
            if run.answer is None:
                return runs or [run]
            runs.append(run)
        return runs

    def fail(self, job: Job, reason: str) -> None:
        self.failures.append(f"{job.name}: {reason}")
        print(f"{job.name:<28}FAILED: {reason.splitlines()[0]}", flush=True)


def agree(answers: set[str], tolerance: float) -> bool:
    if tolerance and answers:
        return max(map(float, answers)) <= min(map(float, answers)) * (1 + tolerance)
    return len(answers) <= 1
