"""Pools, resampling and non-maximum suppression, on what ONNX's node tests leave out."""

import itertools

import numpy as np
import pytest
from onnx_models import Cases, by_reference, conform
from program import OPERATOR_DEVICES

NOTHING = np.float32([])


def images(*shape, dtype=np.float32):
    values = np.random.default_rng(shape).uniform(-100, 100, shape)
    return (values / 100 if np.issubdtype(dtype, np.floating) else np.abs(values)).astype(dtype)


def add_pools(cases):
    rng = np.random.default_rng(1)
    for i in range(24):
        rank = i % 3 + 1
        x = images(2, 2, *rng.integers(7, 12, rank))
        window = rng.integers(2, 4, rank)
        more = {"kernel_shape": window.tolist(), "strides": rng.integers(1, 3, rank).tolist()}
        if i % 4 == 3:
            more["auto_pad"] = ["VALID", "SAME_UPPER", "SAME_LOWER"][i // 8]
        else:
            more["pads"] = rng.integers(0, np.tile(window, 2)).tolist()
            more["dilations"] = rng.integers(1, 3, rank).tolist()
            more["ceil_mode"] = i // 4 % 2
        cases.add_node("MaxPool", [x], opset=12, outputs=2, storage_order=i % 2, **more)
        cases.add_node("AveragePool", [x], opset=19, count_include_pad=i % 2, **more)
    for op in ("MaxPool", "AveragePool"):
        cases.add_node(op, [images(1, 2, 5, 6)], opset=7, kernel_shape=[2, 3], pads=[1, 0, 0, 2])
        cases.add_node(op, [images(1, 2, 2, 7)], opset=11, kernel_shape=[3, 2], strides=[3, 2])


def add_old_resizes(cases):
    x = images(1, 2, 5, 7)
    for mode in ("nearest", "linear"):
        cases.add_node("Upsample", [x], opset=7, mode=mode, scales=[1.0, 1.0, 2.0, 2.5])
        cases.add_node("Upsample", [x, np.float32([1, 1, 3, 1.5])], opset=9, mode=mode)
        for scales in ([1, 1, 2, 2], [1, 1, 0.75, 0.375], [1, 1, 0.75, 1.5]):
            cases.add_node("Resize", [x, np.float32(scales)], opset=10, mode=mode)


def add_resizes(cases):
    x = images(1, 2, 10, 7)
    sizes = np.int64([1, 2, 7, 16])
    transforms = ["half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric"]
    for mode, transform in itertools.product(["nearest", "linear", "cubic"], transforms):
        more = {"mode": mode, "coordinate_transformation_mode": transform}
        cases.add_node("Resize", [x, NOTHING, NOTHING, sizes], opset=11, constant=(1, 2), **more)
        cases.add_node("Resize", [x, None, np.float32([1, 1, 2, 3])], opset=13, **more)
    more = {"coordinate_transformation_mode": "tf_half_pixel_for_nn", "nearest_mode": "floor"}
    cases.add_node("Resize", [x, NOTHING, NOTHING, sizes], opset=11, **more)
    cases.add_node("Resize", [x, None, np.float32([1, 1, 0.7, 2])], opset=13, mode="linear")
    volume = [images(1, 2, 3, 4, 5), None, np.float32([1, 1, 2, 2, 2])]
    cases.add_node("Resize", volume, opset=13, mode="linear")
    for policy in ("not_larger", "not_smaller"):
        more = {"axes": [3, 2], "keep_aspect_ratio_policy": policy, "mode": "linear"}
        operands = [x, None, None, np.int64([5, 16])]
        cases.add_node("Resize", operands, opset=18, expected=by_reference, antialias=1, **more)
    for dtype in (np.uint8, np.int16):
        operands = [images(1, 2, 4, 5, dtype=dtype), None, np.float32([1, 1, 2, 2])]
        cases.add_node("Resize", operands, opset=19, expected=by_reference, mode="linear")


def add_scales_that_leave_a_fraction(cases):
    x = images(1, 2, 5, 7)
    for mode in ("nearest", "linear", "cubic"):
        more = {"mode": mode, "coordinate_transformation_mode": "align_corners"}
        for scales in ([1, 1, 1.5, 2.5], [1, 1, 0.7, 0.6]):
            cases.add_node("Resize", [x, None, np.float32(scales)], opset=13, **more)
    for mode in ("nearest", "linear"):
        operands = [x, None, np.float32([1, 1, 1.19, 1.14])]
        cases.add_node("Resize", operands, opset=13, mode=mode, expected=[x])


def add_inexact_scales(cases):
    x = np.arange(60, dtype=np.float32).reshape(1, 1, 1, 60)
    more = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
    for over, under in [(1, 3), (2, 3), (1, 10), (1, 5), (3, 5), (4, 5), (11, 10), (6, 5), (8, 5)]:
        scales = np.float32([1, 1, 1, over / under])
        expected = [x[..., np.arange(60 * over // under) * under // over]]
        cases.add_node("Resize", [x, None, scales], opset=13, expected=expected, **more)
    cases.add_node("Resize", [x, None, np.float32([1, 1, 1, 1 / 3])], opset=13, **more)


def add_grid_samples(cases):
    x = images(2, 3, 4, 5)
    grid = 2.5 * images(2, 3, 6, 2)
    paddings = ["zeros", "border", "reflection"]
    for mode, padding, align in itertools.product(
        ["bilinear", "nearest", "bicubic"], paddings, [0, 1]
    ):
        more = {"mode": mode, "padding_mode": padding, "align_corners": align}
        cases.add_node("GridSample", [x, grid], opset=16, **more)
    for rank in (1, 3):
        operands = [images(1, 2, *[3] * rank), images(1, *[2] * rank, rank)]
        cases.add_node("GridSample", operands, opset=20, expected=by_reference, mode="cubic")


def detections(batch, classes, count):
    rng = np.random.default_rng(count)
    centres = rng.uniform(0, 10, (batch, count, 2))
    boxes = np.concatenate([centres, rng.uniform(1, 4, (batch, count, 2))], -1)
    scores = rng.permutation(batch * classes * count) / (batch * classes * count)
    return [boxes.astype(np.float32), scores.reshape(batch, classes, count).astype(np.float32)]


def add_suppressions(cases):
    op = "NonMaxSuppression"
    small = detections(2, 3, 40)
    limit, overlap = np.int64([2**62]), np.float32([0.3])
    cases.add_node(op, small, opset=10)
    cases.add_node(op, [*small, np.int64(4)], opset=10)
    cases.add_node(op, [*small, limit, overlap], opset=11, center_point_box=1)
    cases.add_node(op, [*small, limit, None, np.float32([0.5])], opset=11, constant=(2, 4))
    cases.add_node(op, [*small, limit, overlap, np.float32([2])], opset=11)
    for least_score in (0.95, 0.6):
        operands = [*detections(1, 2, 1500), limit, overlap, np.float32([least_score])]
        cases.add_node(op, operands, opset=11, constant=(2, 3, 4), center_point_box=1)


@pytest.mark.parametrize("device", OPERATOR_DEVICES)
@pytest.mark.parametrize(
    "add",
    [
        add_pools,
        add_old_resizes,
        add_resizes,
        add_scales_that_leave_a_fraction,
        add_inexact_scales,
        add_grid_samples,
        add_suppressions,
    ],
)
def test_results_match(tmp_path, add, device):
    cases = Cases(tmp_path)
    add(cases)
    cases.expect_to_pass(device, "--atol", "1e-5")


def test_the_cpu_resizes_strings_and_wide_integers(tmp_path):
    cases = Cases(tmp_path)
    texts = np.array([["a", "b"]], object)
    doubled = np.float32([1, 2])
    cases.add_node("Resize", [texts, None, doubled], opset=13, expected=[texts.repeat(2, 1)])
    large = 2**30
    expected = [np.int32([[0, 1, 3, 4]]) + large]
    operands = [np.int32([[0, 4]]) + large, None, doubled]
    cases.add_node("Resize", operands, opset=13, expected=expected, mode="linear")
    cases.expect_to_pass("cpu")


X = images(1, 2, 4, 4)
BAD_NODES = [
    ("MaxPool", [X], {}, "kernel_shape"),
    ("MaxPool", [X], {"kernel_shape": [5, 5]}, "does not fit the padded extent 4"),
    ("MaxPool", [X], {"kernel_shape": [2, 2], "strides": [0, 1]}, "strides is [0, 1]"),
    ("AveragePool", [X], {"kernel_shape": [2, 2], "pads": [2**40] * 4}, "pads_begin is"),
    ("Resize", [X], {}, "either scales or sizes"),
    ("Resize", [X, None, np.float32([2, 2])], {}, "scales has 2 values; it must have 4"),
    ("Resize", [X, None, np.float32([1, 1, np.nan, 1])], {}, "scale of axis 2 is nan"),
    ("Resize", [X, None, np.float32([1, 1, 1e30, 1])], {}, "scale of axis 2 is"),
    ("Resize", [X, None, None, np.int64([1, 2, 2**33, 1])], {}, "the limit for both"),
    ("Resize", [X, None, None, np.int64([1, 2, -1, 1])], {}, "no extent may be negative"),
    ("Resize", [X, None, np.float32([2, 2])], {"axes": [2, -2]}, "twice"),
    ("Resize", [X, None, np.float32([1, 1, 2, 2])], {"mode": "area"}, 'mode is "area"'),
    ("GridSample", [X, images(1, 2, 2, 3)], {}, "grid is float32[1, 2, 2, 3]"),
    ("NonMaxSuppression", [images(1, 5, 4), images(1, 2, 6)], {}, "boxes have shape [1, 5, 4]"),
]


def test_a_bad_node_is_refused_with_its_reason(tmp_path):
    cases = Cases(tmp_path)
    for op, operands, attributes, _ in BAD_NODES:
        cases.add_node(op, operands, opset=19, expected=[X], **attributes)
    outcomes = conform(tmp_path, "cpu")
    for name, (*_, reason) in zip(cases.names, BAD_NODES, strict=True):
        assert reason in outcomes[name][1]
