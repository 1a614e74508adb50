"""The chart of docs/performance.md: a line for each table, and a dot for each of its rows."""

from collections.abc import Sequence
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from harness.results import Table

WIN, LOSS = "#2b6cb0", "#c53030"
TICKS = [0.125, 0.25, 0.5, 1, 2, 4, 8, 16, 32]


def draw_chart(tables: Sequence[Table], path: Path) -> None:
    figure = Figure((9, 1.2 + 0.25 * len(tables)), layout="constrained")
    axes = figure.subplots()
    places = range(len(tables))
    for wins, colour, label in ((True, WIN, "Tercet wins"), (False, LOSS, "Tercet loses")):
        dots = [
            (row.ratio, y) for y in places for row in tables[y].rows if (row.ratio >= 1) == wins
        ]
        xs, ys = [x for x, _ in dots], [y for _, y in dots]
        axes.plot(xs, ys, "o", color=colour, alpha=0.5, markersize=4, label=label)
    axes.plot([table.mean for table in tables], places, "k|", markersize=12, label="Geometric mean")
    axes.axvline(1, color="grey", linewidth=0.8)
    axes.set_xscale("log")
    axes.set_xticks(TICKS, [f"{tick:g}" for tick in TICKS])
    axes.minorticks_off()
    axes.set_xlabel("The best peer's cost over Tercet's")
    axes.set_yticks(places, [table.title for table in tables])
    axes.set_ylim(len(tables) - 0.5, -0.5)
    axes.grid(axis="y", color="#eeeeee")
    figure.legend(loc="outside upper right", ncols=3, frameon=False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "tercet"}):
        figure.savefig(path, metadata={"Date": None})
