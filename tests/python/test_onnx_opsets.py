"""Each operator at each opset at which it changed. ONNX's node cases are for the newest, so they are
rewritten for the older ones, and ONNX Runtime or ONNX's reference says what they mean there."""

import re
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
import tercet
from node_cases import DATA, DEPARTURES, UNSUPPORTED, read_case
from onnx_graphs import body, model_of, node
from onnx_models import by_reference, by_runtime
from program import NARROW_TYPES, onnx_type

import onnx
from onnx import TensorProto, helper

FIRST_OPSET = 7
CASES_EACH = 6
PAGE = (Path(__file__).parents[2] / "docs/onnx.md").read_text()
TABLE = PAGE[PAGE.index("| Kind | Operators |") :].partition("\n\n")[0]
OPERATORS = set(re.findall(r"\w+", re.sub(r"\| `.*", "", TABLE)))
# Their draws are Tercet's own, so only types and shapes can agree. See test_onnx_random.py.
RANDOM = re.compile("Random|Bernoulli|Multinomial")


def opsets_by_operator():
    opsets = defaultdict(set)
    for schema in onnx.defs.get_all_schemas_with_history():
        if schema.name in OPERATORS and not schema.domain and not schema.deprecated:
            opsets[schema.name].add(max(schema.since_version, FIRST_OPSET))
    return {name: sorted(opsets[name]) for name in sorted(opsets)}


def further_cases():
    """For the operators that have no node case of their own, or none that fits an old opset."""
    x = np.random.default_rng(1).uniform(0.1, 1, (2, 4, 3, 4)).astype("f4")
    weights = {"one": np.int64(1), "scales": np.float32([1, 1, 2, 1.5]), "none": np.float32([])}
    weights |= {"box": np.float32([[0, 1, 2.5, 3]]), "image": np.int64([1]), "yes": np.True_}
    split = node("SplitToSequence", "x", "items")
    trip = body("i go v", [node("Add", "v x", "w"), node("Identity", "go", "on")], "on w")
    for each, kind in zip(trip.input, (TensorProto.INT64, TensorProto.BOOL), strict=False):
        each.type.CopyFrom(helper.make_tensor_type_proto(kind, []))
    graphs = [
        (7, [node("DepthToSpace", "x", "y", blocksize=2)]),
        (7, [node("Loop", "one yes x", "y", body=trip)]),
        (7, [node("Pad", "x", "y", pads=[0, 0, 1, 2, 0, 0, 2, 0], value=3.0)]),
        (10, [node("Resize", "x scales", "y", mode="linear")]),
        (11, [node("Resize", "x none scales", "y", mode="cubic")]),
        (10, [node("RoiAlign", "x box image", "y", output_height=2)]),
        (13, [node("MeanVarianceNormalization", "x", "y", axes=[0, 2])]),
        (22, [node("GlobalLpPool", "x", "y", p=3)]),
        (22, [node("RandomNormal", "", "y", shape=[2, 3])]),
        (22, [node("RandomUniform", "", "y", shape=[2, 3])]),
        (22, [node("RandomNormalLike", "x", "y")]),
        (22, [node("RandomUniformLike", "x", "y")]),
        (22, [node("Bernoulli", "x", "y")]),
        (22, [node("Multinomial", "box", "y", sample_size=3)]),
        (11, [split, node("SequenceAt", "items one", "y")]),
        (11, [split, node("SequenceLength", "items", "y")]),
        (11, [split, node("ConcatFromSequence", "items", "y", axis=2)]),
        (11, [split, node("SequenceErase", "items", "y")]),
        (11, [node("SequenceConstruct", "x x", "y")]),
        (11, [node("SequenceEmpty", "", "items"), node("SequenceInsert", "items x", "y")]),
        (15, [node("Optional", "x", "maybe"), node("OptionalGetElement", "maybe", "y")]),
    ]
    for opset, nodes in graphs:
        yield model_of(nodes, inputs={"x": x}, weights=weights, opset=opset), {"x": x}


