"""Models through ONNX Runtime with the provider, beside Tercet alone."""

import multiprocessing
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime
import onnxruntime_ep_tercet as plugin
import tercet
from harness.memory import peak_bytes, reset_peak, resident_bytes
from harness.results import OURS, Row, Table, Wanted, row_of
from harness.sessions import (
    RUNTIME_VERSION,
    Array,
    Feeds,
    driver_title,
    feeds_of,
    load_feeds,
    model_folders,
    one_node,
    uniform,
)
from harness.turns import take_turns

ALONE = "Tercet alone"
# The software drivers take seconds for each run of the others.
GPU_MODELS = {"fastestdet", "ultraface", "minilm", "mobilenetv2_qdq"}
RUNS_FOR_MEMORY = 4


@cache
def register() -> None:
    onnxruntime.register_execution_provider_library("tercet", plugin.get_library_path())


def opened(way: str, model: Path | bytes, feeds: Feeds, device: str) -> Callable[[], list[Array]]:
    if way == ALONE:
        session = tercet.InferenceSession(model, device, 1, strict=True)
        return lambda: session.run(None, feeds)
    register()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
    providers = [(plugin.get_ep_name(), {"device": device, "threads": 1, "strict": True})]
    runtime = onnxruntime.InferenceSession(model, options, providers, enable_fallback=0)
    parts = [part.ep_name for part in runtime.get_provider_graph_assignment_info()]
    if parts != [plugin.get_ep_name()]:
        raise AssertionError(f"{model!r} is not one part, but {parts}")
    return lambda: runtime.run(None, feeds)


def timed(folder: Path, device: str) -> Row:
    model, feeds = folder / "model.onnx", load_feeds(folder)
    actions = {way: opened(way, model, feeds, device) for way in (OURS, ALONE)}
    is_quantised = folder.name.endswith(("_qdq", "_int8"))
    for got, wanted in zip(actions[OURS](), actions[ALONE](), strict=True):
        error = np.linalg.norm(got - wanted) / np.linalg.norm(wanted)
        np.testing.assert_array_less(error, 0.2 if is_quantised else 1e-4)
    return row_of(folder.name, take_turns(actions, rounds=15 if device == "cpu" else 5), 1e3)


def memory_of(way: str, folder: Path) -> tuple[int, int]:
    """What stays in use, and the peak. Each way's fixed costs were paid for a model of one node."""
    one = feeds_of([uniform((1,))])
    opened(way, one_node("Neg", one), one, "cpu")()
    feeds = load_feeds(folder)
    before = reset_peak()
    run = opened(way, folder / "model.onnx", feeds, "cpu")
    for _ in range(RUNS_FOR_MEMORY):
        run()
    return resident_bytes() - before, peak_bytes() - before


def tables(wanted: Wanted) -> Iterator[Table]:
    for device in ("cpu", "opencl", "vulkan"):
        work = "through the provider"
        title = f"CPU {work}" if device == "cpu" else driver_title(device, work)
        rows = [
            timed(folder, device)
            for folder in model_folders()
            if (device == "cpu" or folder.name in GPU_MODELS) and wanted(f"{title}: {folder.name}")
        ]
        yield Table(title, "ms", rows, least=0.95, versions=[RUNTIME_VERSION])

    title, rows = "Memory through the provider", []
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(2, context, max_tasks_per_child=1) as processes:
        for folder in model_folders():
            if wanted(f"{title}: {folder.name}"):
                trials = processes.map(memory_of, (OURS, ALONE), (folder, folder))
                (ours, peak), (alone, lone_peak) = np.divide(list(trials), 2**20)
                remark = f"Peak {peak:.0f} to {lone_peak:.0f}"
                rows.append(Row(folder.name, ours, ALONE, alone, remark=remark))
    yield Table(title, "MiB", rows, least=0.83)
