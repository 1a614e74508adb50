"""Seeded Conv and ConvTranspose models, beside ONNX Runtime.

Values are small whole numbers, so every sum is exact in any order and one wrong term shows."""

import numpy as np
import pytest
from onnx_models import Cases, by_runtime, conform, make_model
from program import OPERATOR_DEVICES

from onnx import helper

EXACT = ("--rtol", "0", "--atol", "0")
OPSETS = [7, 10, 11, 22]


def values(random, shape, dtype=np.float32):
    return random.choice([-2, -1, 1, 2, 3], [int(extent) for extent in shape]).astype(dtype)


def listed(random, low, high, count):
    return random.integers(low, high + 1, count).tolist()


def random_layer(random):
    """The rank, groups, input and output channels of a group, and kernel."""
    rank = int(random.choice([1, 2, 2, 3]))
    groups, inputs, outputs = [
        (1, random.integers(1, 20), random.integers(1, 36)),
        (random.integers(2, 4), random.integers(1, 9), random.integers(1, 18)),
        (random.integers(2, 21), 1, random.choice([1, 1, 2])),
    ][random.integers(3)]
    return rank, int(groups), inputs, outputs, listed(random, 1, 5 if rank < 3 else 3, rank)


def random_window(random, rank, kernel):
    window = {"strides": listed(random, 1, 3, rank), "dilations": listed(random, 1, 3, rank)}
    window["kernel_shape"] = kernel
    window = {name: value for name, value in window.items() if random.random() < 0.6}
    if "dilations" not in window and random.random() < 0.4:
        window["auto_pad"] = str(random.choice(["VALID", "SAME_UPPER", "SAME_LOWER"]))
    elif random.random() < 0.8:
        window["pads"] = listed(random, 0, 3, 2 * rank)
    return window


def add_layer(cases, random, op, x_shape, weights_shape, outputs, window):
    operands = [values(random, x_shape), values(random, weights_shape)]
    if random.random() < 0.6:
        operands.append(values(random, [outputs]))
    constant = (1, 2) if random.random() < 0.6 else ()
    cases.add_node(op, operands, opset=int(random.choice(OPSETS)), constant=constant, **window)


