"""Times Tercet's CPU operators beside ONNX Runtime and NumPy, and prints Markdown tables."""

import argparse
import platform
import statistics
import tempfile
from fnmatch import fnmatch
from itertools import groupby
from pathlib import Path

import numpy as np
import onnxruntime  # type: ignore[import-untyped]
from side_by_side import Times, expect_agreement, measure, print_row
from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]
from workloads import Workload, all_workloads

PEERS = ["ONNX Runtime", "NumPy"]


def measure_workload(workload: Workload, threads: int) -> Times:
    function = workload.in_numpy
    others = {"NumPy": lambda: function(*workload.inputs)} if function else {}
    with tempfile.NamedTemporaryFile(suffix=".onnx") as model:
        Path(model.name).write_bytes(workload.model().SerializeToString())
        return measure(Path(model.name), workload.inputs, threads, others, expect_agreement)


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
        ratios = [
            print_row(each.label, measure_workload(each, arguments.threads), PEERS)
            for each in workloads
        ]
        print(f"| **Geometric mean** | | | | **{statistics.geometric_mean(ratios):.2f}** | |")


if __name__ == "__main__":
    main()
