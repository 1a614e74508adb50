"""The operators that sample or place patches of an image, on what ONNX's node tests leave out."""

import itertools

import numpy as np
import pytest
import tercet
from onnx_graphs import any_extents, model_of, node
from onnx_models import Cases, by_reference, by_runtime
from program import OPERATOR_DEVICES, peak_bytes

import onnx


def noise(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype("f4")


def add_roi_aligns(cases):
    inside, across_the_edge, outside = [1, 2, 17, 9], [-6, -3, 8, 30], [40, 40, 44, 50]
    boxes = np.float32([inside, across_the_edge, outside, [5, 5, 5.2, 5.1], [0, 0, 21, 17]])
    operands = [noise(2, 5, 9, 11), boxes, np.int64([1, 0, 0, 1, 1])]
    size = {"output_height": 3, "output_width": 2, "spatial_scale": 0.5}
    for mode, samples in itertools.product(("avg", "max"), (0, 2)):
        more = size | {"mode": mode, "sampling_ratio": samples}
        # Outside the image, the sign of ONNX Runtime's zero is that of the first pixel.
        more["expected"] = lambda model, inputs: [by_runtime(model, inputs)[0] + 0]
        cases.add_node("RoiAlign", operands, opset=10, **more)
        cases.add_node("RoiAlign", operands, opset=16, **more)
    cases.add_node("RoiAlign", [operands[0], boxes[:0], operands[2][:0]], opset=16, **size)


def add_columns_to_images(cases):
    window = {"strides": [2, 1], "dilations": [1, 2], "pads": [1, 0, 2, 1]}
    operands = [noise(2, 3 * 6, 5 * 3), np.int64([7, 6]), np.int64([2, 3])]
    cases.add_node("Col2Im", operands, opset=18, **window)
    cases.add_node("Col2Im", operands, opset=18, constant={1, 2}, **window)
    cases.add_node("Col2Im", [noise(1, 6, 5), np.int64([7]), np.int64([3])], opset=18)


def add_deformable_convolutions(cases):
    more = {"opset": 19, "expected": by_reference, "strides": [2, 1], "pads": [1, 1, 1, 1]}
    more |= {"kernel_shape": [3, 2], "dilations": [1, 2]}
    for groups, offset_groups in ((1, 1), (2, 1), (1, 2), (2, 2)):
        taps = offset_groups * 6
        operands = [noise(2, 4, 5, 4), noise(6, 4 // groups, 3, 2), 2 * noise(2, 2 * taps, 3, 4)]
        operands += [noise(6), noise(2, taps, 3, 4)]
        more |= {"group": groups, "offset_group": offset_groups}
        cases.add_node("DeformConv", operands, constant={1, 3}, **more)
    cases.add_node("DeformConv", operands[:3], **more)


def add_norm_pools(cases):
    x = noise(2, 3, 7, 8)
    window = {"kernel_shape": [3, 2], "strides": [2, 3], "pads": [1, 0, 1, 1]}
    for p in (1, 2, 3):
        cases.add_node("GlobalLpPool", [x], opset=7, p=p)
        cases.add_node("LpPool", [x], opset=7, p=p, **window)
        cases.add_node("LpPool", [x], opset=18, p=p, ceil_mode=1, dilations=[1, 2], **window)


def add_unpools(cases):
    x = {"x": noise(2, 3, 7, 9)}
    window = {"kernel_shape": [2, 2], "strides": [2, 2]}
    nodes = [
        node("MaxPool", "x", "most at", **window),
        node("Shape", "x", "shape"),
        node("MaxUnpool", "most at shape", "y", **window),
    ]
    for opset in (9, 11, 22):
        cases.add(f"MaxUnpool {opset}", model_of(nodes, inputs=x, opset=opset), x)


def add_grids_and_crops(cases):
    for corners, size in itertools.product((0, 1), ([2, 1, 3, 5], [2, 1, 2, 3, 4])):
        theta = noise(2, len(size) - 2, len(size) - 1)
        cases.add_node("AffineGrid", [theta, np.int64(size)], opset=20, align_corners=corners)
    for shape in ([2, 9], [8, 3], [5, 6]):
        operands = [noise(5, 2, 6), np.int64(shape)]
        cases.add_node("CenterCropPad", operands, opset=18, axes=[0, -1], expected=by_reference)
    x = noise(2, 3, 4, 5)
    expected = [x * 0.5 + np.float32([1, 2, 3]).reshape(3, 1, 1)]
    cases.add_node("ImageScaler", [x], opset=7, scale=0.5, bias=[1.0, 2.0, 3.0], expected=expected)


@pytest.mark.parametrize("device", OPERATOR_DEVICES)
@pytest.mark.parametrize(
    "add",
    [
        add_roi_aligns,
        add_columns_to_images,
        add_deformable_convolutions,
        add_norm_pools,
        add_unpools,
        add_grids_and_crops,
    ],
)
def test_results_match(tmp_path, add, device):
    cases = Cases(tmp_path)
    add(cases)
    cases.expect_to_pass(device, "--atol", "1e-5")


@pytest.mark.parametrize("mode", ["avg", "max"])
def test_one_large_region_does_not_make_the_others_costly(tmp_path, mode):
    boxes = np.float32([[0, 0, 199, 199]] + [[5, 5, 18, 18]] * 300)
    weights = {"x": noise(1, 64, 200, 200), "images": np.zeros(301, "i8")}
    align = node("RoiAlign", "x boxes images", "y", mode=mode, output_height=7, output_width=7)
    onnx.save(model_of([align], inputs={"boxes": boxes}, weights=weights), tmp_path / "model.onnx")
    np.save(tmp_path / "boxes.npy", boxes)
    assert peak_bytes("run", tmp_path / "model.onnx", "--input", tmp_path / "boxes.npy") < 150 << 20


@pytest.mark.parametrize("device", OPERATOR_DEVICES)
@pytest.mark.parametrize("pads", [[6, 5, 6, 5], [7, 9, 0, 2]])
def test_a_dilated_convolution_skips_the_taps_that_meet_only_padding(pads, device):
    weights = {"w": noise(32, 32, 3, 3) / 16, "bias": noise(32)}
    nodes = [
        node("Conv", "x w bias", "sums", dilations=[6, 5], pads=pads),
        node("Relu", "sums", "y"),
    ]
    model = any_extents(model_of(nodes, inputs={"x": noise(1, 32, 1, 1)}, weights=weights))
    session = tercet.InferenceSession(model.SerializeToString(), device, strict=True)
    for height, width in ((9, 11), (6, 4), (30, 9)):
        feeds = {"x": noise(2, 32, height, width)}
        tercet.start_trace()
        (y,) = session.run(None, feeds)
        tercet.stop_trace()
        np.testing.assert_allclose(y, by_runtime(model, feeds)[0], atol=1e-5)
        flops = sum(kernel.flops for kernel in tercet.kernel_profile())
        assert (flops < y.size * 32 * 9 * 1.5) == (height < 30)
