"""Writing the results as Markdown, into docs/performance.md, and as its chart."""

import os
import platform
import re
import subprocess
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import tercet

from harness.chart import draw_chart
from harness.places import ROOT
from harness.results import Row, Table

BEGIN = "<!-- benchmarks/run.sh writes all below. -->\n"
LEAD_BEGIN = "<!-- benchmarks/run.sh writes this table. -->\n"
LEAD_END = "<!-- End of the table. -->\n"
LEADING = "Arm models"
MOST_ROWS = 20


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"


def percent(share: float | None) -> str:
    return "" if share is None else f"{share:.0%}"


def grid(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Leaves out the columns that are empty."""
    cells = list(rows)
    kept = [i for i in range(len(heads)) if any(row[i] for row in cells)]
    rule = ["---"] + ["--:"] * (len(heads) - 1)
    return "".join(f"| {' | '.join(row[i] for i in kept)} |\n" for row in (heads, rule, *cells))


def cells_of(row: Row) -> list[str]:
    ratio = f"{row.ratio:.2f}" if row.ratio >= 0.995 else f"**{row.ratio:.2f}**"
    costs = [number(row.ours), row.peer, number(row.theirs)]
    return [row.label, *costs, ratio, percent(row.spread), percent(row.share), row.remark]


def as_markdown(table: Table) -> str:
    heads = [table.unit, "Tercet", "Best peer", "Peer", "Ratio", "Spread", f"Of {table.limit}", ""]
    return grid(heads, map(cells_of, table.rows))


def summary(tables: Sequence[Table]) -> str:
    def verdict(is_met: bool) -> str:
        return "yes" if is_met else "**no**"

    lines = []
    for table in tables:
        targets = {"mean": table.target, "worst": table.least}
        target = ", ".join(f"{name} {value:g}" for name, value in targets.items() if value)
        worst = f"{table.worst.ratio:.2f} ({table.worst.label})"
        met = verdict(table.meets_targets) if target else ""
        lines.append([table.title, f"{table.mean:.2f}", worst, target, met])
        for wanted, figure, is_met in table.further_targets:
            lines.append(["", "", figure, wanted, verdict(is_met)])
    return grid(["Work", "Geometric mean", "Worst row", "Target", "Met"], lines)


def overview(tables: Sequence[Table]) -> str:
    """For titles such as "Arm models, int8, timed": a grid for each way of measuring."""
    by_way: dict[str, dict[str, Table]] = {}
    for table in tables:
        _, precision, way = table.title.split(", ")
        by_way.setdefault(f"{way.capitalize()[0]}{way[1:]}, {table.unit}", {})[precision] = table
    grids = []
    for way, columns in by_way.items():
        lines: dict[str, dict[str, str]] = {}
        for precision, table in columns.items():
            for row in table.rows:
                model, ours, peer, theirs, ratio = cells_of(row)[:5]
                cell = f"{ours}, {theirs} ({peer}): {ratio}"
                lines.setdefault(re.sub("_(qdq|int8)$", "", model), {})[precision] = cell
        lines["Geometric mean"] = {name: f"{each.mean:.2f}" for name, each in columns.items()}
        cells = [[model, *(own.get(name, "") for name in columns)] for model, own in lines.items()]
        grids.append(grid([way, *columns], cells))
    return "\n".join(grids)


def describe_machine(tables: Sequence[Table]) -> str:
    listing = subprocess.run("lscpu", check=True, capture_output=True, text=True).stdout
    processor = re.findall(r"Model name:\s*(.*)", listing)[0]
    drivers = [f"{each.hardware} ({each.driver})" for each in tercet.devices()]
    versions = sorted({version for table in tables for version in table.versions})
    return (
        f"Measured on {processor}, {platform.machine()}, {len(os.sched_getaffinity(0))} cores, "
        f"with Tercet {tercet.__version__} and Python {platform.python_version()}.\n"
        f"Devices: {'; '.join(drivers)}.\nPeers and tools: {', '.join(versions)}.\n"
    )


def publish(tables: Sequence[Table], page: Path = ROOT / "docs/performance.md") -> None:
    chart = page.with_suffix(".svg")
    draw_chart(tables, chart)
    before, _, rest = page.read_text().partition(LEAD_BEGIN)
    text = rest.partition(LEAD_END)[2].partition(BEGIN)[0]
    parts = [
        before + LEAD_BEGIN,
        overview([table for table in tables if table.title.startswith(LEADING)]),
        LEAD_END + text + BEGIN,
        describe_machine(tables),
        f"![The ratio of each row, by table]({chart.name})\n",
        summary(tables),
    ]
    for table in tables:
        title, rows = table.title, table.rows
        if len(rows) > MOST_ROWS:
            title, rows = f"{title}: the losses", [row for row in rows if row.ratio < 0.995]
        if rows:
            listed = as_markdown(replace(table, rows=rows))
            parts.append(f"<details><summary>{title}</summary>\n\n{listed}\n</details>\n")
    page.write_text("\n".join(parts))
