"""Whole models on the CPU, beside ONNX Runtime with all its optimisations."""

from collections.abc import Callable, Iterator
from itertools import product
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
    expect_as_close,
    load_feeds,
    load_outputs,
    model_folders,
    on_threads,
    runner,
)
from harness.turns import take_turns

import onnx

FLOAT_MODELS = {"fastestdet", "magika", "minilm", "silero_vad", "ultraface"}
FLOAT_MODELS |= {"resnet18", "resnet50", "detector"}
QDQ_MODELS = {"resnet50_qdq", "mobilenetv2_qdq", "efficientnet_b0_qdq", "detector_qdq"}
DETECTORS = {"mask_rcnn", "ssdlite", "deeplabv3"}


def is_quantised(model: Path) -> bool:
    return any("QuantizeLinear" in node.op_type for node in onnx.load(model).graph.node)


def expect_agreement(folder: Path, ours: list[Array], theirs: list[Array]) -> None:
    """A quantised model's peer is its data set: without VNNI, ONNX Runtime's products saturate."""
    if not is_quantised(folder / "model.onnx"):
        for mine, other in zip(ours, theirs, strict=True):
            np.testing.assert_allclose(mine, other, rtol=1e-3, atol=1e-4)
        return
    unquantised = load_outputs(folder.with_name(folder.name.rpartition("_")[0]))
    for mine, other, exact in zip(ours, load_outputs(folder), unquantised, strict=True):
        expect_as_close(mine, other, exact)


def multiply_adds(run: Callable[[], object]) -> float:
    tercet.start_trace()
    run()
    tercet.stop_trace()
    return sum(kernel.flops for kernel in tercet.kernel_profile()) / 2


def measure(folder: Path, threads: int) -> Row:
    model, feeds = folder / "model.onnx", load_feeds(folder)
    actions = {library: runner(library, model, feeds, threads) for library in (OURS, RUNTIME)}
    expect_agreement(folder, actions[OURS](), actions[RUNTIME]())
    limit = (
        None if is_quantised(model) else limits.multiplying(multiply_adds(actions[OURS]), threads)
    )
    return row_of(folder.name, take_turns(actions, limit, rounds=15), 1e6)


def tables(wanted: Wanted) -> Iterator[Table]:
    folders = {folder.name: folder for folder in model_folders()}
    kinds = (
        ("Float32 models", FLOAT_MODELS, 1.5, 1.0),
        ("QDQ models", QDQ_MODELS, 1.1, 0.9),
        ("Detection and segmentation", DETECTORS, None, 1.0),
        ("Other models", folders.keys() - FLOAT_MODELS - QDQ_MODELS - DETECTORS, None, None),
    )
    for (kind, names, *targets), threads in product(kinds, THREAD_COUNTS):
        title = f"{kind}, {on_threads(threads)}"
        chosen = [name for name in folders if name in names and wanted(f"{title}: {name}")]
        rows = [measure(folders[name], threads) for name in chosen]
        target, least = targets if len(rows) == len(names) else (None, None)
        yield Table(title, "µs", rows, "FMA peak", target, least, [RUNTIME_VERSION])
