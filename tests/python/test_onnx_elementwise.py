"""What ONNX's node tests miss of the elementwise operators, quantisation and the reductions."""

import math

import numpy as np
import pytest
from onnx_models import Cases, by_reference, by_runtime, conform
from program import BFLOAT16, OPERATOR_DEVICES, onnx_type

F2, F4 = np.float16, np.float32
SPECIALS = F4([0, -0.0, 1, -1, 2.5, -2.5, 1e-30, 1e30, -1e30, np.inf, -np.inf, np.nan])
RANDOM = np.random.default_rng(1)


def noise(*shape, dtype=F4):
    return (3 * RANDOM.standard_normal(shape)).astype(dtype)


def integers(dtype, *shape):
    limits = np.iinfo(dtype)
    return RANDOM.integers(limits.min, limits.max, shape, dtype, endpoint=True)


def add_powers(cases):
    def add(base, exponent, expected, **more):
        cases.add_node("Pow", [base, exponent], opset=15, expected=[expected], **more)

    with np.errstate(all="ignore"):
        for exponent in (1, 2, 3, -1, 0.5, -0.5, 1.5):
            # NumPy takes a square root for a lone 0.5, which differs from C's pow.
            expected = np.power(SPECIALS, np.full_like(SPECIALS, exponent))
            add(SPECIALS, F4(exponent), expected, constant=[1])
    add(F4([3, 4]), F4([[2]]), F4([[9, 16]]), constant=[1])
    add(F2([300, 2]), F4([0.3, -20]), F2([300**0.3, 2**-20]))
    add(F4([-1, -1, -2]), np.int64([2**40 + 1, 2**40, -3]), F4([-1, 1, -0.125]))
    add(np.int64([3, 17, -2, 5]), F4([39, 0.5, 3, -1]), np.int64([3**39, 4, -8, 0]))
    add(np.int32([2, -1, 1, 0, 7]), np.int8([-1, -3, -9, -2, 11]), np.int32([0, -1, 1, 0, 7**11]))


def add_arithmetic(cases):
    large = F2([60000, 1])
    cases.add_node("Sum", [large, large, -large], opset=13, expected=[large])
    cases.add_node("Mean", [large, large], opset=13, expected=[large])
    cases.add_node("Mean", [noise(2, 1, 3), noise(4, 1), noise(3)], opset=8)
    a, b = noise(2, 3, 4), noise(3)
    cases.add_node("Sub", [a, b], opset=6, expected=[a - b[:, None]], broadcast=1, axis=1)
    cases.add_node("Mod", [F4([1e38, -7e20]), F4([0.1, 3])], opset=10, fmod=1)
    cases.add_node("Erf", [np.int32([-9, 0, 1, 7])], opset=9, expected=[np.int32([-1, 0, 0, 1])])


def add_activations(cases):
    x = noise(2, 3, 3)
    for op in ("LeakyRelu", "Elu", "Selu", "HardSigmoid", "Softplus", "Softsign"):
        cases.add_node(op, [x], opset=7)
    cases.add_node("ThresholdedRelu", [x], opset=7, expected=[np.where(x > 1, x, 0)])
    slope = noise(3)
    cases.add_node("PRelu", [x, slope], opset=7)
    cases.add_node("PRelu", [x, slope], opset=6, expected=[np.where(x < 0, x * slope[:, None], x)])
    whole = np.int64([-(2**60) - 1, -3, -2, -1, 0, 1, 2, 3, 2**60 + 1])
    shrunk = np.int64([-(2**60) + 2, 0, 0, 0, 0, 0, 0, 0, 2**60 - 2])
    cases.add_node("Shrink", [whole], opset=9, expected=[shrunk], lambd=1.5, bias=2.5)
    cases.add_node("PRelu", [whole, np.int64([3])], opset=9, expected=by_reference)

    numbers = SPECIALS[:-1]
    cases.add_node("Clip", [numbers], opset=7, min=-2.0)
    cases.add_node("Clip", [numbers, None, F4(2)], opset=11)
    cases.add_node("Clip", [whole, np.int64(-2)], opset=12, expected=[np.maximum(whole, -2)])
    cases.add_node("Dropout", [x], opset=7, outputs=2, expected=[x, np.ones_like(x)])
    cases.add_node(
        "Dropout", [x], opset=10, outputs=2, expected=[x, np.ones_like(x, bool)], ratio=0.9
    )


def add_quantization(cases):
    def add(shape, of_scale, dtype, *, opset, **more):
        scale = RANDOM.uniform(0.01, 0.1, of_scale).astype(F4)
        zero_point = integers(dtype, *of_scale)
        for op, x in (("Quantize", noise(*shape)), ("Dequantize", integers(dtype, *shape))):
            operands = [x, scale, zero_point]
            cases.add_node(f"{op}Linear", operands, opset=opset, constant=[1, 2], **more)

    add([5], [1], np.uint8, opset=10)
    add([2, 3, 4], [4], np.int8, opset=13, axis=-1)
    add([2, 8, 3], [2, 2, 3], np.int8, opset=21, block_size=4)
    add([3, 7], [3, 3], np.int16, opset=21, block_size=3)
    add([3, 2], [1, 2], np.uint8, opset=21, block_size=2**40, axis=0, expected=in_one_block)
    cases.add_node("DequantizeLinear", [integers(np.int32, 4), noise(4)], opset=13, axis=0)
    operands = [np.int8([-100, 7]), F4(1e-6)]
    wanted = [(operands[0] * operands[1]).astype(BFLOAT16)]
    to = onnx_type(BFLOAT16)
    cases.add_node("DequantizeLinear", operands, opset=23, expected=wanted, output_dtype=to)
    # 100.51 is the tie 100.5 in float16.
    for precision, whole in ((F2, 100), (F4, 101)):
        more = {"expected": [np.uint8([whole])], "precision": onnx_type(np.dtype(precision))}
        cases.add_node("QuantizeLinear", [F4([100.51]), F2(1)], opset=23, **more)


