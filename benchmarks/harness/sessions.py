"""ONNX models, in Tercet and in ONNX Runtime."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import tercet
from numpy.typing import NDArray

import onnx
from harness.places import BUILD
from harness.results import OURS
from onnx import helper, numpy_helper

Array = NDArray[Any]
Feeds = Mapping[str, Array]

RUNTIME = "ONNX Runtime"
RUNTIME_VERSION = f"{RUNTIME} {onnxruntime.__version__}"
THREAD_COUNTS = (1, 2)


def on_threads(threads: int) -> str:
    return "1 thread" if threads == 1 else f"{threads} threads"


def driver_title(device: str, work: str) -> str:
    api = "OpenCL" if device == "opencl" else "Vulkan"
    return f"{api} {work}" + (", software driver" if tercet.Device(device).info.is_software else "")


def uniform(shape: tuple[int, ...], low: float = -1, high: float = 1, seed: int = 0) -> Array:
    return np.random.default_rng(seed).random(shape, np.float32) * (high - low) + low


def feeds_of(inputs: Sequence[Array]) -> Feeds:
    return {f"x{i}": x for i, x in enumerate(inputs)}


def one_node(op_type: str, feeds: Feeds, weights: Sequence[Array] = (), **attributes: Any) -> bytes:
    declared = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
        for name, x in feeds.items()
    ]
    constants = [numpy_helper.from_array(x, f"w{i}") for i, x in enumerate(weights)]
    node = helper.make_node(op_type, [*feeds, *(x.name for x in constants)], ["y"], **attributes)
    graph = helper.make_graph([node], op_type, declared, [onnx.ValueInfoProto(name="y")], constants)
    model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 20)])
    return bytes(model.SerializeToString())


def open_session(library: str, model: Path | bytes, threads: int) -> Any:
    if library == OURS:
        return tercet.InferenceSession(model, "cpu", threads)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def runner(
    library: str, model: Path | bytes, feeds: Feeds, threads: int
) -> Callable[[], list[Array]]:
    run = open_session(library, model, threads).run
    return lambda: run(None, feeds)


def expect_as_close(ours: Array, theirs: Array, unquantised: Array) -> None:
    """A quantised model's roundings drift apart, so it is held to the peer's distance from float32."""
    np.testing.assert_array_less(
        np.linalg.norm(ours - unquantised), 1.25 * np.linalg.norm(theirs - unquantised)
    )


def model_folders() -> list[Path]:
    """Those that scripts/models wrote, and any in the folder $TERCET_MODELS."""
    places = (os.environ.get("TERCET_MODELS"), BUILD / "models", BUILD / "benchmarks/models")
    roots = [Path(root) for root in (*places, BUILD / "detectors") if root]
    return [model.parent for root in roots for model in sorted(root.glob("*/model.onnx"))]


def load_feeds(folder: Path) -> Feeds:
    """The first data set of a folder in the layout of ONNX's tests."""
    names = [each.name for each in tercet.load_onnx(folder / "model.onnx").inputs]
    return {
        name: numpy_helper.to_array(onnx.load_tensor(folder / f"test_data_set_0/input_{i}.pb"))
        for i, name in enumerate(names)
    }


def load_outputs(folder: Path) -> list[Array]:
    """What that data set expects."""
    files = sorted(folder.glob("test_data_set_0/output_*.pb"))
    return [numpy_helper.to_array(onnx.load_tensor(file)) for file in files]
