"""Runs the models that fetch.py wrote on each device, and compares with ONNX Runtime's outputs."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import onnx

Array = NDArray[np.float32]

# Each quantised model, and the float32 model that it stands for.
ORIGINALS = {"minilm_int8": "minilm", "resnet18_qdq": "resnet18"}


def expected_output(data: Path) -> Array:
    return onnx.numpy_helper.to_array(onnx.load_tensor(data / "output_0.pb"))


def share_of_bound(error: Array, data: Path) -> float:
    expected = expected_output(data)
    original = ORIGINALS.get(data.parent.name)
    if original is None:
        return float((error / (1e-4 + 1e-3 * np.abs(expected))).max())
    # In a quantised model, the last bit of a float32 can move a rounding by a whole step, and later
    # layers spread that. So the worst and the typical error must be within quantisation's own.
    own = np.abs(expected - expected_output(data.parent.with_name(original) / data.name))
    return float(max(error.max() / own.max(), np.linalg.norm(error) / np.linalg.norm(own)))


def passes(program: Path, data: Path, device: str, limits: str | None) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        command = [program, "run", data.parent / "model.onnx", "--data", data, "--strict"]
        options = ["--device", device, "--output-dir", folder]
        options += ["--limits", limits] if limits else []
        subprocess.run([*map(str, command), *options], check=True, stdout=subprocess.DEVNULL)
        got = np.load(Path(folder) / "output_0.npy")
    expected = expected_output(data)
    error = np.abs(got - expected)
    share = share_of_bound(error, data)
    is_classifier = expected.ndim == 2
    same_classes = not is_classifier or np.array_equal(got.argmax(1), expected.argmax(1))
    is_right = got.shape == expected.shape and share <= 1 and same_classes
    print(
        f"{'passed' if is_right else 'FAILED'}  {data.parent.name:<12}  {device:<6}",
        f"{got.shape!s:<12}  worst error {error.max():.1e}, {share:.0%} of the bound",
        f"classes {got.argmax(1).tolist()}" if is_classifier else "",
        sep="  ",
        flush=True,
    )
    return is_right


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("devices", nargs="*", default=["cpu", "opencl", "vulkan"])
    parser.add_argument("--limits")
    args = parser.parse_args()
    data_sets = sorted(args.folder.glob("*/test_data_set_*"))
    results = [
        passes(args.program, data, device, args.limits)
        for device in args.devices
        for data in data_sets
    ]
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