@pytest.fixture(scope="module")
def cases():
    """Models and their feeds, by the operators in them. The shortest come first."""
    found = []
    for folder in sorted((DATA / "node").iterdir()):
        if folder.name in UNSUPPORTED + DEPARTURES or "_expanded" in folder.name:
            continue
        # These cast floats that are out of range, where the reference differs from its own data.
        if re.search("FLOAT(16)?_to_U?INT[24]$", folder.name):
            continue
        found.append(read_case(folder)[:2])
    by_operator = defaultdict(list)
    for model, feeds in sorted([*found, *further_cases()], key=lambda c: len(c[0].graph.node)):
        for op in {each.op_type for each in model.graph.node}:
            by_operator[op].append((model, feeds))
    return by_operator


def at_opset(model, feeds, op, opset):
    """Inputs that were attributes then become attributes. None if it is no valid model."""
    if opset < 11 and "negative" in model.graph.name:  # Nothing counted from the end yet.
        return None
    model, feeds = onnx.ModelProto.FromString(model.SerializeToString()), dict(feeds)
    (imported,) = (each for each in model.opset_import if not each.domain)
    given, wanted = (onnx.defs.get_schema(op, each) for each in (imported.version, opset))
    imported.version, model.ir_version = opset, 10
    for each in model.graph.node:
        if each.op_type != op:
            continue
        for name, formal in list(zip(each.input, given.inputs, strict=False)):
            attribute = wanted.attributes.get(formal.name.lower())
            if attribute and name in feeds:
                value = feeds.pop(name)
                value = value.astype(float) if attribute.type.name == "FLOAT" else value
                is_list = attribute.type.name.endswith("S")
                value = value.ravel().tolist() if is_list else value.item()
                each.attribute.append(
                    helper.make_attribute(attribute.name, value, None, attribute.type)
                )
                each.input.remove(name)
    for each in [each for each in model.graph.input if each.name not in feeds]:
        model.graph.input.remove(each)
    context = onnx.checker.C.CheckerContext()
    context.ir_version, context.opset_imports = model.ir_version, {"": opset}
    try:
        for each in model.graph.node:
            if not any(attribute.HasField("g") for attribute in each.attribute):
                onnx.checker.check_node(each, context)
        onnx.shape_inference.infer_shapes(model, check_type=True, strict_mode=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError):
        return None
    return model, feeds


def expected_outputs(model, feeds, op, opset):
    """ONNX Runtime has code for each opset, but not for each type or operator."""
    # Neither peer has these. They gained only bfloat16.
    if (op, opset) in (("GlobalLpPool", 22), ("Multinomial", 22)):
        return by_runtime(*at_opset(model, feeds, op, 21))
    # Its Python module takes no narrow type, and its transforms have errors of 1e-4.
    types = {each.type.tensor_type.elem_type for each in (*model.graph.input, *model.graph.output)}
    if op in ("DFT", "STFT") or types & set(map(onnx_type, NARROW_TYPES)):
        return by_reference(model, feeds)
    try:
        return by_runtime(model, feeds)
    except Exception:  # noqa: BLE001, its errors have no common base.
        return by_reference(model, feeds)


def assert_agrees(got, wanted, is_random):
    if isinstance(wanted, list):
        for pair in zip(got, wanted, strict=True):
            assert_agrees(*pair, is_random)
    elif wanted is None:
        assert got is None
    else:
        assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape)
        if is_random:
            return
        if wanted.dtype.kind in "biuO":
            np.testing.assert_array_equal(got, wanted)
        else:
            rtol = 1e-3 if wanted.itemsize >= 4 else 4e-3
            np.testing.assert_allclose(got.astype("f8"), wanted.astype("f8"), rtol, atol=1e-5)


@pytest.mark.parametrize(
    ("op", "opset"), [(op, each) for op, opsets in opsets_by_operator().items() for each in opsets]
)
def test_an_operator_means_what_it_did_at_that_opset(cases, op, opset):
    valid = list(filter(None, (at_opset(*case, op, opset) for case in cases[op])))
    assert valid, "add one to further_cases()"
    for model, feeds in valid[:: -(-len(valid) // CASES_EACH)]:
        got = tercet.InferenceSession(model.SerializeToString(), "cpu", 1).run(None, feeds)
        assert_agrees(got, expected_outputs(model, feeds, op, opset), RANDOM.match(op))
