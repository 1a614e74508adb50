"""Times whole models on the CPU beside ONNX Runtime, and prints a Markdown table."""

import argparse
import statistics
from pathlib import Path

import numpy as np
from side_by_side import expect_agreement, measure, print_row
from workloads import Array

import onnx


def expect_quantised_agreement(ours: Array, theirs: Array) -> None:
    """Their roundings drift apart; scripts/check_models.sh has the close comparison."""
    np.testing.assert_array_less(np.linalg.norm(ours - theirs), 0.03 * np.linalg.norm(theirs))


def time_model(folder: Path, threads: int) -> float:
    model = folder / "model.onnx"
    files = sorted(folder.glob("test_data_set_0/input_*.pb"), key=lambda path: int(path.stem[6:]))
    inputs = [onnx.numpy_helper.to_array(onnx.load_tensor(file)) for file in files]
    is_quantised = any("QuantizeLinear" in node.op_type for node in onnx.load(model).graph.node)
    compare = expect_quantised_agreement if is_quantised else expect_agreement
    return print_row(folder.name, measure(model, inputs, threads, {}, compare), ["ONNX Runtime"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+", help="each in the layout of ONNX's tests")
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()
    print("| Model | Tercet | ONNX Runtime | Peer / Tercet | Spread |\n|---|--:|--:|--:|--:|")
    ratios = [time_model(folder, arguments.threads) for folder in arguments.folders]
    print(f"| **Geometric mean** | | | **{statistics.geometric_mean(ratios):.2f}** | |")


if __name__ == "__main__":
    main()
