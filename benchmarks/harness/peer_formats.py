"""A model in the format that each peer reads. Each function writes into `scratch`."""

import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
from onnxruntime.transformers.float16 import convert_float_to_float16

import onnx
from harness.emulator import ARM_PYTHON, record
from harness.sessions import Feeds
from harness.tflite import Converter

PYTHON = ARM_PYTHON / "usr/bin/python3.11"
Conversion = Callable[[Path, Feeds, str, Path], Path]
"""From a model, its inputs, the precision and a scratch folder to the peer's file."""


def at_its_best(model: Path, feeds: Feeds) -> onnx.ModelProto:
    """With fixed shapes, and with no weight listed as an input, which would stop any folding."""
    loaded = onnx.load(model)
    inputs = [each for each in loaded.graph.input if each.name in feeds]
    for each in inputs:
        for dim, extent in zip(
            each.type.tensor_type.shape.dim, feeds[each.name].shape, strict=True
        ):
            dim.dim_value = extent
    del loaded.graph.input[:]
    del loaded.graph.value_info[:]
    loaded.graph.input.extend(inputs)
    loaded.ir_version = max(loaded.ir_version, 7)
    return loaded


def as_onnx(model: Path, feeds: Feeds, precision: str, scratch: Path) -> Path:
    onnx.save(at_its_best(model, feeds), scratch / "model.onnx")
    return scratch / "model.onnx"


def for_onnx_runtime(model: Path, feeds: Feeds, precision: str, scratch: Path) -> Path:
    loaded = at_its_best(model, feeds)
    if precision == "float16":
        # With an older opset it computes in float32 all the same.
        if any(each.domain == "" and each.version < 13 for each in loaded.opset_import):
            loaded = onnx.version_converter.convert_version(loaded, 13)
        loaded = convert_float_to_float16(loaded, keep_io_types=True)
    onnx.save(loaded, scratch / "model.onnx")
    return scratch / "model.onnx"


def for_ncnn(model: Path, feeds: Feeds, precision: str, scratch: Path) -> Path:
    """With its own converter, which also optimises the graph."""
    if precision == "int8" or any(x.dtype != np.float32 for x in feeds.values()):
        raise NotImplementedError("its wheel takes only floats")
    shapes = ",".join(str(list(x.shape)).replace(" ", "") for x in feeds.values())
    source = as_onnx(model, feeds, precision, scratch)
    command = [
        Path(sys.executable).with_name("pnnx"),
        source.name,
        f"inputshape={shapes}",
        "fp16=0",
    ]
    subprocess.run(list(map(str, command)), cwd=scratch, check=True, capture_output=True)
    return scratch / "model.ncnn.param"


def for_mnn(model: Path, feeds: Feeds, precision: str, scratch: Path) -> Path:
    """The `mnnconvert` command would send a log of its use."""
    source, result = as_onnx(model, feeds, precision, scratch), scratch / "model.mnn"
    program = "import sys, _tools; _tools.mnnconvert(sys.argv)"
    record([PYTHON, "-c", program, "-f", "ONNX", "--modelFile", source, "--MNNModel", result])
    outputs = [each.name for each in onnx.load(source).graph.output]
    result.with_suffix(".names").write_text(f"{' '.join(feeds)}\n{' '.join(outputs)}\n")
    return result


def for_litert(model: Path, feeds: Feeds, precision: str, scratch: Path) -> Path:
    result = scratch / "model.tflite"
    result.write_bytes(Converter(at_its_best(model, feeds), dict(feeds)).serialise())
    return result


def for_openvino(model: Path, feeds: Feeds, precision: str, scratch: Path) -> Path:
    if precision == "int8":
        raise NotImplementedError("it runs QDQ in scalar code")
    return as_onnx(model, feeds, precision, scratch)


CONVERSIONS: dict[str, Conversion] = {
    "ONNX Runtime": for_onnx_runtime,
    "ncnn": for_ncnn,
    "MNN": for_mnn,
    "LiteRT": for_litert,
    "OpenVINO": for_openvino,
}
