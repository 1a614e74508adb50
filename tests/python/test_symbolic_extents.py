"""Each of ONNX's node cases at other extents: a stage that was compiled for one shape gives the bits,
or the refusal, of one that is compiled for the other alone, and is not compiled again."""

from collections import defaultdict
from functools import partial
from itertools import count

import numpy as np
import pytest
import tercet
from node_cases import DATA, UNSUPPORTED, read_case
from program import assert_same_bits
from traces import events_named

import onnx
from onnx import numpy_helper

# These have cases that are compiled for each size of an axis.
PINNED = {
    "attention": "a head's size",
    "causal": "the channels and the kernel",
    "convtranspose": "the weights' shape",
    "det": "a matrix's size",
    "dft": "the signal's length",
    "einsum": "a diagonal",
    "flexattention": "a head's size",
    "instancenorm": "the channels",
    "linear": "a head's size",
    "resize": "any axis, under keep_aspect_ratio_policy",
    "rotary": "a head's size",
    "stft": "a frame's length",
    "unique": "a slice's size",
}
# The last three lie in one class of sizes.
NEW_EXTENTS = (1, 2, 7, 66, 72, 96)


def cases_by_operator():
    cases = defaultdict(list)
    for folder in sorted((DATA / "node").iterdir()):
        if folder.name not in UNSUPPORTED:
            cases[folder.name.split("_")[1]].append(folder)
    return cases


def is_setting(array):
    """Such as a shape or a list of axes, whose length is part of the case."""
    return array.ndim <= 1 and array.size <= 8 and array.dtype == np.int64


def resized(inputs, old, new):
    """Every axis of one extent gets another, and repeats its elements."""

    def one(array):
        for axis in np.flatnonzero(np.equal(array.shape, old)):
            array = np.take(array, np.arange(new) % old, axis)
        return array

    return {name: array if is_setting(array) else one(array) for name, array in inputs.items()}


def session_for(model):
    """Written-out attention is found only if a head's size is fixed, and then sums in another order.
    A pin leaves it as written on both sides."""
    is_written_out = "attention" in model.graph.name and len(model.graph.node) > 1
    is_written_out |= "flexattention" in model.graph.name
    pins = {"#0": "cpu"} if is_written_out else {}
    return tercet.InferenceSession(model.SerializeToString(), "cpu", 1, pins=pins)


def with_dynamic_axes(model, inputs):
    dynamic = onnx.ModelProto.FromString(model.SerializeToString())
    for each in dynamic.graph.input:
        if not is_setting(inputs[each.name]):
            for axis in each.type.tensor_type.shape.dim:
                axis.dim_param = "any"
    return session_for(dynamic)


def run_without_symbols(model, inputs, earlier_runs):
    """The shapes are declared, and the settings are weights."""
    fixed = onnx.ModelProto.FromString(model.SerializeToString())
    for each in fixed.graph.input:
        array = inputs[each.name]
        for axis, extent in zip(each.type.tensor_type.shape.dim, array.shape, strict=False):
            axis.dim_value = extent
        if is_setting(array):
            fixed.graph.initializer.append(numpy_helper.from_array(array, each.name))
    data = {name: array for name, array in inputs.items() if not is_setting(array)}
    session = session_for(fixed)
    # Random draws depend on the run's number.
    for _ in range(earlier_runs if "bernoulli" in model.graph.name else 0):
        session.run(None, data)
    return session.run(None, data)


def or_none(run, *arguments):
    try:
        return run(*arguments)
    except tercet.Error:
        return None


def compiles_for_each_size(folder, scratch):
    """Checks the results on the way."""
    model, inputs, _ = read_case(folder)
    if not all(
        each.type.HasField("tensor_type") for each in (*model.graph.input, *model.graph.output)
    ):
        return []  # See test_onnx_containers.py.
    session = with_dynamic_axes(model, inputs)
    session.run(None, inputs)
    extents = {n for array in inputs.values() if not is_setting(array) for n in array.shape}
    pinned, runs = [], count(1)
    for old in sorted(extents - {0}):
        for new in NEW_EXTENTS:
            request = resized(inputs, old, new)
            if max(array.size for array in request.values()) > 1 << 18:
                continue
            run = partial(or_none, session.run, None, request)
            compilations, got = events_named("compile stage", run, scratch)
            wanted = or_none(run_without_symbols, model, request, next(runs))
            assert (got is None) == (wanted is None), (folder.name, old, new)
            for ours, fixed in zip(got or [], wanted or [], strict=True):
                assert_same_bits(ours, fixed)
            if new == NEW_EXTENTS[-1] and got is not None and compilations:
                pinned.append(old)
    return pinned


@pytest.mark.parametrize(
    ("operator", "folders"), cases_by_operator().items(), ids=cases_by_operator()
)
def test_one_compilation_serves_other_extents(tmp_path, operator, folders):
    pinned = {folder.name: compiles_for_each_size(folder, tmp_path) for folder in folders}
    pinned = {name: extents for name, extents in pinned.items() if extents}
    assert bool(pinned) == (operator in PINNED), pinned
