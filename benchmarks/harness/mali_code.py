"""The loops in the Valhall code that Mesa prints, and the summary that it gives for any Mali."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

MULTIPLY_ADDS = {"FMA.f32": 1, "FMA.v2f16": 2, "IDPADD": 4}


@dataclass(frozen=True)
class Loop:
    first: int
    last: int
    """Positions among the instructions. The last is the branch back."""
    multiply_adds: int
    spill_accesses: int

    @property
    def size(self) -> int:
        return self.last - self.first + 1

    @property
    def cost(self) -> float:
        """Instructions per multiply-add."""
        return self.size / self.multiply_adds

    def holds(self, other: "Loop") -> bool:
        return self != other and self.first <= other.first and other.last <= self.last


@dataclass(frozen=True)
class Code:
    errors: list[str]
    instructions: int = 0
    registers: int = 0
    spills: int = 0
    loops: Sequence[Loop] = ()
    """Only for Valhall, like the next."""
    multiply_adds: int = 0

    @property
    def hot_loops(self) -> list[Loop]:
        """The innermost that are densest in multiply-adds. A convolution has one without masks and one with."""
        inner = [
            a for a in self.loops if not any(a.holds(b) and b.multiply_adds for b in self.loops)
        ]
        # A fused map may have more of them, but far fewer for its size.
        best = min((a for a in inner if a.multiply_adds), key=lambda a: a.cost, default=None)
        most = best.multiply_adds if best else 0
        return sorted((a for a in inner if a.multiply_adds == most > 0), key=lambda a: a.size)


def multiply_adds_of(line: str) -> int:
    return sum(count for name, count in MULTIPLY_ADDS.items() if line.startswith(name))


def loops_in(lines: Sequence[str]) -> list[Loop]:
    ends: dict[int, int] = {}
    for last, line in enumerate(lines):
        if back := re.match(r"BRANCH.*offset:(-\d+)", line):
            ends[last + 1 + int(back[1])] = last
    return [
        Loop(
            first,
            last,
            sum(map(multiply_adds_of, lines[first : last + 1])),
            sum("thread_local_pointer" in line for line in lines[first : last + 1]),
        )
        for first, last in ends.items()
    ]


def read_code(printed: str) -> Code:
    """Of one shader. Rusticl compiles two variants, and the last counts."""
    errors = re.findall(r"^(?:MESA: )?error: .*", printed, re.MULTILINE)
    summaries = list(re.finditer(r"^.* shader: (\d+) inst.*", printed, re.MULTILINE))
    if not summaries:
        return Code(errors or ["Mesa printed no code"])
    summary = summaries[-1]
    count = int(summary[1])
    # The listing is the last thing before its summary, and is indented by three spaces.
    lines = re.findall(r"^   ([A-Z].*)", printed[: summary.start()], re.MULTILINE)
    (registers,) = re.findall(r"(\d+) registers", summary[0])
    (spills,) = re.findall(r"(\d+):\d+ spills", summary[0])
    listing = lines[-count - 64 :]
    products = sum(map(multiply_adds_of, listing))
    return Code(errors, count, int(registers), int(spills), loops_in(listing), products)
