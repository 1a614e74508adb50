"""Unique, Compress, CumProd, Det and the losses, on what ONNX's node tests leave out."""

import itertools

import numpy as np
import pytest
from onnx_models import Cases, by_reference
from program import OPERATOR_DEVICES


def add_uniques(cases, random):
    for dtype, order in itertools.product(("f4", "i8"), (0, 1)):
        x = random.integers(-1, 1, (9, 3, 1)).astype(dtype)
        for axis in ({}, {"axis": 0}, {"axis": -2}):
            cases.add_node("Unique", [x], opset=11, outputs=4, sorted=order, **axis)
    cases.add_node("Unique", [random.integers(0, 300, 2000)], opset=11, outputs=4)
    nothing = np.int64([])
    cases.add_node("Unique", [nothing], opset=11, outputs=4, expected=[nothing] * 4)


def add_compressions(cases, random):
    x = random.normal(size=(3, 5)).astype("f4")
    for keeps in ([True, False, True], [False] * 3, [True] * 2):
        cases.add_node("Compress", [x, keeps], opset=9, axis=0)
        cases.add_node("Compress", [x, keeps], opset=11, axis=-1, constant={1})
        cases.add_node("Compress", [x, keeps], opset=11)


def add_running_products(cases, random):
    for exclusive, reverse in itertools.product((0, 1), (0, 1)):
        more = {"opset": 26, "exclusive": exclusive, "reverse": reverse, "expected": by_reference}
        floats = random.uniform(0.5, 1.6, (2, 37)).astype("f4")
        cases.add_node("CumProd", [floats, np.int64(-1)], **more)
        cases.add_node("CumProd", [random.choice([-1, 1, 2], (11, 3)), np.int32(0)], **more)
    # Runs of these factors overflow, though no result does.
    for factors in ([0] + [100] * 40, [1e-30, 1e30, 1e30, 1e-30], [-2, np.inf, 3], [1e30] * 3):
        exact = np.cumprod(np.float32(factors), dtype="f8")
        expected = [np.where(exact > 1e39, np.inf, exact).astype("f4")]
        cases.add_node("CumProd", [np.float32(factors), np.int64(0)], opset=26, expected=expected)


def add_determinants(cases, random):
    for shape in ((1, 1), (2, 3, 3, 3), (7, 7)):
        cases.add_node("Det", [random.normal(size=shape).astype("f4")], opset=11)
    needs_a_swap, singular = [[0, 2], [3, 0]], [[0, 2], [0, 4]]
    matrices = np.float32([needs_a_swap, singular])
    cases.add_node("Det", [matrices], opset=22, expected=[np.float32([-6, 0])])


def add_losses(cases, random):
    scores = random.normal(size=(3, 5, 4)).astype("f4")
    targets = random.integers(0, 5, (3, 4))
    targets[0, :2] = -100
    weights = random.uniform(size=5).astype("f4")
    for op, total in itertools.product(
        ("NegativeLogLikelihoodLoss", "SoftmaxCrossEntropyLoss"), ("none", "sum", "mean")
    ):
        more = {"reduction": total, "ignore_index": -100, "expected": by_reference}
        cases.add_node(op, [scores, targets, weights], opset=13, **more)
        cases.add_node(op, [scores, targets.astype("i4")], opset=12, **more)


@pytest.mark.parametrize("device", OPERATOR_DEVICES)
@pytest.mark.parametrize(
    "add", [add_uniques, add_compressions, add_running_products, add_determinants, add_losses]
)
def test_results_match(tmp_path, add, device):
    cases = Cases(tmp_path)
    add(cases, np.random.default_rng(1))
    cases.expect_to_pass(device)
