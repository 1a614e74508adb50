"""The Python module's tensors, operators and errors."""

import gc
import inspect
import operator
import weakref

import ml_dtypes
import numpy as np
import pytest
import scipy.sparse
import tercet
from program import (
    ALL_TYPES,
    BFLOAT16,
    DEVICES,
    OPERATOR_DEVICES,
    STRING,
    assert_same_bits,
    random_array,
)
from tercet import Layout, Tensor

X = np.linspace(0.1, 0.9, 24, dtype="f4").reshape(2, 3, 4)
VIEWS = {
    "whole": lambda x: x,
    "transposed": lambda x: x.T,
    "stepped": lambda x: x[:, ::2, 1:],
    "reversed": lambda x: x[::-1, :, ::-2],
    "scalar": lambda x: x[1, 1, 1, ...],
}


@pytest.mark.parametrize("dtype", ALL_TYPES, ids=str)
@pytest.mark.parametrize("view", VIEWS)
def test_arrays_pass_in_and_out_without_a_copy(dtype, view):
    x = VIEWS[view](random_array(np.random.default_rng(1), dtype, (2, 3, 4)).copy())
    back = Tensor(x).numpy()
    assert_same_bits(back, x)
    if dtype != STRING:
        assert (back.ctypes.data, back.strides) == (x.ctypes.data, x.strides)
    if dtype not in (STRING, BFLOAT16):
        lent = np.from_dlpack(Tensor(x))
        assert_same_bits(lent, x)
        assert np.shares_memory(lent, x) == (view != "reversed")


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("shape", [(), (0, 3), (5, 3)])
def test_a_tensor_comes_back_from_each_device(device, shape):
    x = random_array(np.random.default_rng(2), BFLOAT16, shape)
    moved = Tensor(x).to(device)
    assert (moved.shape, moved.dtype) == (shape, tercet.DataType.BFloat16)
    assert moved.device == tercet.Device(device)
    assert_same_bits(np.asarray(moved), x)


def test_awkward_arrays_are_copied_and_left_alone():
    unaligned = np.frombuffer(bytearray(b"-" + X.tobytes()), "f4", offset=1).reshape(X.shape)
    record = np.zeros(X.shape, [("tag", "u1"), ("x", "f4")])
    record["x"] = X
    for array in (X.astype(">f4"), unaligned, record["x"], np.broadcast_to(X, X.shape)):
        values = Tensor(array).numpy()
        assert_same_bits(values, X)
        assert not np.shares_memory(values, array)
        assert_same_bits(tercet.add(array, 0).numpy(), X)


def test_an_empty_array_may_lie_at_any_address():
    scores = np.zeros(0, [("id", "u1"), ("score", "f4")])["score"]
    assert_same_bits(Tensor(scores).numpy(), scores)
    assert_same_bits(tercet.neg(scores).numpy(), scores)


def test_a_type_is_known_by_its_meaning_and_not_by_its_size():
    assert Tensor(np.ones(2, np.longlong)).dtype == tercet.DataType.Int64
    for dtype in (ml_dtypes.float8_e3m4, ml_dtypes.float6_e2m3fn, np.longdouble, "datetime64[s]"):
        with pytest.raises(TypeError, match="no type for"):
            Tensor(np.zeros(2, dtype))


def test_memory_lives_as_long_as_any_handle():
    x = X.copy()
    alive = weakref.ref(x)
    view = tercet.transpose(x).numpy()
    del x
    gc.collect()
    assert_same_bits(view, X.T)
    del view
    gc.collect()
    assert alive() is None


@pytest.mark.parametrize("device", OPERATOR_DEVICES)
def test_operators_agree_with_numpy(device):
    t = Tensor(X).to(device)
    for name in ("exp", "log", "sqrt", "sin", "cos", "tanh", "abs", "floor", "sign", "isnan"):
        np.testing.assert_allclose(getattr(tercet, name)(t), getattr(np, name)(X), 1e-6)
    for name in ("sum", "mean", "prod", "min", "max"):
        for axis in (None, -1, (0, 2), ()):
            got = getattr(tercet, name)(t, axis, keepdims=True)
            np.testing.assert_allclose(got, getattr(np, name)(X, axis, keepdims=True), 1e-5)
    assert_same_bits(tercet.argmax(t, 1).numpy(), X.argmax(1).astype("i4"))
    assert_same_bits(tercet.argmin(t, dtype="int64").numpy(), X.argmin(-1))
    assert_same_bits(tercet.where(t > 0.5, t, 0).numpy(), np.where(X > 0.5, X, 0))
    assert_same_bits(tercet.concat([t, -t], 1).numpy(), np.concatenate([X, -X], 1))
    assert_same_bits(tercet.cast(t * 9, np.int8).numpy(), (X * 9).astype("i1"))
    np.testing.assert_allclose(t @ tercet.transpose(t, (0, 2, 1)), X @ X.swapaxes(1, 2), 1e-5)


@pytest.mark.parametrize(
    "name",
    [
        "add",
        "sub",
        "mul",
        "pow",
        "mod",
        "lshift",
        "rshift",
        "and_",
        "or_",
        "xor",
        "eq",
        "ne",
        "lt",
        "le",
        "gt",
        "ge",
    ],
)
def test_pythons_operators_take_numbers_and_arrays_on_either_side(name):
    apply, x = getattr(operator, name), np.arange(1, 7, dtype="i4")
    for other in (3, x[::-1]):
        assert_same_bits(apply(Tensor(x), other).numpy(), apply(x, other))
        assert_same_bits(apply(other, Tensor(x)).numpy(), apply(other, x))


