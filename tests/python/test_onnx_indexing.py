"""ONNX's indexing, layout and shape operators, where its own node tests do not reach."""

import numpy as np
import pytest
from onnx_models import Cases, by_reference, conform, make_model
from program import OPERATOR_DEVICES

from onnx import TensorProto, helper, numpy_helper

RANDOM = np.random.default_rng(5)
LOWEST, HIGHEST = np.iinfo(np.int64).min, np.iinfo(np.int64).max


def floats(*shape):
    return RANDOM.standard_normal(shape).astype("f4")


def ints(*values):
    return np.array(values, "i8")


def add_gathers(cases):
    # Constants, of which the evenly spaced become views.
    for picks in (-1, [4, 2, 0], [[0, 1], [2, 3]], [-2, -1, 0], [3, 3], [0, 1, 3], [-1, 2], []):
        operands = [floats(2, 5, 3), np.array(picks, "i8")]
        cases.add_node("Gather", operands, opset=7, axis=1, constant=[1])
    cases.add_node(
        "Gather", [floats(400, 6), np.array([[399, -400]], "i4")], opset=13, constant=[0]
    )
    cases.add_node("GatherND", [floats(2, 3, 4), ints([[2]], [[-1]])], opset=12, batch_dims=1)
    places = RANDOM.integers(-4, 4, (9, 3))
    cases.add_node("Scatter", [floats(4, 3), places[:1], floats(1, 3)], opset=9)
    for reduction in ("add", "mul", "min", "max"):
        operands = [floats(4, 3), places, floats(9, 3)]
        cases.add_node("ScatterElements", operands, opset=18, reduction=reduction)


def add_one_hot_and_nonzero(cases):
    classes, values = ints([0, -1, 3], [-4, 2, -3]), np.array([-2, 7], "f4")
    cases.add_node("OneHot", [classes, ints(3), values], opset=11, axis=0)
    cases.add_node("OneHot", [classes.astype("f4"), np.float32(3.9), values], opset=11, axis=-2)
    counted_from_zero = values[(classes[..., None] == np.arange(3)).astype(int)]
    cases.add_node("OneHot", [classes, ints(3), values], opset=9, expected=[counted_from_zero])
    specials = np.array([0, -0.0, np.nan, np.inf, 1], "f4")
    for x in (floats(7, 9, 11) > 0.5, specials, np.zeros((2, 3), "f4"), floats(2, 0)):
        cases.add_node("NonZero", [x], opset=9, expected=[np.array(np.nonzero(x))])
    cases.add_node("NonZero", [np.float32(2)], opset=13, expected=[np.zeros((0, 1), "i8")])


def add_padding(cases):
    x = floats(2, 4, 5)
    cases.add_node("Pad", [x], opset=2, pads=[0, 1, -1, 0, 2, 3], value=1.5)
    for mode in ("constant", "reflect", "edge"):
        cases.add_node("Pad", [x, ints(0, -1, 2, 1, 2, -1)], opset=11, mode=mode)
    for mode in ("reflect", "wrap"):
        operands = [x, ints(13, 0, 2, 9), None, np.array([-1, 1], "i4")]
        padded = np.pad(x, [(0, 0), (0, 9), (13, 2)], mode)
        cases.add_node("Pad", operands, opset=19, mode=mode, expected=[padded])
    cases.add_node("Pad", [x, ints(0, 0, 1, 0, 0, 0), floats(1)], opset=13)


def add_layouts(cases):
    for shape, repeats in (
        ([2] * 8, [2, 1, 2, 2, 1, 2, 2, 3]),
        ([3, 1, 2], [1, 4, 1]),
        ([2, 3], [0, 2]),
        ([], []),
    ):
        x = floats(*shape)
        cases.add_node("Tile", [x, ints(*repeats)], opset=6, expected=[np.tile(x, repeats)])
    x = floats(3, 8)
    cases.add_node("Split", [x], opset=2, outputs=3, axis=1, split=[5, 0, 3])
    cases.add_node("Split", [x], opset=11, outputs=2, axis=-1)
    cases.add_node("Split", [x], opset=18, outputs=3, axis=1, num_outputs=3)
    for k, kept in ((LOWEST, x), (HIGHEST, np.zeros_like(x)), (-1, np.triu(x, -1))):
        cases.add_node("Trilu", [x, np.int64(k)], opset=14, expected=[kept])
    for k in (-2, 7, 9):
        cases.add_node("EyeLike", [x], opset=9, k=k, dtype=TensorProto.INT64)
    cases.add_node("DepthToSpace", [floats(2, 18, 2, 3)], opset=7, blocksize=3)
    cases.add_node("DepthToSpace", [floats(2, 18, 2, 3)], opset=11, blocksize=3, mode="CRD")
    cases.add_node("SpaceToDepth", [floats(2, 2, 6, 9)], opset=7, blocksize=3)


