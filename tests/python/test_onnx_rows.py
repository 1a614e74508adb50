"""Softmax, the normalisations, CumSum and TopK, in what ONNX's node tests leave out."""

import numpy as np
import pytest
from onnx_models import Cases, by_reference, conform, make_model
from program import BFLOAT16, OPERATOR_DEVICES

from onnx import helper

rng = np.random.default_rng(5)


def normal(*shape, dtype="f4"):
    return rng.standard_normal(shape).astype(dtype)


def positive(*shape, dtype="f4"):
    return rng.uniform(0.5, 2, shape).astype(dtype)


def standardized(x, axes):
    x = x.astype("f8")
    return (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + 1e-5)


def per_channel(values, x):
    return values.astype("f8").reshape(-1, *[1] * (x.ndim - 2))


def add_softmaxes(cases):
    x = normal(3, 4, 5)
    for op in ("Softmax", "LogSoftmax", "Hardmax"):
        values = x.round() if op == "Hardmax" else x
        for opset in (7, 11, 13):
            for axis in ({}, {"axis": 0}, {"axis": -2 if opset > 7 else 2}):
                cases.add_node(op, [values], opset=opset, **axis)
        cases.add_node(op, [normal(2, 0)], opset=13, expected=[normal(2, 0)])


def add_layer_norms(cases):
    x = normal(2, 3, 40)
    cases.add_node("LayerNormalization", [x, normal(40)], opset=17)
    cases.add_node("LayerNormalization", [x, normal(40), normal(40)], opset=12, axis=2, epsilon=0.1)
    scale, bias = normal(3, 1), normal(2, 1, 1)
    y = standardized(x, (1, 2)) * scale + bias
    cases.add_node(
        "LayerNormalization", [x, scale, bias], opset=17, axis=1, expected=[y.astype("f4")]
    )

    far = 1000 + x / 100
    wide = far.astype("f8")
    expected = [
        standardized(far, 2),
        wide.mean(2, keepdims=True),
        1 / np.sqrt(wide.var(2, keepdims=True) + 1e-5),
    ]
    for stash_type, dtype in ((1, "f4"), (16, BFLOAT16)):
        cases.add_node(
            "LayerNormalization",
            [far, np.ones(40, "f4")],
            opset=17,
            outputs=3,
            stash_type=stash_type,
            expected=[expected[0].astype("f4"), *(each.astype(dtype) for each in expected[1:])],
        )

    # The squares are beyond float16, and the result has the scale's type.
    large, scale = (x * 1000).astype("f2"), normal(40)
    y = large / np.sqrt((large.astype("f8") ** 2).mean(2, keepdims=True) + 1e-5) * scale
    cases.add_node("RMSNormalization", [large, scale], opset=23, expected=[y.astype("f4")])


