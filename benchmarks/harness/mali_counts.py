"""The instructions that a dispatch executes, from its code and the trip counts that it is given."""

import re

from harness.mali import Dispatch
from harness.mali_code import Code, Loop

WINOGRAD_TRIPS = 5  # At most, in either transform.


def outermost(code: Code, loop: Loop, without: Loop | None = None) -> Loop:
    around = [each for each in code.loops if each.holds(loop)]
    own = [each for each in around if not (without and each.holds(without))]
    return max([loop, *own], key=lambda each: each.size)


def trips_of(dispatch: Dispatch) -> list[float]:
    """Of the hot loop, and then of each loop around it."""
    text, runs = dispatch.program.text, dispatch.parameter("runs")
    if "#define STEPS_ALONG_X" in text:
        (shared,) = re.findall(r"#define SHARED_TAPS (\d+)", text)
        return [runs // int(shared)]
    vectors = dispatch.parameter("share", dispatch.parameter("vectors"))
    carries = -(-runs // dispatch.parameter("runs_per_carry", runs))
    if "#define HAS_WINDOW 0" in text:
        return [vectors, carries]
    return [runs * vectors // dispatch.parameter("chunks"), runs, carries]


def in_sums(dispatch: Dispatch) -> float:
    code = dispatch.program.code
    *unmasked, hot = code.hot_loops
    around = sorted((each for each in code.loops if each.holds(hot)), key=lambda each: each.size)
    skipped = [outermost(code, each, without=hot) for each in unmasked]
    total: float = code.instructions - sum(each.size for each in skipped)
    inner = 0
    for loop, count in zip([hot, *around], trips_of(dispatch), strict=False):
        size = loop.size - sum(each.size for each in skipped if loop.holds(each))
        total += (size - inner) * (count - 1)
        inner = size
    return total


def in_transform(code: Code, is_last: bool) -> float:
    """No tile is taken for an outlier."""
    skipped = {outermost(code, each) for each in code.hot_loops if is_last}
    first = next(each for each in code.loops if each.multiply_adds)
    return (
        code.instructions - sum(each.size for each in skipped) + (WINOGRAD_TRIPS - 1) * first.size
    )


def executed(dispatch: Dispatch) -> float:
    """By all its invocations, from above: every tile is taken to need masks, and every branch to
    be taken. Only the loops of products and of Winograd's transforms count more than once."""
    program, code = dispatch.program, dispatch.program.code
    invocations = dispatch.groups * program.group_size
    if "#define CONTRAST" in program.text:
        total = in_transform(code, is_last=program.is_product)
    elif program.is_product and code.hot_loops:
        total = in_sums(dispatch)
    else:
        total = code.instructions
    last = max(code.loops, key=lambda each: each.last, default=None)
    if program.is_product and last and all(last.first > each.last for each in code.hot_loops):
        # It stores the four rows of a tile, or a team's first warp of four adds up 16 shares.
        total += 3 * last.size
    return total * invocations
