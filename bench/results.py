"""What a contest found, and the file of JSON Lines that keeps it."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path


@dataclass(frozen=True)
class Setting:
    size: int
    memory_mib: int
    peer_memory_mib: int
    threads: int
    cold: bool
    spill_args: str = ""


@dataclass(frozen=True)
class Entry:
    """One tool's best run. If that was stopped, its seconds are only a lower bound."""

    version: str
    seconds: float
    cpu_seconds: float
    given_mib: int
    peak_mib: float
    stopped: bool


@dataclass(frozen=True)
class Result:
    job: str
    group: str  # The job's, or "scaling".
    setting: Setting
    entries: dict[str, Entry]  # By tool.

    def fastest_peer(self) -> str | None:
        peers = [(entry.stopped, entry.seconds, name) for name, entry in self.entries.items()
                 if name != "spill"]
        return min(peers)[-1] if peers else None

    def lead(self) -> tuple[float, bool] | None:
        """How many times as fast as the fastest peer spill is, and whether that is only a bound."""
        peer = self.fastest_peer()
        if peer is None or "spill" not in self.entries:
            return None
        entry = self.entries[peer]
        return entry.seconds / self.entries["spill"].seconds, entry.stopped

    def lag_ms(self) -> float:
        """How much longer spill takes than the fastest peer, of which there must be one."""
        peer = self.fastest_peer()
        assert peer is not None
        return 1000 * (self.entries["spill"].seconds - self.entries[peer].seconds)

    def append_to(self, path: Path) -> None:
        with open(path, "a") as file:
            print(json.dumps(asdict(self)), file=file)


def read_results(path: Path) -> list[Result]:
    """Of the results for one job in one setting, the last counts."""
    latest = {}
    for fields in map(json.loads, path.read_text().splitlines()):
        entries = {tool: Entry(**entry) for tool, entry in fields["entries"].items()}
        result = Result(fields["job"], fields["group"], Setting(**fields["setting"]), entries)
        latest[result.job, result.group, result.setting] = result
    return list(latest.values())


def format_lead(lead: tuple[float, bool]) -> str:
    ratio, is_bound = lead
    return f"> {ratio:.2g}x" if is_bound else f"{ratio:.{2 if ratio < 2 else 1}f}x"


def format_seconds(entry: Entry) -> str:
    return "> " * entry.stopped + f"{entry.seconds:.{4 if entry.seconds < 0.1 else 2}f}"
