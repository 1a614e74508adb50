"""Whole models on the CPU, beside ONNX Runtime with all its optimisations."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import tercet
from harness import limits
from harness.results import OURS, Row, Table, Wanted, row_of
from harness.sessions import (
    RUNTIME,
    RUNTIME_VERSION,
    THREAD_COUNTS,
    Array,
    load_feeds,
    model_folders,
    on_threads,
    runner,
)
from harness.turns import take_turns

import onnx

# The targets are for these together.
JUDGED = {"fastestdet", "magika", "minilm", "resnet18", "silero_vad", "ultraface"}


def is_quantised(model: Path) -> bool:
    return any("QuantizeLinear" in node.op_type for node in onnx.load(model).graph.node)


def expect_agreement(model: Path, ours: list[Array], theirs: list[Array]) -> None:
    for mine, other in zip(ours, theirs, strict=True):
        if is_quantised(model):  # Roundings drift apart; scripts/check_models.sh looks closer.
            np.testing.assert_array_less(np.linalg.norm(mine - other), 0.03 * np.linalg.norm(other))
        else:
            np.testing.assert_allclose(mine, other, rtol=1e-3, atol=1e-4)


def multiply_adds(run: Callable[[], object]) -> float:
    tercet.start_trace()
    run()
    tercet.stop_trace()
    return sum(kernel.flops for kernel in tercet.kernel_profile()) / 2


def measure(folder: Path, threads: int) -> Row:
    model, feeds = folder / "model.onnx", load_feeds(folder)
    actions = {library: runner(library, model, feeds, threads) for library in (OURS, RUNTIME)}
    expect_agreement(model, actions[OURS](), actions[RUNTIME]())
    limit = (
        None if is_quantised(model) else limits.multiplying(multiply_adds(actions[OURS]), threads)
    )
    return row_of(folder.name, take_turns(actions, limit, rounds=15), 1e6)


def tables(wanted: Wanted) -> Iterator[Table]:
    for kind, quantised in (("Models", False), ("Int8 models", True)):
        folders = [
            each for each in model_folders() if is_quantised(each / "model.onnx") == quantised
        ]
        for threads in THREAD_COUNTS:
            title = f"{kind}, {on_threads(threads)}"
            rows = [measure(each, threads) for each in folders if wanted(f"{title}: {each.name}")]
            target, least = (1.15, 0.9) if JUDGED <= {row.label for row in rows} else (None, None)
            yield Table(title, "µs", rows, "FMA peak", target, least, [RUNTIME_VERSION])