def test_numpys_habits_work_or_fail_aloud():
    t, array = Tensor(X), X.copy()
    assert_same_bits(tercet.concat(X).numpy(), np.concatenate(X))
    assert (len(t), float(tercet.max(t)), int(tercet.argmax([1, 5]))) == (2, X.max(), 1)
    assert t not in [None]
    assert t.dtype == X.dtype == np.zeros(1, t.dtype).dtype
    assert tercet.DataType.Int32 != Layout.SparseBsc
    assert tercet.pad(np.ones(1, "f2"), 1, 0, value=7).numpy().tolist() == [7, 1]
    quantized = tercet.quantize(np.ones(1, "f4"), 0.25, np.int8(1))
    assert tercet.dequantize(quantized, 0.5, 1).numpy().tolist() == [2]
    with pytest.raises(TypeError):
        array += t


def test_keyword_arguments_reach_their_fields():
    x = np.arange(16, dtype="f4").reshape(1, 1, 4, 4)
    ones = np.ones((1, 1, 2, 2), "f4")

    def flat(tensor):
        return tensor.numpy().ravel().tolist()

    assert flat(tercet.convolution(x, ones, strides=(2, 2))) == [10, 18, 42, 50]
    assert flat(tercet.convolution(x, ones, dilations=(3, 3), pads_end=(0, 1))) == [30, 14]
    assert flat(tercet.pool(x, tercet.PoolOp.Max, (2, 2), strides=(2, 2))) == [5, 7, 13, 15]
    grown = tercet.transposed_convolution(ones, ones, strides=(2, 2), output_padding=(1, 0))
    assert grown.shape == (1, 1, 5, 4)
    linear = tercet.resize(x, scales=(1, 1, 0.5, 0.5), interpolation=tercet.Interpolation.Linear)
    assert flat(linear) == [2.5, 4.5, 10.5, 12.5]
    assert flat(tercet.pad([1, 2, 3], 2, 0, tercet.PadMode.Reflect)) == [3, 2, 1, 2, 3]
    assert flat(tercet.cumsum([1, 2, 3], exclusive=True, reverse=True)) == [5, 3, 0]
    assert list(map(flat, tercet.top_k([4, 1, 3], 2, largest=False))) == [[1, 3], [1, 2]]
    assert flat(tercet.scatter_elements([1, 2], [0, 0], [5, 6], op=tercet.ScatterOp.Add)) == [12, 2]
    assert flat(tercet.softmax(ones, axis=(2, 3))) == [0.25] * 4


@pytest.mark.parametrize("kind", ["coo", "csr", "csc", "bsr", "lil", "dia"])
@pytest.mark.parametrize("family", ["array", "matrix"])
def test_scipys_matrices_convert_both_ways(kind, family):
    dense = np.where(X > 0.4, X, 0).reshape(4, 6)
    tensor = tercet.from_scipy(getattr(scipy.sparse, f"{kind}_{family}")(dense))
    assert_same_bits(tensor.numpy(), dense)
    assert tercet.to_scipy(tensor).format == (kind if kind not in ("lil", "dia") else "csr")
    for layout in (Layout.SparseBsr, Layout.SparseBsc):
        blocks = tercet.to_scipy(tensor.to_layout(layout, block=(4, 2)))
        assert blocks.blocksize == (4, 2)
        assert_same_bits(blocks.toarray(), dense)
    np.testing.assert_allclose(tensor @ dense.T, dense @ dense.T, 1e-6)


def test_an_unsorted_matrix_with_duplicates_is_not_changed():
    matrix = scipy.sparse.csr_array(([1.0, 2.0, 3.0], [2, 0, 2], [0, 3]), shape=(1, 3))
    assert Tensor(matrix).numpy().tolist() == [[2, 0, 4]]
    assert matrix.indices.tolist() == [2, 0, 2]


@pytest.mark.parametrize(
    ("call", "builtin", "text"),
    [
        (lambda: tercet.argmax(X, 5), ValueError, "argmax"),
        (lambda: tercet.sin([1, 2]), TypeError, "int64"),
        (lambda: tercet.add(X, 2**70), ValueError, "more than 64 bits"),
        (lambda: tercet.gather(X, [7]), ValueError, "7"),
        (lambda: Tensor(np.zeros(2, "M8[s]")), TypeError, "datetime64"),
        (lambda: Tensor([{}]), TypeError, "not dict"),
        (lambda: Tensor(np.ma.masked_less(X, 0.5)), ValueError, "masked"),
        (lambda: Tensor(np.zeros([1] * 9)), Exception, "8"),
        (lambda: Tensor(X).to("vulkan:99"), RuntimeError, "vulkan:99"),
        (lambda: tercet.load_tensor("missing.npy"), OSError, "missing.npy"),
        (lambda: tercet.to_scipy(Tensor(X)), ValueError, "Strided"),
    ],
)
def test_an_error_is_tercets_and_a_fitting_builtin(call, builtin, text):
    with pytest.raises(tercet.Error, match=text) as caught:
        call()
    assert isinstance(caught.value, builtin)


def test_each_public_name_has_a_docstring_and_a_stub():
    with open(tercet.__path__[0] + "/_core.pyi") as file:
        stubs = file.read()
    for name, value in vars(tercet).items():
        if name.startswith("_") or inspect.ismodule(value) or not callable(value):
            continue
        assert value.__doc__.strip().endswith("."), name
        if value.__module__ == "tercet._core":
            assert f"def {name}(" in stubs or f"class {name}" in stubs
