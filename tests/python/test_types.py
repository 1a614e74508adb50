"""The meaning of float64, complex and string operators, beside NumPy and ONNX's own tests."""

import re
from pathlib import Path

import numpy as np
import pytest
from program import (
    ALL_TYPES,
    COMPLEX,
    FLOATS,
    INTEGERS,
    OPERATOR_DEVICES,
    STRING,
    assert_same_bits,
    onnx_type,
    random_array,
    run,
    tercet,
)

import onnx

NODE_TESTS = Path(onnx.__file__).parent / "backend/test/data/node"
COMPLEX_UNARY = {
    "Exp": np.exp, "Log": np.log, "Sqrt": np.sqrt, "Reciprocal": np.reciprocal, "Abs": np.abs,
    "Neg": np.negative, "Sin": np.sin, "Cos": np.cos, "Tan": np.tan, "Sinh": np.sinh,
    "Cosh": np.cosh, "Tanh": np.tanh, "Asin": np.arcsin, "Acos": np.arccos, "Atan": np.arctan,
    "Asinh": np.arcsinh, "Acosh": np.arccosh, "Atanh": np.arctanh, "Sign": np.sign,
    "Round": np.rint, "IsInf": np.isinf, "IsNaN": np.isnan,
}  # fmt: skip
COMPLEX_BINARY = {
    "Add": np.add,
    "Sub": np.subtract,
    "Mul": np.multiply,
    "Div": np.divide,
    "Equal": np.equal,
}


def cast(array, dtype):
    return ("Cast", {"to": onnx_type(dtype)}, [array])


@pytest.mark.parametrize("device", OPERATOR_DEVICES)
def test_onnx_cast_cases_on_the_classic_types(device):
    classic = "(FLOAT|FLOAT16|BFLOAT16|DOUBLE|STRING)"
    pattern = re.compile(f"test_cast(like)?_{classic}_to_{classic}(_expanded)?")
    names = [case.name for case in NODE_TESTS.iterdir() if pattern.fullmatch(case.name)]
    assert len(names) == 24
    result = tercet(
        "conform", "--onnx", NODE_TESTS, "--device", device, *(f"--filter={name}" for name in names)
    )
    on_cpu = 0 if device == "cpu" else sum("DOUBLE" in name for name in names)
    assert (
        f"{len(names) - on_cpu} passed, 0 failed, 0 unsupported, {on_cpu} fell back"
        in result.stdout
    )


@pytest.mark.parametrize("dtype", COMPLEX, ids=str)
def test_complex_operators_agree_with_numpy(tmp_path, dtype):
    random = np.random.default_rng(1)
    # The points on the axes lie on either side of the branch cuts.
    cuts = [complex(a, b) for r in (-2, 2) for z in (-0.0, 0.0) for a, b in ((r, z), (z, r))]
    a = np.append(random.normal(0, 3, (200, 2)) @ [1, 1j], cuts).astype(dtype)
    b = np.where(random.random(a.size) < 0.2, a, a[::-1])
    calls = [(op, {}, [a]) for op in COMPLEX_UNARY] + [(op, {}, [a, b]) for op in COMPLEX_BINARY]
    expected = [f(a) for f in COMPLEX_UNARY.values()] + [f(a, b) for f in COMPLEX_BINARY.values()]
    outputs, _ = run(tmp_path, calls)
    for (op, _, _), got, wanted in zip(calls, outputs, expected, strict=True):
        assert got.dtype == wanted.dtype, op
        np.testing.assert_allclose(got, wanted, rtol=8 * np.finfo(dtype).eps, err_msg=op)


def test_floats_become_the_text_that_numpy_gives(tmp_path):
    random = np.random.default_rng(2)
    everyday = np.outer(10.0 ** np.arange(-6, 18), [1, -1.5, 9.999999]).ravel()
    arrays = [np.arange(1 << 16, dtype="u2").view("f2")]
    for dtype in map(np.dtype, ("f4", "f8")):
        arrays += [random_array(random, dtype, (5000,)), everyday.astype(dtype)]
    outputs, _ = run(tmp_path, [cast(array, STRING) for array in arrays])
    for got, array in zip(outputs, arrays, strict=True):
        assert got.tolist() == array.astype(str).tolist()


@pytest.mark.parametrize("dtype", [np.dtype(bool), *INTEGERS, *FLOATS], ids=str)
def test_every_number_survives_being_text(tmp_path, dtype):
    array = random_array(np.random.default_rng(3), dtype, (3000,))
    with np.errstate(invalid="ignore"):
        array = array[~np.isnan(array)]
    (text,), _ = run(tmp_path, [cast(array, STRING)])
    (back,), _ = run(tmp_path, [cast(text, dtype)])
    assert_same_bits(back, array)


@pytest.mark.parametrize("device", OPERATOR_DEVICES)
def test_where_moves_the_bits_of_every_type(tmp_path, device):
    random = np.random.default_rng(4)
    mask = random.random((5, 1)) < 0.5
    pairs = [
        [random_array(random, dtype, shape) for shape in ((5, 7), (7,))] for dtype in ALL_TYPES
    ]
    outputs, complaints = run(
        tmp_path, [("Where", {}, [mask, *pair]) for pair in pairs], "--device", device
    )
    for got, pair in zip(outputs, pairs, strict=True):
        assert_same_bits(got, np.where(mask, *pair))
    only_strings = 'tercet: node "#15" (Where) ran on the CPU: strings live only on the CPU\n'
    assert complaints == ("" if device == "cpu" else only_strings)
