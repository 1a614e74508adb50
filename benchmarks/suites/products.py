"""SGEMM beside ONNX Runtime, as a model of one node."""

from collections.abc import Iterator

import numpy as np
from harness import limits
from harness.results import OURS, Row, Table, Wanted, row_of, share_target
from harness.sessions import (
    RUNTIME,
    RUNTIME_VERSION,
    THREAD_COUNTS,
    feeds_of,
    on_threads,
    one_node,
    runner,
    uniform,
)
from harness.turns import take_turns

# Rows, depth and columns. MiniLM's are for 128 tokens, and ResNet-18's are its convolutions.
SHAPES = {
    "Square": [(side, side, side) for side in (256, 512, 1024, 2048)],
    "MiniLM": [(128, 384, 384), (128, 384, 1536), (128, 1536, 384)],
    "ResNet": [
        (12544, 147, 64),
        (3136, 576, 64),
        (784, 1152, 128),
        (196, 2304, 256),
        (49, 4608, 512),
    ],
}


def measure(label: str, shape: tuple[int, int, int], threads: int) -> Row:
    """The right factor is a weight, which both pack ahead, unless the product is square."""
    rows, depth, columns = shape
    factors = [uniform((rows, depth)), uniform((depth, columns), seed=1)]
    fed = 2 if rows == depth == columns else 1
    feeds = feeds_of(factors[:fed])
    model = one_node("MatMul", feeds, factors[fed:])
    actions = {library: runner(library, model, feeds, threads) for library in (OURS, RUNTIME)}
    np.testing.assert_allclose(actions[OURS]()[0], actions[RUNTIME]()[0], atol=1e-3)
    limit = limits.multiplying(rows * depth * columns, threads)
    return row_of(label, take_turns(actions, limit, rounds=15), 1e6)


def tables(wanted: Wanted) -> Iterator[Table]:
    labelled = {
        f"{kind}, {' x '.join(map(str, shape))}": shape
        for kind, shapes in SHAPES.items()
        for shape in shapes
    }
    for threads in THREAD_COUNTS:
        title = f"SGEMM, {on_threads(threads)}"
        rows = [
            measure(k, shape, threads) for k, shape in labelled.items() if wanted(f"{title}: {k}")
        ]
        large = [row for row in rows if min(labelled[row.label]) >= 1024]
        further = share_target("{} of FMA peak from 1024 up", 0.8, large)
        yield Table(title, "µs", rows, "FMA peak", 1.0, None, [RUNTIME_VERSION], further)