def add_group_norms(cases):
    for shape in ((2, 6), (2, 6, 7), (1, 6, 3, 4, 5)):
        x = normal(*shape)
        grouped = standardized(x.reshape(shape[0], 2, -1), 2).reshape(shape)
        for opset, count in ((18, 2), (21, 6)):
            scale, bias = normal(count), normal(count)
            a, b = (per_channel(np.repeat(each, 6 // count), x) for each in (scale, bias))
            y = (grouped * a + b).astype("f4")
            cases.add_node(
                "GroupNormalization", [x, scale, bias], opset=opset, num_groups=2, expected=[y]
            )
        if len(shape) > 2:
            cases.add_node("InstanceNormalization", [x, normal(6), normal(6)], opset=7)


def batch_norm_operands(x, shape, dtypes=("f4", "f4")):
    scale, bias = (normal(*shape, dtype=dtypes[0]) for _ in range(2))
    return [x, scale, bias, normal(*shape, dtype=dtypes[1]), positive(*shape, dtype=dtypes[1])]


def batch_norm(x, scale, bias, mean, variance):
    scale, bias, mean, variance = (per_channel(each, x) for each in (scale, bias, mean, variance))
    return ((x.astype("f8") - mean) / np.sqrt(variance + 1e-5) * scale + bias).astype(x.dtype)


def add_batch_norms(cases):
    op, x = "BatchNormalization", normal(2, 3, 4, 5)
    for opset in (7, 9, 14, 15):
        cases.add_node(op, batch_norm_operands(x, [3]), opset=opset, constant=(1, 2, 3, 4))
    cases.add_node(op, batch_norm_operands(normal(5, 3), [3]), opset=15, epsilon=0.5)
    cases.add_node(op, batch_norm_operands(x, [3, 4, 5]), opset=7, spatial=0)
    operands = batch_norm_operands(normal(7), [1])
    cases.add_node(op, operands, opset=9, expected=[batch_norm(*operands)])
    for dtypes in (("f2", "f2"), ("f4", BFLOAT16)):
        operands = batch_norm_operands(x.astype("f2"), [3], dtypes)
        cases.add_node(op, operands, opset=15, expected=[batch_norm(*operands)])

    operands = batch_norm_operands(x, [3])
    mean, variance = x.mean((0, 2, 3)), x.var((0, 2, 3))
    running = [operands[3] * 0.75 + mean * 0.25, operands[4] * 0.75 + variance * 0.25]
    trained = [batch_norm(*operands[:3], mean, variance), *running, mean, variance]
    cases.add_node(op, operands, opset=9, outputs=5, momentum=0.75, expected=trained)
    cases.add_node(op, operands, opset=14, training_mode=1, expected=trained[:1])
    inputs = dict(zip("xsbmv", operands, strict=True))
    node = helper.make_node(op, list(inputs), ["y", "", "", "", ""])
    model = make_model([node], inputs, ["y"], opset=9)
    cases.add("outputs left out", model, inputs, [batch_norm(*operands)])


def lrn(x, size, alpha, beta, bias):
    squares = x.astype("f8") ** 2
    windows = [slice(max(c - (size - 1) // 2, 0), c + size // 2 + 1) for c in range(x.shape[1])]
    sums = np.stack([squares[:, window].sum(1) for window in windows], 1)
    return (x / (bias + alpha / size * sums) ** beta).astype(x.dtype)


def add_other_norms(cases):
    x = normal(2, 5, 3, 4)
    x[0, :, 1, 2] = 0
    for p in (1, 2):
        cases.add_node("LpNormalization", [x], opset=7, p=p, axis=1)
    large = np.array([[3000, -4000]], "f2")
    cases.add_node("LpNormalization", [large], opset=22, expected=[large / 5000])
    cases.add_node("MeanVarianceNormalization", [x], opset=9, axes=[1, -1], expected=by_reference)
    flat = np.full((3, 2, 5, 7), 0.1, "f4")
    cases.add_node("MeanVarianceNormalization", [flat], opset=13, expected=[flat * 0])
    for values in (x, normal(2, 5, 3)):
        for size, beta in ((1, 0.75), (4, 0.6), (5, 0.75), (2**40, 1.0)):
            settings = {"size": size, "alpha": 0.5 * size, "beta": beta, "bias": 2.0}
            cases.add_node("LRN", [values], opset=7, expected=[lrn(values, **settings)], **settings)


def add_orderings(cases):
    x = normal(4, 37, 3).round(1)
    for axis in (np.int32(1), np.array([-1])):
        cases.add_node("CumSum", [x, axis], opset=11, exclusive=1, reverse=1, constant=(1,))
    wrapping = np.full(5, 2**63 + 1, "u8")
    cases.add_node("CumSum", [wrapping, np.int64(0)], opset=14, expected=[wrapping.cumsum()])
    cases.add_node("TopK", [x], opset=7, outputs=2, k=2)
    for k in (0, 20, 37):
        cases.add_node("TopK", [x, np.array([k])], opset=10, outputs=2, axis=1)
    cases.add_node("TopK", [x, np.array([3])], opset=11, outputs=2, axis=-2, largest=0)


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    cases = Cases(tmp_path_factory.mktemp("rows"))
    add_softmaxes(cases)
    add_layer_norms(cases)
    add_group_norms(cases)
    add_batch_norms(cases)
    add_other_norms(cases)
    add_orderings(cases)
    return cases


@pytest.mark.parametrize("device", OPERATOR_DEVICES)
def test_old_opsets_and_edge_cases(cases, device):
    cases.expect_to_pass(device, "--atol", "1e-6")


def test_bad_models_get_clear_errors(tmp_path):
    x, three = normal(2, 3, 4), normal(3)
    bad = [
        ("Softmax", [x], {"axis": 3}, "axis 3 is out of range"),
        ("Softmax", [x.astype("i4")], {}, "x has type int32"),
        ("LayerNormalization", [x, three], {}, "must broadcast"),
        ("LayerNormalization", [x, normal(4)], {"stash_type": 7}, "stash_type is 7"),
        ("GroupNormalization", [x, three, three], {"num_groups": 0}, "groups is 0"),
        ("GroupNormalization", [x, three, three], {"num_groups": 2}, "divide the 3 channels"),
        ("InstanceNormalization", [three, three, three], {}, "needs a batch and channels"),
        ("BatchNormalization", [x, three, three, normal(4), three], {}, "one value per channel"),
        ("LpNormalization", [x], {"p": 3}, "must be 1 or 2"),
        ("LRN", [x], {"size": 0}, "must be positive"),
        ("CumSum", [x, np.int64(2**40)], {}, "out of range"),
        ("TopK", [x, np.array([2**60])], {}, "must be from 0 to 4"),
        ("TopK", [x, np.array([-1])], {}, "k is -1"),
        ("TopK", [x], {}, "K must be an input"),
    ]
    cases = Cases(tmp_path)
    for op, operands, attributes, _ in bad:
        cases.add_node(op, operands, opset=21, expected=[x], **attributes)
    outcomes = conform(tmp_path, "cpu")
    for name, (*_, message) in zip(cases.names, bad, strict=True):
        assert message in outcomes[name][1], name