def add_conv(cases, random):
    rank, groups, inputs, outputs, kernel = random_layer(random)
    window = random_window(random, rank, kernel) | {"group": groups}
    reach = (np.array(kernel) - 1) * window.get("dilations", 1) + 1
    x = [random.integers(1, 3), groups * inputs, *(reach + random.integers(0, 18 // rank, rank))]
    add_layer(
        cases, random, "Conv", x, [groups * outputs, inputs, *kernel], groups * outputs, window
    )


def add_conv_transpose(cases, random):
    rank, groups, inputs, outputs, kernel = random_layer(random)
    window = random_window(random, rank, kernel) | {"group": groups}
    strides = np.broadcast_to(window.get("strides", 1), rank)
    extents = random.integers(1, 1 + 12 // rank, rank)
    span = (extents - 1) * strides + (np.array(kernel) - 1) * window.get("dilations", 1) + 1
    if "pads" in window:
        window["pads"] = np.minimum(window["pads"], np.tile((span - 1) // 2, 2)).tolist()
    if window.get("auto_pad", "").startswith("SAME"):
        kernel[:] = np.maximum(kernel, strides).tolist()  # See the test of short kernels.
    elif random.random() < 0.5:
        window["output_padding"] = random.integers(0, strides).tolist()
    if "pads" not in window and random.random() < 0.5:
        window["output_shape"] = np.maximum(span - random.integers(0, 4, rank), 1).tolist()
    x = [random.integers(1, 3), groups * inputs, *extents]
    weights = [groups * inputs, outputs, *kernel]
    add_layer(cases, random, "ConvTranspose", x, weights, groups * outputs, window)


def add_stack(cases, random, dtype):
    """Two convolutions with constant weights, between which the channels lie in blocks."""
    rank, groups, inputs, outputs, kernel = random_layer(random)
    window = random_window(random, rank, kernel)
    reach = (np.array(kernel) - 1) * window.get("dilations", 1) + 1
    x = values(random, [1, 2, *(reach + random.integers(0, 5, rank))])
    weights = {
        "w0": values(random, [groups * inputs, 2, *[1] * rank]),
        "w1": values(random, [groups * outputs, inputs, *kernel]),
        "b1": values(random, [groups * outputs]),
    }
    nodes = [
        helper.make_node("Conv", ["x", "w0"], ["h"]),
        helper.make_node("Conv", ["h", "w1", "b1"], ["y"], group=groups, **window),
    ]
    (exact,) = by_runtime(make_model(nodes, {"x": x}, ["y"], opset=22, weights=weights), {"x": x})
    fed = {"x": x.astype(dtype)}
    weights = {name: array.astype(dtype) for name, array in weights.items()}
    model = make_model(nodes, fed, ["y"], opset=22, weights=weights)
    cases.add(f"stack {groups} {window}", model, fed, [exact.astype(dtype)])


@pytest.fixture(scope="module")
def random_cases(tmp_path_factory):
    cases = Cases(tmp_path_factory.mktemp("convolutions"))
    random = np.random.default_rng(5)
    for _ in range(100):
        add_conv(cases, random)
        add_conv_transpose(cases, random)
    for dtype in [np.float32] * 40 + [np.float16] * 8:
        add_stack(cases, random, dtype)
    return cases


@pytest.mark.parametrize("device", OPERATOR_DEVICES)
def test_random_layers_agree_with_onnx_runtime(random_cases, device):
    random_cases.expect_to_pass(device, *EXACT)


def test_same_padding_gives_whole_strides_even_for_a_short_kernel(tmp_path):
    """As the specification says. ONNX Runtime drops the positions after the last tap."""
    cases = Cases(tmp_path)
    operands = [np.float32([[[1, 2]]]), np.float32([[[3]]]), np.float32([10])]
    wanted = [np.float32([[[13, 10, 10, 16, 10, 10]]])]
    for mode in ("SAME_UPPER", "SAME_LOWER"):
        window = {"strides": [3], "auto_pad": mode}
        cases.add_node("ConvTranspose", operands, opset=22, expected=wanted, **window)
    cases.expect_to_pass("cpu", *EXACT)


def test_an_infinite_input_reaches_only_its_own_taps(tmp_path):
    cases = Cases(tmp_path)
    operands = [np.float32([[[1, np.inf, 1, 1]]]), np.float32([[[1, 2, 3]]])]
    wanted = [np.float32([[[1, 2, np.inf, np.inf, np.inf, 2, 4, 2, 3]]])]
    cases.add_node("ConvTranspose", operands, opset=22, expected=wanted, strides=[2])
    cases.expect_to_pass("cpu", *EXACT)


@pytest.mark.parametrize(
    ("window", "message"),
    [
        ({"pads": [3, 3]}, "leave nothing"),
        ({"pads": [-1, 0]}, "pads is [-1]"),
        ({"strides": [0]}, "strides is [0]"),
        ({"strides": [2**31 - 1], "pads": [2**31 - 1, 2**31 - 1]}, "far above"),
        ({"output_padding": [1, 1]}, "output_padding is [1, 1]"),
        ({"output_shape": [2**62]}, "output_shape is"),
        ({"group": 3}, "groups is 3"),
    ],
)
def test_bad_transposed_settings_are_named(tmp_path, window, message):
    operands = [np.ones((1, 2, 3), np.float32), np.ones((2, 1, 2), np.float32)]
    Cases(tmp_path).add_node("ConvTranspose", operands, opset=22, expected=operands[:1], **window)
    ((outcome, detail),) = conform(tmp_path, "cpu").values()
    assert outcome != "passed"
    assert message in detail
