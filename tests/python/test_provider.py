"""The execution provider, within ONNX Runtime."""

import json
import os
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime as ort
import onnxruntime_ep_tercet as plugin
import pytest
import tercet
from node_cases import DATA, DEPARTURES, read_case
from onnx_graphs import X, any_extents, body, choose, graph, model_of, node
from onnx_models import by_runtime
from onnxruntime.capi.onnxruntime_pybind11_state import Fail, InvalidArgument
from program import DEVICES, PROGRAM

import onnx
from onnx import TensorProto, helper

NAME = plugin.get_ep_name()
RANDOM = np.random.default_rng(1)


@pytest.fixture(scope="module", autouse=True)
def registered():
    ort.register_execution_provider_library("tercet", plugin.get_library_path())
    yield
    ort.unregister_execution_provider_library("tercet")


def session_of(model, log_level=3, **own):
    options = ort.SessionOptions()
    options.log_severity_level = log_level
    options.intra_op_num_threads = 2
    options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
    providers = [(NAME, {"device": "cpu"} | own)]
    return ort.InferenceSession(model.SerializeToString(), options, providers, enable_fallback=0)


def parts_of(session):
    """The operators of each part that Tercet has."""
    parts = (each for each in session.get_provider_graph_assignment_info() if each.ep_name == NAME)
    return sorted(sorted(each.op_type for each in part.get_nodes()) for part in parts)


def assert_agrees(session, model, feeds):
    for got, wanted in zip(session.run(None, feeds), by_runtime(model, feeds), strict=True):
        np.testing.assert_allclose(got, wanted, rtol=1e-4, atol=1e-4, strict=True)


def foreign(inputs, outputs):
    return node("Binarizer", inputs, outputs, domain="ai.onnx.ml")


def layer(x, w, y):
    return [node("MatMul", f"{x} {w}", f"{y}_sums"), node("Tanh", f"{y}_sums", y)]


def split_model():
    """The last weights are quantised, and of over 4 MiB."""
    weights = {"a": RANDOM.normal(size=(3, 1100)).astype("f4"), "step": np.float32(2**-12)}
    weights["codes"] = RANDOM.integers(-127, 127, (1100, 4000), "i1")
    nodes = [node("DequantizeLinear", "codes step", "b"), *layer("x", "a", "h")]
    nodes += [foreign("h", "bits"), node("Add", "bits h", "both"), *layer("both", "b", "y")]
    return any_extents(model_of(nodes, weights=weights))


@pytest.mark.parametrize("device", DEVICES)
def test_it_takes_all_around_a_node_that_it_lacks(device):
    model = split_model()
    session = session_of(model, device=device, strict=True)
    assert parts_of(session) == [["Add", "DequantizeLinear", "MatMul", "Tanh"], ["MatMul", "Tanh"]]
    for rows in (2, 0, 5):
        assert_agrees(session, model, {"x": np.resize(X, (rows, 3))})


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("is_the_input", [False, True])
def test_an_output_may_be_bound_to_any_memory(device, is_the_input):
    model = any_extents(model_of([node("Transpose", "x", "y")]))
    session = session_of(model, device=device, strict=True)
    x = RANDOM.normal(size=(70, 70)).astype("f4")
    wanted, y = x.T.copy(), x if is_the_input else np.zeros(1 + x.size, "f4")[1:].reshape(x.shape)
    binding = session.io_binding()
    binding.bind_cpu_input("x", x)
    binding.bind_output("y", "cpu", 0, np.float32, y.shape, y.ctypes.data)
    session.run_with_iobinding(binding)
    np.testing.assert_array_equal(y, wanted)


def test_threads_may_share_a_session():
    model = split_model()
    session = session_of(model)
    requests = [{"x": RANDOM.normal(size=(rows, 3)).astype("f4")} for rows in range(1, 25)]
    alone = [session.run(None, feeds) for feeds in requests]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda feeds: session.run(None, feeds), requests))
    for got, wanted in zip(together, alone, strict=True):
        np.testing.assert_array_equal(got, wanted)


