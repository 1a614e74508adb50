"""Sequences and optional values: inside a graph, and as a model's inputs and outputs."""

from functools import partial

import numpy as np
import pytest
import tercet
from onnx_graphs import X, any_extents, assert_refused, body, model_of, node
from onnx_models import by_runtime
from program import OPERATOR_DEVICES
from program import tercet as run_program
from traces import events_named

import onnx
from onnx import TensorProto, helper, numpy_helper

FLOATS = helper.make_tensor_type_proto(TensorProto.FLOAT, None)
SEQUENCE = helper.make_sequence_type_proto(FLOATS)
OPTIONAL = helper.make_optional_type_proto(FLOATS)


def declared_model(nodes, inputs, outputs):
    """`inputs` and `outputs` map names to types."""
    infos = [[helper.make_value_info(*each) for each in own.items()] for own in (inputs, outputs)]
    graph = helper.make_graph(nodes, "test", *infos)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=10)


def session_of(model, device="cpu"):
    return tercet.InferenceSession(model.SerializeToString(), device, strict=True)


def assert_same(got, wanted):
    assert type(got) is type(wanted)
    if isinstance(wanted, list):
        for pair in zip(got, wanted, strict=True):
            assert_same(*pair)
    elif wanted is not None:
        np.testing.assert_allclose(got, wanted, rtol=1e-6, strict=True)


def appending_model():
    nodes = [
        node("Neg", "x", "item"),
        node("SequenceInsert", "items item", "longer"),
        node("OptionalHasElement", "extra", "has"),
        node("Identity", "extra", "same"),
    ]
    inputs = {"items": SEQUENCE, "x": FLOATS, "extra": OPTIONAL}
    has = helper.make_tensor_type_proto(TensorProto.BOOL, [])
    return declared_model(nodes, inputs, {"longer": SEQUENCE, "has": has, "same": OPTIONAL})


@pytest.mark.parametrize("device", OPERATOR_DEVICES)
def test_in_python_they_are_lists_and_none(device):
    session = session_of(appending_model(), device)
    types = ["seq(tensor(float))", "tensor(float)", "optional(tensor(float))"]
    assert [each.type for each in session.get_inputs()] == types
    for items, extra in (([], None), ([X, X.T, X[0]], X), ([X[1]], None), ([X, X.T, X[1]], X.T)):
        got = session.run(None, {"items": items, "x": X, "extra": extra})
        assert_same(got, [[*items, -X], np.array(extra is not None), extra])
    assert session.run(["same"], {"items": [], "x": X}) == [None]


@pytest.mark.parametrize(
    ("feeds", "cause"),
    [
        ({"items": X, "x": X}, "items.*sequence"),
        ({"items": [X.astype("i4")], "x": X}, "items.*int32"),
        ({"items": None, "x": X}, "items"),
        ({"items": [], "x": None}, '"x"'),
    ],
)
def test_a_value_of_the_wrong_kind_is_named(feeds, cause):
    with pytest.raises(tercet.Error, match=cause):
        session_of(appending_model()).run(None, feeds)


def test_on_the_command_line_they_are_pb_files(tmp_path):
    onnx.save(appending_model(), tmp_path / "model.onnx")
    inputs = [numpy_helper.from_list([X, X[0]]), numpy_helper.from_array(X)]
    for i, proto in enumerate([*inputs, numpy_helper.from_optional(X.T)]):
        (tmp_path / f"input_{i}.pb").write_bytes(proto.SerializeToString())
    command = ["run", tmp_path / "model.onnx", "--data", tmp_path, "--output-dir", tmp_path / "out"]
    assert "use --output-format pb" in run_program(*command).stderr
    assert run_program(*command, "--output-format", "pb").returncode == 0
    longer = onnx.SequenceProto.FromString((tmp_path / "out/output_0.pb").read_bytes())
    assert_same(numpy_helper.to_list(longer), [X, X[0], -X])
    same = onnx.OptionalProto.FromString((tmp_path / "out/output_2.pb").read_bytes())
    assert_same(numpy_helper.to_optional(same), X.T)


