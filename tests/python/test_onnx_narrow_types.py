"""The floats of 8 and 4 bits and the integers of 4 and 2, beside ml_dtypes and ONNX's reference."""

import ml_dtypes
import numpy as np
import pytest
import tercet
from onnx_graphs import assert_refused, model_of, node
from onnx_models import Cases, by_reference
from program import (
    DEVICES,
    NARROW_FLOATS,
    NARROW_INTEGERS,
    NARROW_TYPES,
    OPERATOR_DEVICES,
    assert_same_bits,
    onnx_type,
    run,
)
from traces import events_named


def every_value(dtype):
    info = ml_dtypes.iinfo if dtype in NARROW_INTEGERS else ml_dtypes.finfo
    return np.arange(1 << info(dtype).bits, dtype="u1").view(dtype)


def finite_values(random, dtype, *shape):
    values = every_value(dtype)
    return random.choice(values[np.isfinite(values.astype("f4"))], shape)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("dtype", NARROW_TYPES, ids=str)
def test_every_value_is_kept_and_widened(dtype, device):
    values = every_value(dtype)
    tensor = tercet.Tensor(values).to(device)
    assert_same_bits(tercet.concat([tensor, tensor], 0).numpy(), np.tile(values, 2))
    np.testing.assert_array_equal(tercet.cast(tensor, np.float32).numpy(), values.astype("f4"))


@pytest.mark.parametrize("dtype", NARROW_FLOATS, ids=str)
def test_floats_round_as_in_ml_dtypes_and_saturate(dtype):
    x = np.arange(1 << 16, dtype="u2").view("f2")
    x = x[~np.isnan(x)].astype("f4")
    largest = float(ml_dtypes.finfo(dtype).max)
    assert_same_bits(tercet.cast(x, dtype).numpy(), x.clip(-largest, largest).astype(dtype))


@pytest.mark.parametrize("dtype", NARROW_TYPES, ids=str)
def test_arithmetic_is_an_error_that_says_what_to_do(tmp_path, dtype):
    values = every_value(dtype)
    for function in (tercet.neg, tercet.sum, lambda x: tercet.add(x, x)):
        with pytest.raises(tercet.InvalidTypeError, match=f"{dtype}.*cast"):
            function(values)
    nodes = [node("Cast", "x", "small", to=onnx_type(dtype)), node("Add", "small small", "y")]
    assert_refused(tmp_path, model_of(nodes, opset=25), "(Add)", str(dtype))


def test_a_plain_number_must_fit():
    values = every_value(NARROW_INTEGERS[0])
    assert tercet.where(np.False_, values, -8).numpy().tolist() == [-8] * 16
    with pytest.raises(tercet.InvalidArgumentError, match="8 does not fit"):
        tercet.where(np.False_, values, 8)


def test_pb_files_are_packed_as_onnx_packs_them(tmp_path):
    arrays = [np.resize(every_value(dtype)[::-1], (3, 5)) for dtype in NARROW_TYPES]
    outputs, _ = run(tmp_path, [("Transpose", {}, [array]) for array in arrays])
    for got, array in zip(outputs, arrays, strict=True):
        assert_same_bits(got, array.T)


@pytest.mark.parametrize("device", OPERATOR_DEVICES)
def test_quantisation_by_axis_and_by_block(tmp_path, device):
    random = np.random.default_rng(1)
    cases = Cases(tmp_path)
    x = random.normal(0, 3, (3, 10)).astype("f4")
    for dtype in NARROW_FLOATS + NARROW_INTEGERS:
        for shape, more in (((10,), {}), ((3, 3), {"block_size": 4})):
            scale = random.uniform(0.5, 2, shape).astype("f4")
            is_whole = dtype in NARROW_INTEGERS
            zero = finite_values(random, dtype, *shape) if is_whole else np.zeros(shape, dtype)
            more |= {"opset": 25, "expected": by_reference}
            cases.add_node("QuantizeLinear", [x, scale, zero], **more)
            codes = finite_values(random, dtype, *x.shape)
            cases.add_node("DequantizeLinear", [codes, scale, zero], constant={2}, **more)
    cases.expect_to_pass(device)


def dequantized_product(codes, scale, x, **more):
    nodes = [node("DequantizeLinear", "codes scale", "w", **more), node("MatMul", "x w", "y")]
    return model_of(nodes, inputs={"x": x}, opset=25, weights={"codes": codes, "scale": scale})


@pytest.mark.parametrize("device", OPERATOR_DEVICES)
@pytest.mark.parametrize("dtype", NARROW_FLOATS + NARROW_INTEGERS, ids=str)
def test_weights_stay_packed(tmp_path, dtype, device):
    random = np.random.default_rng(2)
    codes = finite_values(random, dtype, 64, 40)
    scale = random.uniform(0.5, 2, (2, 40)).astype("f4")
    weights = codes.astype("f8") * scale.repeat(32, 0)
    for rows in (1, 20):
        x = random.normal(size=(rows, 64)).astype("f4")
        model = dequantized_product(codes, scale, x, axis=0, block_size=32)
        session = tercet.InferenceSession(model.SerializeToString(), device, strict=True)
        kernels, (y,) = events_named(
            "block_quantized_matmul", lambda s=session, x=x: s.run(None, {"x": x}), tmp_path
        )
        assert kernels
        np.testing.assert_array_less(abs(y - x @ weights), 1e-6 * (abs(x) @ abs(weights)))


@pytest.mark.parametrize("dtype", NARROW_FLOATS[:4], ids=str)
def test_a_weight_that_is_not_a_number_spoils_its_column(dtype):
    codes = np.ones((64, 40), dtype)
    codes[5, 7] = np.nan
    x = np.ones((1, 64), "f4")
    model = dequantized_product(codes, np.float32(1), x)
    (y,) = tercet.InferenceSession(model.SerializeToString(), "cpu").run(None, {"x": x})
    np.testing.assert_array_equal(y, x @ codes.astype("f4"))


@pytest.mark.parametrize("device", OPERATOR_DEVICES)
def test_lookups_and_products_of_quantised_activations(tmp_path, device):
    random = np.random.default_rng(3)
    cases = Cases(tmp_path)
    for dtype in NARROW_FLOATS + NARROW_INTEGERS:
        weights = {"codes": finite_values(random, dtype, 50, 32), "scale": np.float32(2**-8)}
        table = node("DequantizeLinear", "codes scale", "w")
        rows = {"x": np.int64([[3, 49], [0, -2]])}
        nodes = [table, node("Gather", "w x", "y")]
        cases.add("lookup", model_of(nodes, "y", rows, 25, weights=weights), rows, by_reference)

        x = {"x": random.uniform(0, 4, (2, 50)).astype("f4")}
        weights = {
            "codes": abs(weights["codes"].astype("f4")).astype(dtype),
            "scale": np.float32(2),
        }
        nodes = [
            table,
            node("QuantizeLinear", "x scale zero", "q"),
            node("DequantizeLinear", "q scale zero", "a"),
            node("MatMul", "a w", "y"),
        ]
        model = model_of(nodes, "y", x, 25, weights=weights | {"zero": np.zeros((), dtype)})
        cases.add("product", model, x, by_reference)
    cases.expect_to_pass(device)
