"""Tensor files that NumPy and ONNX write, through Tercet, and back into NumPy and ONNX."""

import itertools

import numpy as np
import pytest
from program import (
    ALL_TYPES,
    BFLOAT16,
    STRING,
    assert_same_bits,
    onnx_type,
    random_array,
    read_outputs,
    run_files,
)

import onnx
from onnx import helper, numpy_helper

NUMPY_TYPES = [dtype for dtype in ALL_TYPES if dtype != BFLOAT16]


def shapes(random):
    return [(), (0,), (2, 0, 3), *(tuple(random.integers(1, 4, rank)) for rank in (1, 2, 3, 8))]


def pass_through(folder, files, dtype, output_format):
    return run_files(folder, [("Identity", {}, [(file, dtype)]) for file in files], output_format)


def assert_round_trip(folder, originals, dtype):
    for output_format in ["pb"] if dtype == BFLOAT16 else ["pb", "npy"]:
        result = pass_through(folder, originals, dtype, output_format)
        assert result.returncode == 0, result.stderr
        outputs = read_outputs(folder, len(originals), output_format)
        for got, expected in zip(outputs, originals.values(), strict=True):
            assert_same_bits(got, expected)


@pytest.mark.parametrize("dtype", NUMPY_TYPES, ids=str)
def test_npy_in_any_order_endianness_and_version(tmp_path, dtype):
    random = np.random.default_rng(onnx_type(dtype))
    originals = {}
    for shape, order, endian in itertools.product(shapes(random), "CF", "<>"):
        array = random_array(random, dtype, shape)
        stored = np.array(array, "U" if dtype == STRING else dtype, order=order)
        if endian == ">":
            stored = stored.byteswap().view(stored.dtype.newbyteorder())
        file = tmp_path / f"{len(originals)}.npy"
        with file.open("wb") as stream:
            np.lib.format.write_array(stream, stored, version=(len(originals) % 3 + 1, 0))
        originals[file] = array
    assert_round_trip(tmp_path, originals, dtype)


@pytest.mark.parametrize("dtype", ALL_TYPES, ids=str)
def test_pb_in_raw_and_typed_fields(tmp_path, dtype):
    random = np.random.default_rng(onnx_type(dtype))
    originals = {}
    for shape, is_raw in itertools.product(shapes(random), [True, False]):
        array = random_array(random, dtype, shape)
        if is_raw:
            proto = numpy_helper.from_array(array)
        else:
            values = array.ravel()
            proto = helper.make_tensor("x", onnx_type(dtype), shape, values)
            assert not proto.HasField("raw_data")
        file = tmp_path / f"{len(originals)}.pb"
        onnx.save_tensor(proto, file)
        # Python's floats make a signalling NaN quiet, so ONNX's own reading is what counts.
        originals[file] = numpy_helper.to_array(onnx.load_tensor(file))
    assert_round_trip(tmp_path, originals, dtype)


def test_npy_byte_strings_are_strings(tmp_path):
    np.save(tmp_path / "x.npy", np.array([b"one", b"", b"a\0b"]))
    assert_round_trip(tmp_path, {tmp_path / "x.npy": np.array(["one", "", "a\0b"], STRING)}, STRING)


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.array(["a", None], object), "pickled"),
        (np.zeros(2, [("a", "f4")]), "structured"),
        (np.zeros(2, "M8[s]"), "M8[s]"),
        (np.zeros(2, np.longdouble), "f16"),
        (np.array([0x110000], "u4").view("U1"), "not valid Unicode"),
    ],
    ids=["pickled", "structured", "dates", "long double", "beyond Unicode"],
)
def test_other_npy_contents_are_refused_by_name(tmp_path, array, cause):
    np.save(tmp_path / "x.npy", array)
    result = pass_through(tmp_path, [tmp_path / "x.npy"], STRING, "npy")
    assert result.returncode == 2
    assert cause in result.stderr


@pytest.mark.parametrize(
    ("text", "cause"), [(b"\xff", "UTF-8"), (b"a\xe4", "UTF-8"), (b"a\0", "zero byte")]
)
def test_a_string_that_npy_would_change_needs_pb(tmp_path, text, cause):
    proto = onnx.TensorProto(data_type=onnx.TensorProto.STRING, string_data=[text])
    onnx.save_tensor(proto, tmp_path / "x.pb")
    refusal = pass_through(tmp_path, [tmp_path / "x.pb"], STRING, "npy")
    assert refusal.returncode == 2
    assert cause in refusal.stderr
    assert pass_through(tmp_path, [tmp_path / "x.pb"], STRING, "pb").returncode == 0
    assert onnx.load_tensor(tmp_path / "out/output_0.pb").string_data == [text]