def in_one_block(model, inputs):
    """ONNX Runtime's result for a block that just covers the axis."""
    copy = type(model).FromString(model.SerializeToString())
    next(a for a in copy.graph.node[0].attribute if a.name == "block_size").i = 3
    return by_runtime(copy, inputs)


def add_reductions(cases):
    x = np.abs(noise(3, 4, 5))
    for op in ("L1", "L2", "LogSum", "LogSumExp", "SumSquare"):
        cases.add_node(f"Reduce{op}", [x], opset=7, axes=[0, 2], keepdims=0)
        more = {"expected": by_reference, "noop_with_empty_axes": 1}
        cases.add_node(f"Reduce{op}", [x if "Log" in op else -x], opset=18, **more)

    def add(op, rows, expected):
        wanted = [np.array(expected, rows.dtype)]
        cases.add_node(op, [rows], opset=13, expected=wanted, axes=[-1], keepdims=0)

    inf, nan = np.inf, np.nan
    rows = F4([[1000, 1000], [-1000, -1000], [inf, 1], [-inf, -inf], [nan, inf], [-inf, 3]])
    add("ReduceLogSumExp", rows, [1000 + math.log(2), math.log(2) - 1000, inf, -inf, nan, 3])
    add("ReduceLogSumExp", np.int64([[2**60 + 1] * 3, [-5] * 3]), [2**60 + 2, -3])
    add("ReduceL2", F2([[3000, 4000]]), [5000])
    add("ReduceLogSum", F2([[60000, 60000]]), [math.log(120000)])
    add("ReduceLogSum", np.int32([[2**31 - 1] * 2]), [22])
    add("ReduceMean", np.int32([[2**31 - 1] * 2, [-3, 0]]), [2**31 - 1, -1])
    rows = np.int64([[0, 0], [1, 1], [2, 2], [-3, 4], [2**31 + 1, 0], [2**31 + 1, 2**16]])
    rows = np.concatenate([rows, integers(np.int32, 50, 2)])
    add("ReduceL2", rows, [math.isqrt(int(a) ** 2 + int(b) ** 2) for a, b in rows])


# A lowering is the same on every device, and each case costs a GPU a shader or more.
@pytest.mark.parametrize(
    "add", [add_powers, add_arithmetic, add_activations, add_quantization, add_reductions]
)
def test_old_opsets_mixed_types_and_extremes(tmp_path, add):
    cases = Cases(tmp_path)
    add(cases)
    cases.expect_to_pass("cpu")


@pytest.mark.parametrize("device", OPERATOR_DEVICES)
def test_dynamic_quantization_has_the_bits_of_onnx_runtime(tmp_path, device):
    random = np.random.default_rng(2)
    cases = Cases(tmp_path)
    for size in (0, 1e-30, 1e-6, 1e-4, 1, 1e9, 1e10, 1e37):
        for offset in (-9, 0, 9):
            x = F4(size * (random.standard_normal(300) + offset))
            cases.add_node("DynamicQuantizeLinear", [x], opset=11, outputs=3)
    cases.expect_to_pass(device, "--rtol", "0", "--atol", "0")


X = np.ones((2, 3), F4)


@pytest.mark.parametrize(
    ("op", "operands", "more", "complaint"),
    [
        ("Dropout", [X, F4(0.5), True], {}, "random dropout"),
        ("BitShift", [np.uint8([1])] * 2, {"direction": "UP"}, "LEFT or RIGHT"),
        ("Gelu", [X], {"approximate": "fast"}, "none or tanh"),
        ("Celu", [X], {"alpha": 0.0}, "alpha is 0"),
        ("PRelu", [X[0], X], {}, "does not broadcast"),
        ("Clip", [X, X], {}, "min has shape [2, 3]"),
        ("Sum", [X, X, F2(X)], {}, "input 2 has type float16"),
        ("QuantizeLinear", [X, F4([1, 1])], {}, "one for each of the 3"),
        ("QuantizeLinear", [X, X], {"block_size": 2}, "it must be [2, 2]"),
        ("DequantizeLinear", [np.int8(X), X[0], np.int8([0, 0])], {}, "they must be equal"),
    ],
)
def test_a_bad_node_is_refused_clearly(tmp_path, op, operands, more, complaint):
    Cases(tmp_path).add_node(op, operands, opset=21, expected=[X], **more)
    [(outcome, detail)] = conform(tmp_path, "cpu").values()
    assert outcome in ("unsupported", "BAD INPUT")
    assert complaint in detail