def add_shapes(cases):
    x = floats(2, 1, 5)
    for axis in (0, 3, -3):
        cases.add_node("Flatten", [x], opset=11, axis=axis)
    cases.add_node("Flatten", [floats(2, 0, 3)], opset=9, axis=2)
    cases.add_node("ConstantOfShape", [ints()], opset=9)
    cases.add_node("Slice", [x], opset=9, starts=[1, -3], ends=[HIGHEST, -1], axes=[0, 2])
    cases.add_node("Slice", [x, ints(-1), ints(LOWEST + 1), ints(-1), ints(-2)], opset=10)
    cases.add_node("Slice", [x, ints(4), ints(LOWEST), ints(2), ints(LOWEST)], opset=13)
    cases.add_node("Squeeze", [x], opset=7)
    cases.add_node("Unsqueeze", [x], opset=11, axes=[-1, 0])
    cases.add_node("Unsqueeze", [x, np.int64(1)], opset=13)
    cases.add_node("Reshape", [floats(4, 2, 6), ints(0, -1, 3)], opset=13)
    cases.add_node("Expand", [x, ints(3, 1)], opset=8)
    cases.add_node("Concat", [x, floats(2, 0, 5), x], opset=7, axis=1)
    cases.add_node("Concat", [floats(0), x], opset=11, axis=-1, expected=[x])
    cases.add_node("Shape", [x], opset=15, start=-9, end=-1)
    for positions in (ints(1, 5), ints([0, 1], [1, 2])):
        tensors = map(numpy_helper.from_array, (np.array([3, 4], "f4"), positions))
        sparse = helper.make_sparse_tensor(*tensors, [2, 3])
        dense = np.array([[0, 3, 0], [0, 0, 4]], "f4")
        cases.add_node("Constant", [], opset=11, sparse_value=sparse, expected=[dense])


def add_ranges(cases):
    def add(dtype, *bounds, **more):
        cases.add_node("Range", [np.array(each, dtype) for each in bounds], opset=11, **more)

    add("f4", 0, 0.3, 0.1, expected=by_reference)
    add("f4", 2, 1, 1)
    add("i2", -30000, 30000, 7000)
    add("i4", 5, -5, -5)
    add("i8", 3, 3, -1)
    for bounds in ((2**60 + 1, 2**60 + 8, 3), (LOWEST, HIGHEST, 2**62), (HIGHEST, LOWEST, LOWEST)):
        add("i8", *bounds, expected=[ints(*range(*bounds))])


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    cases = Cases(tmp_path_factory.mktemp("indexing"))
    for add in (add_gathers, add_one_hot_and_nonzero, add_padding, add_layouts, add_shapes):
        add(cases)
    add_ranges(cases)
    return cases


@pytest.mark.parametrize("device", OPERATOR_DEVICES)
def test_edge_cases(cases, device):
    cases.expect_to_pass(device)


def test_strings(tmp_path):
    cases = Cases(tmp_path)
    x = np.array([["a", ""], ["c" * 40, "d"]], object)
    for op, operands, expected in (
        ("Pad", [x, ints(0, 1, 0, 0)], np.insert(x, 0, "", axis=1)),
        ("Trilu", [x], np.array([["a", ""], ["", "d"]], object)),
        ("Tile", [x, ints(2, 2)], np.tile(x, (2, 2))),
        ("NonZero", [x], ints([0, 1, 1], [0, 0, 1])),
        ("OneHot", [ints(1), ints(2), x[1]], x[1:]),
    ):
        cases.add_node(op, operands, opset=14, expected=[expected])
    cases.expect_to_pass("cpu")


@pytest.mark.parametrize("device", OPERATOR_DEVICES)
def test_nonzero_of_a_computed_mask_feeds_a_gather(tmp_path, device):
    nodes = [
        helper.make_node("Greater", ["x", "y"], ["mask"]),
        helper.make_node("NonZero", ["mask"], ["columns"]),
        helper.make_node("Transpose", ["columns"], ["rows"]),
        helper.make_node("GatherND", ["x", "rows"], ["picked"]),
    ]
    inputs = {"x": floats(40, 50), "y": floats(40, 50)}
    cases = Cases(tmp_path)
    cases.add("masked", make_model(nodes, inputs, ["picked"], opset=13), inputs)
    cases.expect_to_pass(device)


def test_bad_operands_are_named(tmp_path):
    x, huge = floats(2, 3), 2**62
    calls = [
        ("Gather", [x, np.int64(2)], {"constant": [1]}, "index 2 is out of range"),
        ("Gather", [floats(0, 3), ints(0)], {}, "every index along axis 0"),
        ("GatherElements", [x, np.zeros((2, 4), "i8")], {}, "only along axis 0"),
        ("GatherND", [x, ints(0, 0, 0)], {}, "last extent must be 1 to 2"),
        ("ScatterND", [x, ints([0]), x], {}, "it must be [1, 3]"),
        ("OneHot", [ints(0), ints(huge), floats(2)], {}, "above the limit"),
        ("Pad", [x, ints(0, huge, 0, huge)], {}, "beyond the limit"),
        ("Pad", [x, ints(0, -2, 0, -2)], {}, "remove more"),
        ("Pad", [x, ints(0, -3, 0, 1)], {"mode": "edge"}, "no element to pad with"),
        ("Tile", [x, ints(huge, huge)], {}, "repeats is"),
        ("Split", [x, ints(huge, huge)], {"outputs": 2}, "split has a part"),
        ("Split", [x], {"outputs": 2, "axis": 1}, "does not split evenly"),
        ("Range", [np.int64(0), np.int64(5), np.int64(0)], {}, "delta must not be 0"),
        ("Range", [np.float32(0), np.float32(np.nan), np.float32(1)], {}, "must be finite"),
        ("Range", [np.int64(0), np.int64(huge), np.int64(1)], {}, "above the limit"),
        ("ConstantOfShape", [ints(-1, 2)], {}, "negative extent"),
        ("DepthToSpace", [floats(1, 6, 1, 1)], {"blocksize": 2}, "no multiple"),
    ]
    cases = Cases(tmp_path)
    for op, operands, more, _ in calls:
        cases.add_node(op, operands, opset=13, expected=[x] * more.get("outputs", 1), **more)
    outcomes = conform(tmp_path, "cpu")
    for name, (*_, complaint) in zip(cases.names, calls, strict=True):
        assert complaint in outcomes[name][1]
