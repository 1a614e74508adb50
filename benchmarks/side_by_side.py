"""Timing a model on Tercet's CPU path and on its peers, in one process."""

import ctypes
import statistics
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
import onnxruntime  # type: ignore[import-untyped]
from workloads import Array

Times = dict[str, list[float]]

BRIDGE = Path(__file__).parent.parent / "build/benchmarks/libtercet_bridge.so"
ROUNDS = 9
SECONDS_PER_TURN = 0.02


class Tercet:
    """A session of the library, through bridge.cpp. Opening one closes the last."""

    def __init__(self, model: Path, folder: Path, threads: int) -> None:
        self.folder = folder
        self.bridge = ctypes.CDLL(str(BRIDGE))
        self.bridge.bridge_open.restype = self.bridge.bridge_run.restype = ctypes.c_char_p
        self.check(self.bridge.bridge_open(bytes(model), bytes(folder), threads))

    @staticmethod
    def check(error: bytes | None) -> None:
        if error:
            raise RuntimeError(error.decode())

    def run(self) -> None:
        self.check(self.bridge.bridge_run(None))

    def output(self) -> Array:
        path = self.folder / "output.npy"
        self.check(self.bridge.bridge_run(bytes(path)))
        return np.asarray(np.load(path))


def seconds_per_call(run: Callable[[], object]) -> float:
    run()  # The last contender left its own data in the caches.
    calls, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < SECONDS_PER_TURN:
        run()
        calls += 1
    return elapsed / calls


def expect_agreement(ours: Array, theirs: Array) -> None:
    if ours.dtype.kind == "f":
        np.testing.assert_allclose(ours, theirs, rtol=1e-3, atol=1e-4)
    else:
        np.testing.assert_array_equal(ours, theirs)


def measure(
    model: Path,
    inputs: Sequence[Array],
    threads: int,
    others: Mapping[str, Callable[[], Array]],
    compare: Callable[[Array, Array], None],
) -> Times:
    """Compares the first outputs, then times the contenders in turn, round after round."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for i, values in enumerate(inputs):
            np.save(folder / f"input_{i}.npy", values)
        tercet = Tercet(model, folder, threads)
        ours = tercet.output()

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    feeds = {each.name: values for each, values in zip(session.get_inputs(), inputs, strict=True)}
    peers = {"ONNX Runtime": lambda: session.run(None, feeds)[0], **others}
    for run in peers.values():
        compare(ours, run())

    contenders: dict[str, Callable[[], object]] = {"Tercet": tercet.run, **peers}
    times: Times = {contender: [] for contender in contenders}
    for _ in range(ROUNDS):
        for contender, turn in contenders.items():
            if threads > 1:
                time.sleep(0.15)  # Until the last contender's threads stop spinning.
            times[contender].append(seconds_per_call(turn))
    return times


def print_row(label: str, times: Times, peers: list[str]) -> float:
    """Returns the faster peer's time over ours."""
    medians = {contender: statistics.median(each) for contender, each in times.items()}
    low, _, high = statistics.quantiles(times["Tercet"])
    cells = [
        f"{medians[contender] * 1e6:,.1f}" if contender in medians else "-"
        for contender in ("Tercet", *peers)
    ]
    ours = medians.pop("Tercet")
    ratio = min(medians.values()) / ours
    print(
        f"| {label} | {' | '.join(cells)} | {ratio:.2f} | {(high - low) / ours:.0%} |", flush=True
    )
    return ratio