def test_it_is_among_the_devices():
    (device,) = (each for each in ort.get_ep_devices() if each.ep_name in plugin.get_ep_names())
    options = ort.SessionOptions()
    options.add_provider_for_devices([device], {"device": "vulkan", "precision": "fp16"})
    options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
    model = model_of(layer("x", "w", "y"), weights={"w": X.T / 7})
    session = ort.InferenceSession(model.SerializeToString(), options, enable_fallback=0)
    assert session.get_providers()[0] == NAME
    error = abs(session.run(None, {"x": X})[0] - by_runtime(model, {"x": X})[0]).max()
    assert 1e-6 < error < 1e-2


def looping_model(step):
    """Its subgraphs read an input, a weight and a result that no node around them reads."""
    pick = choose(
        "c",
        "w",
        graph([*step, node("Add", "s early", "r")], "r"),
        graph([node("Mul", "v k", "q")], "q"),
    )
    trip = body("i go v", [pick, node("Identity", "go", "on"), node("Neg", "w", "row")], "on w row")
    for each, kind in zip(trip.input, (TensorProto.INT64, TensorProto.BOOL), strict=False):
        each.type.CopyFrom(helper.make_tensor_type_proto(kind, []))
    nodes = [node("Exp", "x", "early"), node("Loop", "n _ x", "y rows", body=trip)]
    inputs = {"x": X, "c": np.array(True), "n": np.array(3)}
    return model_of(nodes, "y rows", inputs, weights={"k": X + 1}), inputs


@pytest.mark.parametrize("device", DEVICES)
def test_it_takes_a_loop_whole(device):
    model, feeds = looping_model([node("Sin", "v", "s")])
    session = session_of(model, device=device, strict=True)
    assert parts_of(session) == [["Exp", "Loop"]]
    for taken in (True, False):
        assert_agrees(session, model, feeds | {"c": np.array(taken)})


def test_it_takes_what_it_can_of_a_body_with_a_node_that_it_lacks():
    model, feeds = looping_model([node("Sin", "v", "t"), foreign("t", "s")])
    model.opset_import.append(helper.make_opsetid("ai.onnx.ml", 1))
    session = session_of(model)
    assert {"Sin", "Add", "Mul", "Neg", "Exp"} <= {op for part in parts_of(session) for op in part}
    for taken in (True, False):
        assert_agrees(session, model, feeds | {"c": np.array(taken)})


def test_a_sequence_stays_within_a_part_or_with_the_runtime():
    nodes = [
        node("Exp", "x", "e"),
        node("SplitToSequence", "e", "rows"),
        node("SequenceAt", "rows at", "y"),
    ]
    inputs = {"x": X, "at": np.array(1)}
    assert parts_of(session_of(model_of(nodes, "y", inputs))) == [
        ["Exp", "SequenceAt", "SplitToSequence"]
    ]
    model = model_of(nodes, "y rows", inputs)
    assert parts_of(session_of(model)) == [["Exp"]]
    assert len(session_of(model).run(None, inputs)[1]) == 2


def test_a_limit_is_noticed_beside_a_dynamic_axis():
    x = {"x": np.ones((2, 1, 3, 3, 3, 3), "f4")}
    weights = {"w": np.ones((1, 1, 2, 2, 2, 2), "f4")}
    model = any_extents(model_of([node("Conv", "x w", "y")], inputs=x, weights=weights))
    assert parts_of(session_of(model)) == []


def test_a_weight_may_be_overridden():
    model = model_of(layer("x", "w", "y"), weights={"w": X.T})
    model.graph.input.append(helper.make_tensor_value_info("w", TensorProto.FLOAT, [3, 2]))
    session, w = session_of(model), X.T.copy()
    for _ in range(2):  # First with the weight's own values.
        assert_agrees(session, model, {"x": X, "w": w})
        assert_agrees(session, model, {"x": X})
        w /= 9


def test_errors_become_statuses():
    model = model_of([node("Gather", "x at", "y")], inputs={"x": X, "at": np.array([0])})
    for options, cause in (({"devise": "cpu"}, "the options are"), ({"device": "vulkan:99"}, "99")):
        with pytest.raises((Fail, InvalidArgument, RuntimeError), match=cause):
            session_of(model, **options)
    session = session_of(model, log_level=4)
    with pytest.raises(InvalidArgument, match="index 5 is out of range"):
        session.run(None, {"x": X, "at": np.array([5])})
    assert_agrees(session, model, {"x": X, "at": np.array([1])})