def test_known_positions_cost_nothing(tmp_path):
    nodes = [
        node("SplitToSequence", "x", "rows", keepdims=0),
        node("SequenceErase", "rows first", "rest"),
        node("SequenceAt", "rest first", "a"),
        node("SequenceAt", "rows first", "b"),
        node("Mul", "a b", "y"),
    ]
    session = session_of(model_of(nodes, weights={"first": np.int64(0)}))
    stages, (y,) = events_named("compile stage", lambda: session.run(None, {"x": X}), tmp_path)
    assert_same(y, X[0] * X[1])
    assert len(stages) == 1
    assert [kernel.runs for kernel in tercet.kernel_profile()] == [1]


@pytest.mark.parametrize("device", OPERATOR_DEVICES)
def test_lengths_and_positions_may_change_between_runs(device):
    trip = body(
        "i go items",
        [
            node("SequenceAt", "rows i", "row"),
            node("Exp", "row", "item"),
            node("SequenceInsert", "items item first", "more"),
        ],
        "go more",
    )
    for each, kind in zip(trip.input, (TensorProto.INT64, TensorProto.BOOL), strict=False):
        each.type.CopyFrom(helper.make_tensor_type_proto(kind, []))
    nodes = [
        node("SplitToSequence", "x", "rows"),
        node("SequenceLength", "rows", "count"),
        node("SequenceEmpty", "", "empty"),
        node("Loop", "count _ empty", "reversed", body=trip),
        node("ConcatFromSequence", "reversed", "y", axis=1, new_axis=1),
        node("SequenceAt", "reversed at", "z"),
    ]
    inputs = {"x": X, "at": np.array(0)}
    model = any_extents(model_of(nodes, "y z", inputs, weights={"first": np.int64(0)}))
    session = session_of(model, device)
    for rows, at in ((2, 0), (5, -1), (5, 3), (1, 0)):
        feeds = {"x": np.resize(X, (rows, 5)), "at": np.array(at)}
        assert_same(session.run(None, feeds), by_runtime(model, feeds))


def test_long_sequences_share_one_compilation(tmp_path):
    nodes = [node("Neg", "x", "n"), node("SplitToSequence", "n", "y", keepdims=0)]
    session = session_of(any_extents(model_of(nodes)))
    for rows, is_compiled in ((1000, True), (1001, False)):
        x = np.resize(X, (rows, 4))
        stages, (y,) = events_named("compile stage", partial(session.run, None, {"x": x}), tmp_path)
        assert_same(y, list(-x))
        assert bool(stages) == is_compiled


def test_a_named_gpu_joins_the_items_of_an_input():
    join = node("ConcatFromSequence", "items", "y", axis=0)
    session = session_of(declared_model([join], {"items": SEQUENCE}, {"y": FLOATS}), "vulkan")
    tercet.start_trace()
    (y,) = session.run(None, {"items": [X, -X]})
    tercet.stop_trace()
    assert_same(y, np.concatenate([X, -X]))
    assert any(kernel.device.startswith("vulkan") for kernel in tercet.kernel_profile())


@pytest.mark.parametrize(
    ("last", "cause"),
    [
        (node("SequenceAt", "rows two", "y"), "position 2 is out of range for a sequence of 2"),
        (node("Relu", "rows", "y"), "it must be a tensor"),
        (node("SequenceLength", "x", "y"), "sequence"),
        (node("OptionalGetElement", "none", "y"), "the optional value is empty"),
    ],
)
def test_a_misuse_is_refused(tmp_path, last, cause):
    nodes = [node("SplitToSequence", "x", "rows"), node("Optional", "", "none", type=FLOATS), last]
    assert_refused(tmp_path, model_of(nodes, weights={"two": np.int64(2)}), cause)
