"""Running the tercet program on models and files that NumPy and ONNX wrote."""

import os
import subprocess
import sys
from pathlib import Path

import ml_dtypes
import numpy as np

import onnx
from onnx import helper, numpy_helper

PROGRAM = Path(__file__).parents[2] / "build/bin/tercet"
DEVICES = ["cpu", "opencl", "vulkan"]
IS_FULL_RUN = "TERCET_FULL_TESTS" in os.environ
# For tests of how operators are lowered, where nearly every case is a program to compile. Both
# APIs get the same text, and PoCL takes four times as long over it.
OPERATOR_DEVICES = DEVICES if IS_FULL_RUN else ["cpu", "vulkan"]

BFLOAT16 = np.dtype(ml_dtypes.bfloat16)
STRING = np.dtype(object)
INTEGERS = [np.dtype(f"{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8)]
FLOATS = [np.dtype("f2"), BFLOAT16, np.dtype("f4"), np.dtype("f8")]
COMPLEX = [np.dtype("c8"), np.dtype("c16")]
NARROW_FLOATS = [
    np.dtype(getattr(ml_dtypes, f"float{name}"))
    for name in ("8_e4m3fn", "8_e4m3fnuz", "8_e5m2", "8_e5m2fnuz", "4_e2m1fn")
]
NARROW_INTEGERS = [
    np.dtype(getattr(ml_dtypes, name)) for name in ("int4", "uint4", "int2", "uint2")
]
NARROW_TYPES = [*NARROW_FLOATS, np.dtype(ml_dtypes.float8_e8m0fnu), *NARROW_INTEGERS]
ALL_TYPES = [np.dtype(bool), *INTEGERS, *FLOATS, *COMPLEX, STRING]


def tercet(*arguments, environment=None):
    command, variables = [PROGRAM, *arguments], os.environ | (environment or {})
    return subprocess.run(command, capture_output=True, text=True, check=False, env=variables)


# A child's peak memory starts at its parent's size, so its parent must be small.
MEASURE = """
import os, resource, sys
resource.setrlimit(resource.RLIMIT_STACK, (512 << 10, 512 << 10))
_, status, usage = os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)
print(status, usage.ru_maxrss)
"""


def peak_bytes(*arguments):
    """Of a command on the CPU, which must succeed with a small stack."""
    command = [sys.executable, "-S", "-c", MEASURE, PROGRAM, *arguments, "--device", "cpu"]
    output = subprocess.check_output(command)
    status, kilobytes = map(int, output.split()[-2:])
    assert status == 0
    return 1024 * kilobytes


def onnx_type(dtype):
    is_text = dtype.kind in "OUS"
    return onnx.TensorProto.STRING if is_text else helper.np_dtype_to_tensor_dtype(dtype)


def run_files(folder, calls, output_format, *options):
    """Runs a node per call, which is (operator, attributes, [(file, dtype)...]), in one model."""
    nodes, inputs, outputs, arguments = [], [], [], []
    for op, attributes, operands in calls:
        names = [f"x{len(inputs) + i}" for i in range(len(operands))]
        for name, (file, dtype) in zip(names, operands, strict=True):
            inputs.append(helper.make_tensor_value_info(name, onnx_type(dtype), None))
            arguments += ["--input", f"{name}={file}"]
        outputs.append(onnx.ValueInfoProto(name=f"y{len(outputs)}"))
        nodes.append(helper.make_node(op, names, [outputs[-1].name], **attributes))
    model = folder / "model.onnx"
    onnx.save(helper.make_model(helper.make_graph(nodes, "test", inputs, outputs)), model)
    where = ["--output-dir", folder / "out", "--output-format", output_format]
    return tercet("run", model, *arguments, *where, *options)


def read_outputs(folder, count, output_format):
    paths = [folder / f"out/output_{i}.{output_format}" for i in range(count)]
    if output_format == "npy":
        return [np.load(path) for path in paths]
    return [numpy_helper.to_array(onnx.load_tensor(path)) for path in paths]


def run(folder, calls, *options):
    """run_files() for operands that are arrays. Returns the outputs, and what was complained of."""
    with_files = []
    for number, (op, attributes, arrays) in enumerate(calls):
        files = [folder / f"input_{number}_{i}.pb" for i in range(len(arrays))]
        for file, array in zip(files, arrays, strict=True):
            onnx.save_tensor(numpy_helper.from_array(array), file)
        with_files.append(
            (op, attributes, [(f, a.dtype) for f, a in zip(files, arrays, strict=True)])
        )
    result = run_files(folder, with_files, "pb", *options)
    assert result.returncode == 0, result.stderr
    return read_outputs(folder, len(calls), "pb"), result.stderr


def random_array(random, dtype, shape):
    """Any bit patterns, NaN payloads included; or text in several scripts."""
    count = int(np.prod(shape))
    if dtype == STRING:
        letters = list("ab /\\.'\"\n\u00e9\u00df\u0436\u4e2d\U0001f600")
        texts = ["".join(random.choice(letters, random.integers(0, 40))) for _ in range(count)]
        return np.array(texts, STRING).reshape(shape)
    if dtype.kind == "b":
        return np.asarray(random.integers(0, 2, shape), bool)
    return np.frombuffer(random.bytes(count * dtype.itemsize), dtype).reshape(shape)


def assert_same_bits(got, expected):
    assert got.shape == expected.shape
    if expected.dtype.kind in "OU":
        assert got.tolist() == expected.tolist()
    else:
        assert got.dtype == expected.dtype
        assert got.tobytes() == expected.tobytes()
