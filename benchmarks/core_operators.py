"""Times Tercet's CPU operators beside ONNX Runtime and NumPy, and prints Markdown tables."""

import argparse
import ctypes
import platform
import statistics
import tempfile
import time
from collections.abc import Callable
from fnmatch import fnmatch
from itertools import groupby
from pathlib import Path

import numpy as np
import onnxruntime  # type: ignore[import-untyped]
from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]
from workloads import Array, Workload, all_workloads

BRIDGE = Path(__file__).parent.parent / "build/benchmarks/libtercet_bridge.so"
ROUNDS = 9
SECONDS_PER_TURN = 0.02


class Tercet:
    """A session of the library, through bridge.cpp. Opening one closes the last."""

    def __init__(self, folder: Path, threads: int) -> None:
        self.folder = folder
        self.bridge = ctypes.CDLL(str(BRIDGE))
        self.bridge.bridge_open.restype = self.bridge.bridge_run.restype = ctypes.c_char_p
        self.check(self.bridge.bridge_open(bytes(folder), threads))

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


def open_peers(workload: Workload, model: Path, threads: int) -> dict[str, Callable[[], Array]]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    feeds = {f"input_{i}": values for i, values in enumerate(workload.inputs)}
    peers = {"ONNX Runtime": lambda: session.run(None, feeds)[0]}
    if function := workload.in_numpy:
        peers["NumPy"] = lambda: function(*workload.inputs)
    return peers


def seconds_per_call(run: Callable[[], object]) -> float:
    run()  # The last contender left its own data in the caches.
    calls, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < SECONDS_PER_TURN:
        run()
        calls += 1
    return elapsed / calls


def measure(workload: Workload, threads: int) -> dict[str, list[float]]:
    """Checks that the outputs agree, then times the contenders in turn, round after round."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "model.onnx").write_bytes(workload.model().SerializeToString())
        for i, values in enumerate(workload.inputs):
            np.save(folder / f"input_{i}.npy", values)
        tercet = Tercet(folder, threads)
        ours = tercet.output()
        peers = open_peers(workload, folder / "model.onnx", threads)

    for peer, run in peers.items():
        if ours.dtype.kind == "f":
            np.testing.assert_allclose(ours, run(), rtol=1e-3, atol=1e-4, err_msg=peer)
        else:
            np.testing.assert_array_equal(ours, run(), err_msg=peer)

    contenders: dict[str, Callable[[], object]] = {"Tercet": tercet.run, **peers}
    times: dict[str, list[float]] = {contender: [] for contender in contenders}
    for _ in range(ROUNDS):
        for contender, turn in contenders.items():
            if threads > 1:
                time.sleep(0.15)  # Until the last contender's threads stop spinning.
            times[contender].append(seconds_per_call(turn))
    return times


def print_row(label: str, times: dict[str, list[float]]) -> float:
    """Returns the faster peer's time over ours."""
    medians = {contender: statistics.median(each) for contender, each in times.items()}
    low, _, high = statistics.quantiles(times["Tercet"])
    cells = [
        f"{medians[contender] * 1e6:,.1f}" if contender in medians else "-"
        for contender in ("Tercet", "ONNX Runtime", "NumPy")
    ]
    ours = medians.pop("Tercet")
    ratio = min(medians.values()) / ours
    print(
        f"| {label} | {' | '.join(cells)} | {ratio:.2f} | {(high - low) / ours:.0%} |", flush=True
    )
    return ratio


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=1, help="NumPy uses them only for MatMul")
    parser.add_argument("--filter", default="*", help="a glob on the rows' labels")
    arguments = parser.parse_args()
    threadpool_limits(arguments.threads)

    print(
        f"{platform.machine()}, {arguments.threads} thread(s), "
        f"ONNX Runtime {onnxruntime.__version__}, NumPy {np.__version__}. Times in microseconds."
    )
    chosen = (each for each in all_workloads() if fnmatch(each.label, arguments.filter))
    for group, workloads in groupby(chosen, key=lambda each: each.group):
        print(f"\n| {group} | Tercet | ONNX Runtime | NumPy | Faster peer / Tercet | Spread |")
        print("|---|--:|--:|--:|--:|--:|")
        ratios = [print_row(each.label, measure(each, arguments.threads)) for each in workloads]
        print(f"| **Geometric mean** | | | | **{statistics.geometric_mean(ratios):.2f}** | |")


if __name__ == "__main__":
    main()
