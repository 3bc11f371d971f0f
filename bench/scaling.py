"""spill against itself, with fewer threads, less memory or more data."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from markdown import format_size, table
from results import Result, Setting

# From one setting, the two that each comparison needs.
SCALINGS: dict[str, Callable[[Setting], tuple[Setting, Setting]]] = {
    "threads": lambda base: (base, replace(base, threads=1)),
    "memory": lambda base: (base, replace(base, memory_mib=base.memory_mib // 8)),
    "size": lambda base: (replace(base, cold=True), replace(base, cold=True, size=10 * base.size)),
}


def comparisons(name: str, results: list[Result]) -> Iterator[tuple[Result, Result]]:
    found = {(result.job, result.setting): result for result in results
             if result.group == "scaling"}
    for (job, setting), result in found.items():
        base, other = SCALINGS[name](setting)
        if base == setting != other and (job, other) in found:
            yield result, found[job, other]


def cells(name: str, base: Result, other: Result) -> dict[str, str]:
    usual, varied = base.entries["spill"], other.entries["spill"]
    ratio = varied.seconds / usual.seconds
    if name == "threads":
        labels = f"{base.setting.threads} threads", "1 thread"
        figures = {"Speed-up": f"{ratio:.2f}x"}
    elif name == "memory":
        labels = f"{base.setting.memory_mib}M", f"{other.setting.memory_mib}M"
        figures = {"Time": f"{ratio:.2f}x", "Peak MiB": f"{varied.peak_mib:.0f}"}
    else:
        labels = format_size(base.setting.size), format_size(other.setting.size)
        figures = {"Time per byte": f"{ratio * base.setting.size / other.setting.size:.2f}x"}
    return {"Job": base.job, labels[0]: f"{usual.seconds:.2f}", labels[1]: f"{varied.seconds:.2f}",
            **figures}


def scaling_tables(results: list[Result]) -> Iterator[str]:
    for name in SCALINGS:
        tables: dict[Setting, list[dict[str, str]]] = {}
        for base, other in comparisons(name, results):
            tables.setdefault(base.setting, []).append(cells(name, base, other))
        for setting, rows in tables.items():
            cache = "cold" if setting.cold else "warm"
            yield table(f"### Scaling with {name}: {format_size(setting.size)}, {cache} cache",
                        list(rows[0]), (list(row.values()) for row in rows))
