"""Runs models on NEON and on each device. Each must agree with ONNX Runtime, and with NEON."""

import argparse
import shlex
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import onnx

Array = NDArray[np.float32]

# Each quantised model, and the float32 model that it stands for.
ORIGINALS = {"minilm_int8": "minilm", "resnet18_qdq": "resnet18"}
CLASSIFIERS = {"magika", "resnet18", "resnet18_qdq"}


def outputs_in(folder: Path) -> list[Array]:
    files = [folder / f"output_{i}.pb" for i, _ in enumerate(folder.glob("output_*.pb"))]
    return [onnx.numpy_helper.to_array(onnx.load_tensor(file)) for file in files]


@dataclass
class Difference:
    worst: float
    share_of_bound: float

    def __str__(self) -> str:
        return f"{self.worst:.1e} ({self.share_of_bound:4.0%} of the bound)"


def share_of_bound(error: Array, data: Path, number: int) -> float:
    expected = outputs_in(data)[number]
    original = ORIGINALS.get(data.parent.name)
    if original is None:
        return float((error / (1e-4 + 1e-3 * np.abs(expected))).max())
    # In a quantised model, the last bit of a float32 can move a rounding by a whole step, and later
    # layers spread that. So the worst and the typical error must be within quantisation's own.
    own = np.abs(expected - outputs_in(data.parent.with_name(original) / data.name)[number])
    return float(np.max([error.max() / own.max(), np.linalg.norm(error) / np.linalg.norm(own)]))


def compare(got: list[Array], wanted: list[Array], data: Path) -> Difference:
    if [each.shape for each in got] != [each.shape for each in wanted]:
        return Difference(np.inf, np.inf)
    errors = [np.abs(ours - theirs) for ours, theirs in zip(got, wanted, strict=True)]
    shares = [share_of_bound(error, data, number) for number, error in enumerate(errors)]
    if data.parent.name in CLASSIFIERS and (got[0].argmax(1) != wanted[0].argmax(1)).any():
        shares.append(np.inf)
    # Unlike the built-in, NumPy's maximum keeps a NaN.
    return Difference(np.max([error.max() for error in errors]), np.max(shares))


def passes(data: Path, device: str, got: list[Array], peers: dict[str, list[Array]]) -> bool:
    differences = {peer: compare(got, wanted, data) for peer, wanted in peers.items()}
    is_right = all(each.share_of_bound <= 1 for each in differences.values())
    print(
        f"{'passed' if is_right else 'FAILED'}  {data.parent.name:<12} {data.name[-1]}  {device:<6}",
        *(f"from {peer} {difference}" for peer, difference in differences.items()),
        sep="  ",
        flush=True,
    )
    return is_right


def run_on(device: str, data: Path, program: Path, limits: str | None) -> list[Array]:
    with tempfile.TemporaryDirectory() as folder:
        command = [program, "run", data.parent / "model.onnx", "--data", data, "--strict"]
        options = ["--device", device, "--output-dir", folder, "--output-format", "pb"]
        options += ["--limits", limits] if limits else []
        subprocess.run([*map(str, command), *options], check=True, stdout=subprocess.DEVNULL)
        return outputs_in(Path(folder))


def check_model(model: Path, args: argparse.Namespace) -> list[bool]:
    results = []
    # The server writes its outputs beside the inputs.
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(shutil.copytree(model, Path(scratch) / model.name))
        copy.chmod(0o700)
        subprocess.run([*shlex.split(args.neon), "models", "fp32", copy], check=True)
        for data in sorted(model.glob("test_data_set_*")):
            peers = {"ONNX Runtime": outputs_in(data)}
            on_neon = outputs_in(copy / f"{data.name}_on_neon")
            results.append(passes(data, "NEON", on_neon, peers))
            for device in args.devices:
                got = run_on(device, data, args.program, args.limits)
                results.append(passes(data, device, got, peers | {"NEON": on_neon}))
    return results


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, required=True)
    parser.add_argument("--neon", required=True, help="the command that starts tercet_neon_server")
    parser.add_argument("--models", type=Path, action="append", required=True, metavar="FOLDER")
    parser.add_argument("--limits")
    parser.add_argument("devices", nargs="*", default=["cpu", "opencl", "vulkan"])
    args = parser.parse_args()
    results = []
    for folder in args.models:
        models = sorted(folder.glob("*/model.onnx"))
        if not models:
            parser.error(f"{folder} has no */model.onnx")
        for model in models:
            results += check_model(model.parent, args)
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
