#!/usr/bin/env python3
"""Writes the results of bench/run into a Markdown page, and their chart beside it.

The tables replace what lies between the page's two marks, or are added at its end with the marks.
The wide set's table goes likewise into wide-set.md, in the same folder. Of several results for one
job in one setting, the last counts.
"""

import argparse
import statistics
import sys
from collections.abc import Iterator
from pathlib import Path

sys.dont_write_bytecode = True  # Leave the source tree clean.

from chart import chart  # noqa: E402
from jobs import JOBS, SETS  # noqa: E402
from markdown import format_size, replace_section, table  # noqa: E402
from results import Result, Setting, format_lead, format_seconds, read_results  # noqa: E402
from scaling import scaling_tables  # noqa: E402

WRITER, WIDE_PAGE = "bench/report.py", "wide-set.md"
NAMES = {"spill": "spill", "duckdb": "DuckDB", "polars": "Polars", "gnu": "shell tools",
         "awk": "mawk", "spark": "Spark"}

BySetting = dict[Setting, list[Result]]


def describe(setting: Setting) -> str:
    parts = [f"{format_size(setting.size)} at {setting.memory_mib}M", setting.spill_args]
    if setting.peer_memory_mib != setting.memory_mib:
        parts.append(f"peers given {format_size(setting.peer_memory_mib << 20)}")
    return ", ".join(filter(None, [*parts, f"{setting.threads} threads", "cold" * setting.cold]))


def lead_cell(result: Result) -> str:
    lead = result.lead()
    return "" if lead is None else format_lead(lead) if lead[0] >= 1 else (
        f"**{format_lead(lead)}, slower**")


def summary(results: list[Result]) -> str:
    leads = {result.job: lead for result in results if (lead := result.lead())}
    mean = statistics.geometric_mean(ratio for ratio, _ in leads.values())
    is_bound = any(is_bound for _, is_bound in leads.values())
    slower = [job for job, (ratio, _) in leads.items() if ratio < 1]
    return (f"The geometric mean of {len(leads)} leads is {format_lead((mean, is_bound))}. spill is"
            + (f" slower on {len(slower)}: {', '.join(slower)}." if slower else " slower on none."))


def headline_table(setting: Setting, results: list[Result]) -> str:
    def cell(result: Result, tool: str) -> str:
        if (entry := result.entries.get(tool)) is None:
            return ""
        mark = "†" * (entry.given_mib > setting.peer_memory_mib and tool not in ("spill", "spark"))
        return format_seconds(entry) + f" ({entry.peak_mib:,.0f}{mark})" * (not entry.stopped)

    tools = [tool for tool in NAMES if any(tool in result.entries for result in results)]
    return table(f"### Headline: {describe(setting)}\n\n{summary(results)}",
                 ["Job", *map(NAMES.__getitem__, tools), "Lead"],
                 ([result.job, *(cell(result, tool) for tool in tools), lead_cell(result)]
                  for result in results))


def wide_table(wide: BySetting) -> str:
    def cells(result: Result | None) -> list[str]:
        if result is None or (peer := result.fastest_peer()) is None:
            return ["", "", ""]
        entry = result.entries[peer]
        return [format_seconds(result.entries["spill"]),
                "stopped" if entry.stopped else f"{NAMES[peer]} {format_seconds(entry)}",
                lead_cell(result)]

    columns = [{result.job: result for result in results} for results in wide.values()]
    return table(
        "",
        ["Job", *(title for setting in wide
                  for title in [f"spill, {format_size(setting.size)}", "Fastest peer", "Lead"])],
        ([job, *(cell for column in columns for cell in cells(column.get(job)))]
         for job in JOBS if any(job in column for column in columns)))


def by_setting(results: list[Result], groups: tuple[str, ...]) -> BySetting:
    found: BySetting = {}
    for result in results:
        if result.group in groups and result.job in JOBS and result.lead():
            found.setdefault(result.setting, []).append(result)
    order = list(JOBS)
    return {setting: sorted(found[setting], key=lambda result: order.index(result.job))
            for setting in sorted(found, key=lambda setting: -setting.size)}


def sections(results: list[Result], chart_path: Path) -> Iterator[str]:
    headline, wide = by_setting(results, SETS[:1]), by_setting(results, SETS[1:])
    panels = {f"Lead on the fastest peer: {describe(setting)}":
              {result.job: [result] for result in some} for setting, some in headline.items()}
    panels |= {f"The wide set, a dot for each job (hollow: at least): {describe(setting)}":
               {group: [result for result in some if result.group == group] for group in SETS[1:]}
               for setting, some in wide.items()}
    chart_path.write_text(chart(panels))
    yield f"![spill's lead on the fastest peer]({chart_path.name})\n"

    versions = {tool: entry.version for result in results for tool, entry in result.entries.items()}
    yield "Versions: " + ", ".join(f"{'coreutils' if tool == 'gnu' else NAMES[tool]} {version}"
                                   for tool, version in versions.items()) + ".\n"
    yield from (headline_table(setting, some) for setting, some in headline.items())
    yield from scaling_tables(results)
    if wide:
        replace_section(chart_path.with_name(WIDE_PAGE), WRITER, wide_table(wide) + "\n")
        yield f"### [The wide set]({WIDE_PAGE})\n\n" + "".join(
            f"- {describe(setting)}. {summary(some)}\n" for setting, some in wide.items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="such as build/results.jsonl")
    parser.add_argument("page", type=Path, help="such as docs/performance.md")
    options = parser.parse_args()
    try:
        results = read_results(options.results)
        report = "\n".join(["", *sections(results, options.page.with_suffix(".svg")), ""])
        replace_section(options.page, WRITER, report)
    except OSError as error:
        sys.exit(f"bench/report.py: {error}")


if __name__ == "__main__":
    main()