def test_warnings_go_to_the_log_once(capfd):
    x = {"x": X.astype("f8")}
    session = session_of(model_of([node("Exp", "x", "y")], inputs=x), 2, device="vulkan")
    for _ in range(2):
        session.run(None, x)
    assert capfd.readouterr().err.count("(Exp) runs on the CPU") == 1


APPLICATION = """
import pathlib, sys, numpy, tercet, onnxruntime, onnxruntime_ep_tercet as plugin
onnxruntime.register_execution_provider_library("tercet", plugin.get_library_path())
session = onnxruntime.InferenceSession(sys.argv[1], providers=[(plugin.get_ep_name(), {"threads": 2})])
session.run(None, {"x": numpy.ones((64, 3), "f4")})
del session
onnxruntime.unregister_execution_provider_library("tercet")
print([path.read_text() for path in pathlib.Path("/proc/self/task").glob("*/comm")])
"""


@pytest.mark.parametrize("is_split", [False, True])
def test_the_trace_shows_that_a_split_model_runs_on_the_runtimes_threads(tmp_path, is_split):
    model = split_model()
    if not is_split:
        model.graph.node[3].CopyFrom(node("Sign", "h", "bits"))
    onnx.save(model, tmp_path / "model.onnx")
    folders = (str(Path(module.__file__).parents[1]) for module in (plugin, tercet))
    variables = {
        "PYTHONPATH": ":".join(folders),
        "TERCET_TRACE": tmp_path / "t.json",
    }
    command = [sys.executable, "-c", APPLICATION, tmp_path / "model.onnx"]
    threads = subprocess.check_output(command, env=os.environ | variables, text=True)
    assert ("tercet worker" in threads) != is_split
    events = json.loads((tmp_path / "t.json").read_text())["traceEvents"]
    assert any(event["name"].startswith("block_quantized_matmul") for event in events)


def test_it_works_from_the_cpp_api(tmp_path):
    onnx.save(model_of([node("Neg", "x", "y")]), tmp_path / "model.onnx")
    (runtime,) = Path(ort.__file__).parent.glob("capi/libonnxruntime.so.*")
    command = [PROGRAM.with_name("tercet_provider_user"), runtime, plugin.get_library_path()]
    assert subprocess.check_output([*command, tmp_path / "model.onnx"]) == b"2 1 -0 -1 -2 -3 "


def is_right(got, wanted):
    if isinstance(wanted, list):
        return len(got) == len(wanted) and all(map(is_right, got, wanted))
    if wanted is None or got is None:
        return got is wanted
    if got.dtype == np.uint8 and wanted.dtype.name == "float8_e4m3fn":  # As its module gives them.
        got, wanted = got.view(wanted.dtype).astype("f4"), wanted.astype("f4")
    if wanted.dtype.kind != "f":
        return np.array_equal(got, wanted)
    return got.shape == wanted.shape and np.allclose(got, wanted, 1e-3, 1e-7, equal_nan=True)


def outcome_of(folder, open_session):
    model, feeds, wanted = read_case(folder)
    try:
        session = open_session(model)
        got = session.run(None, feeds)
    except Exception:  # noqa: BLE001, its errors have no common base.
        return "refused"
    return "passed" if is_right(got, list(wanted.values())) else "wrong"


def test_node_cases_pass_wherever_the_runtime_alone_passes_them():
    options = ort.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = 1
    taken = []

    def alone(model):
        return ort.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])

    def with_tercet(model):
        session = session_of(model, log_level=4)
        taken.append(bool(parts_of(session)))
        return session

    with warnings.catch_warnings(action="ignore"):
        outcomes = {
            folder.name: (outcome_of(folder, alone), outcome_of(folder, with_tercet))
            for folder in sorted((DATA / "node").iterdir())
        }
    # Dropout in training stays with ONNX Runtime, whose draws are not NumPy's.
    unlike = {name for name in outcomes if name in DEPARTURES or "training_dropout" in name}
    worse = {
        name: (theirs, ours)
        for name, (theirs, ours) in outcomes.items()
        if (ours == "wrong" and name not in unlike)
        or (theirs == "passed" and ours != "passed")
        or (theirs == "wrong" and ours == "refused")
    }
    assert worse == {}
    assert sum(taken) > 1500
