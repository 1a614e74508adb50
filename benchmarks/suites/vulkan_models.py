"""Convolutional models on the Vulkan driver, beside ncnn's back end. Both compute in float32."""

import multiprocessing
import os
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import ncnn
import numpy as np
import tercet
from harness.peer_formats import for_ncnn
from harness.results import OURS, Row, Table, Wanted, row_of
from harness.sessions import Array, driver_title, load_feeds, model_folders
from harness.turns import take_turns

MODELS = ("fastestdet", "ultraface", "resnet18")
# ncnn is timed with and without Winograd's convolution.
WINOGRAD = {"ncnn": True, "ncnn, no Winograd": False}
TUNED = f"{OURS}, tuned"

Run = Callable[[], list[Array]]


def in_tercet(gpu: tercet.Device, folder: Path) -> Run:
    session = tercet.InferenceSession(folder / "model.onnx", gpu, strict=True)
    feeds = load_feeds(folder)
    return lambda: session.run(None, feeds)


def in_ncnn(library: str, folder: Path, scratch: Path) -> Run:
    net = ncnn.Net()
    net.opt.use_vulkan_compute = True
    net.opt.use_fp16_packed = net.opt.use_fp16_storage = net.opt.use_fp16_arithmetic = False
    net.opt.use_winograd_convolution = WINOGRAD[library]
    net.set_vulkan_device(0)
    net.load_param(str(scratch / "model.ncnn.param"))
    net.load_model(str(scratch / "model.ncnn.bin"))
    (image,) = (x[0].copy() for x in load_feeds(folder).values())

    def run() -> list[Array]:
        with net.create_extractor() as extractor:
            extractor.input("in0", ncnn.Mat(image))
            return [np.array(extractor.extract(name)[1]) for name in sorted(net.output_names())]

    return run


def count_dispatches(library: str, folder: Path, scratch: Path) -> int | None:
    """Of the second run, from Mesa's own trace of lavapipe. Call it in a new process."""
    trace = scratch / f"{library}.xml"
    os.environ["GALLIUM_TRACE"] = str(trace)
    run = in_ncnn(library, folder, scratch)
    counts = []
    for _ in range(2):
        run()
        if not trace.exists():
            return None
        counts.append(trace.read_bytes().count(b"method='launch_grid'"))
    return counts[1] - counts[0]


@dataclass(frozen=True)
class Outcome:
    rows: tuple[Row, Row]
    """With Tercet as it comes, and tuned."""
    dispatch_share: float | None


def measure(folder: Path, scratch: Path) -> Outcome:
    for_ncnn(folder / "model.onnx", load_feeds(folder), "float32", scratch)
    actions = {name: in_ncnn(name, folder, scratch) for name in WINOGRAD}
    gpu = tercet.Device("vulkan")
    tuned = tercet.Device("vulkan", tuning_file=scratch / "tuning.json", tune=True)
    actions |= {OURS: in_tercet(gpu, folder), TUNED: in_tercet(tuned, folder)}
    expected = actions[OURS]()
    dispatches = gpu.counters().dispatches
    for action in actions.values():
        for ours, theirs in zip(expected, action(), strict=True):
            np.testing.assert_allclose(ours, theirs.reshape(ours.shape), rtol=1e-3, atol=1e-3)

    times = take_turns(actions, rounds=5, kept=(OURS, TUNED))
    tuned_times = times.pop(TUNED)
    row = row_of(folder.name, times, 1e3)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        peers = process.submit(count_dispatches, row.peer, folder, scratch).result()
    remark = f"{dispatches} dispatches to {peers}" if peers else ""
    rows = replace(row, remark=remark), row_of(folder.name, times | {OURS: tuned_times}, 1e3)
    return Outcome(rows, dispatches / peers if peers else None)


def tables(wanted: Wanted) -> Iterator[Table]:
    titles = [driver_title("vulkan", work) for work in ("models as shipped", "models, tuned")]
    outcomes = []
    for folder in model_folders():
        if folder.name in MODELS and wanted(f"{titles[0]}: {folder.name}"):
            with tempfile.TemporaryDirectory() as scratch:
                outcomes.append(measure(folder, Path(scratch)))
    shares = [each.dispatch_share for each in outcomes if each.dispatch_share]
    fewer = (
        [("fewer dispatches", f"{max(shares):.0%} of ncnn's", max(shares) < 1)] if shares else []
    )
    target = 1.1 if len(outcomes) == len(MODELS) else None
    for place, title in enumerate(titles):
        rows = [each.rows[place] for each in outcomes]
        versions = [f"ncnn {ncnn.__version__}"]
        yield Table(title, "ms", rows, "", target, None, versions, [] if place else fewer)
