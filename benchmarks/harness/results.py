"""What a suite gives: tables of Tercet's cost beside a peer's."""

import json
import statistics
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

Wanted = Callable[[str], bool]
"""Says whether the row with this label should be measured."""

OURS = "Tercet"
LIMIT = "the machine's limit"


@dataclass(frozen=True)
class Row:
    label: str
    ours: float
    peer: str
    theirs: float
    spread: float | None = None
    """The interquartile range of the ratio, over its median."""
    share: float | None = None
    """Of the machine's limit."""
    remark: str = ""

    @property
    def ratio(self) -> float:
        return self.theirs / self.ours


@dataclass(frozen=True)
class Table:
    title: str
    unit: str
    rows: list[Row]
    limit: str = ""
    """What the rows' shares are of."""
    target: float | None = None
    """For the geometric mean of the ratios."""
    least: float | None = None
    """For each ratio."""
    versions: list[str] = field(default_factory=list)
    further_targets: list[tuple[str, str, bool]] = field(default_factory=list)
    """Each with what is wanted, the worst figure, and whether that is enough."""

    @property
    def mean(self) -> float:
        return statistics.geometric_mean(row.ratio for row in self.rows)

    @property
    def worst(self) -> Row:
        return min(self.rows, key=lambda row: row.ratio)

    @property
    def meets_targets(self) -> bool:
        return self.mean >= (self.target or 0) and self.worst.ratio >= (self.least or 0)


def share_target(wanted: str, least: float, rows: Sequence[Row]) -> list[tuple[str, str, bool]]:
    if not rows:
        return []
    share, label = min((row.share or 0, row.label) for row in rows)
    return [(wanted.format(f"{least:.0%}"), f"{share:.0%} ({label})", share >= least)]


def row_of(label: str, costs: Mapping[str, Sequence[float]], scale: float, remark: str = "") -> Row:
    """Sets our median beside the best peer's. The costs come from the same rounds."""
    medians = {name: statistics.median(each) for name, each in costs.items()}
    ours, limit = medians.pop(OURS), medians.pop(LIMIT, None)
    peer = min(medians, key=medians.__getitem__)
    ratios = [a / b for a, b in zip(costs[peer], costs[OURS], strict=True)]
    low, middle, high = statistics.quantiles(ratios, method="inclusive")
    share = None if limit is None else limit / ours
    return Row(
        label, ours * scale, peer, medians[peer] * scale, (high - low) / middle, share, remark
    )


def save(tables: Sequence[Table], path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps([asdict(table) for table in tables]))


def load(path: Path) -> list[Table]:
    return [
        Table(**{**table, "rows": [Row(**row) for row in table["rows"]]})
        for table in json.loads(path.read_text())
    ]
