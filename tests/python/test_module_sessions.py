"""The Python module's sessions: as ONNX Runtime's, captured, traced and verified."""

import json
import threading
import time
import types
import unittest
import warnings

import numpy as np
import onnx.backend.test
import onnxruntime
import pytest
import tercet
import tercet.backend
from onnx_models import make_model
from program import DEVICES

import onnx
from onnx import helper

X = np.linspace(-1, 1, 12, dtype="f4").reshape(3, 4)


@pytest.fixture
def model(tmp_path):
    nodes = [
        helper.make_node("MatMul", ["x", "w"], ["scores"]),
        helper.make_node("ArgMax", ["scores"], ["label"], axis=1, keepdims=0),
    ]
    weights = {"w": np.cos(np.arange(4 * 4096, dtype="f4")).reshape(4, -1)}
    made = make_model(nodes, {"x": X}, [], opset=17, weights=weights)
    made.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "batch"
    made.graph.output.append(helper.make_tensor_value_info("scores", 1, ["batch", 4096]))
    made.graph.output.append(helper.make_tensor_value_info("label", 7, ["batch"]))
    onnx.save(made, tmp_path / "model.onnx")
    return tmp_path / "model.onnx"


@pytest.mark.parametrize("device", DEVICES)
def test_it_stands_in_for_onnx_runtime(model, device):
    theirs = onnxruntime.InferenceSession(model)
    for source in (model, str(model), model.read_bytes()):
        ours = tercet.InferenceSession(source, device, strict=True, verify=device != "cpu")
        for listing in ("get_inputs", "get_outputs"):
            described = [
                [(a.name, a.type, a.shape) for a in getattr(s, listing)()] for s in (ours, theirs)
            ]
            assert described[0] == described[1]
    for x in (X, X[::-2], X.tolist(), np.broadcast_to(X[0], (5, 4))):
        got, wanted = (s.run(["scores"], {"x": x})[0] for s in (ours, theirs))
        assert (type(got), got.dtype) == (np.ndarray, wanted.dtype)
        np.testing.assert_allclose(got, wanted, atol=1e-6)
    assert [y.shape for y in ours.run(None, {"x": X})] == [(3, 4096), (3,)]


def test_any_mapping_feeds_it_and_outputs_come_as_they_are_named(model):
    session = tercet.InferenceSession(model, "cpu")
    scores, label = session.run(None, {"x": X})
    again = session.run(("label", "scores", "label"), types.MappingProxyType({"x": X}))
    for got, wanted in zip(again, (label, scores, label), strict=True):
        np.testing.assert_array_equal(got, wanted)
    with pytest.raises(TypeError, match="names must be strings"):
        session.run(None, {0: X})


def test_a_slip_is_named(model):
    session = tercet.InferenceSession(model, threads=1)
    for names, feed, cause in [
        (["score"], {"x": X}, "no output 'score'"),
        (None, {"y": X}, 'no input "y"'),
        (None, {}, "is missing"),
        (None, {"x": X.astype("f8")}, "is float64"),
    ]:
        with pytest.raises(ValueError, match=cause):
            session.run(names, feed)
    with pytest.raises(TypeError, match="a list of inputs"):
        session.session.run(X)
    for options, cause in [
        ({"providers": ["CPUExecutionProvider"]}, "give device="),
        ({"device": tercet.Device("cpu", threads=3), "threads": 1}, "opened with 3"),
        ({"device": tercet.Device("vulkan"), "limits": "mali-g52"}, "not opened with them"),
    ]:
        with pytest.raises(ValueError, match=cause):
            tercet.InferenceSession(model, **options)
    with pytest.raises(tercet.InvalidFileError):
        tercet.InferenceSession(model.read_bytes()[:100])
    onnx.save(onnx.load(model), model, save_as_external_data=True)
    with pytest.raises(tercet.InvalidFileError, match="load it by its path"):
        tercet.InferenceSession(model.read_bytes())


def test_other_threads_run_during_a_run():
    x = np.ones((1024, 1024), "f4")
    session = tercet.Session(tercet.Graph.capture(lambda t: t @ t @ t @ t, [x]), "cpu", 1)
    ticks, span = [], []

    def run():
        span.append(time.monotonic())
        session.run([x])
        span.append(time.monotonic())

    runner = threading.Thread(target=run)
    runner.start()
    while runner.is_alive():
        ticks.append(time.monotonic())
    quarter = (span[1] - span[0]) / 4
    assert any(span[0] + quarter < tick < span[1] - quarter for tick in ticks)


@pytest.mark.parametrize("device", DEVICES)
def test_a_captured_function_is_fused_and_traced(device, tmp_path):
    def labels(t):
        return tercet.argmax(tercet.where(tercet.isnan(t), 0, tercet.exp(t)), 1)

    graph = tercet.Graph.capture(labels, [X], names=["x"], dynamic_axes=[[0]])
    assert (graph.inputs[0].name, graph.inputs[0].shape) == ("x", (-1, 4))
    assert tercet.check(graph, device) == []
    session = tercet.Session(graph, tercet.Device(device), strict=True)
    tercet.start_trace()
    (got,) = session.run({"x": -X[:2]})
    tercet.stop_trace()
    assert got.numpy().tolist() == [0, 0]
    (kernel,) = tercet.kernel_profile()
    assert kernel.device.startswith(device)
    assert "exp_float32" in kernel.steps
    tercet.save_trace(tmp_path / "trace.json")
    assert json.loads((tmp_path / "trace.json").read_text())["traceEvents"]


def test_an_exception_leaves_a_capture_whole():
    with pytest.raises(ZeroDivisionError):
        tercet.Graph.capture(lambda t: 1 / 0, [X])
    with pytest.raises(TypeError, match="must return a Tensor"):
        tercet.Graph.capture(lambda t: None, [X])


def test_onnxs_own_runner_passes_on_the_backend():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Of NumPy, as ONNX makes its cases.
        runner = onnx.backend.test.BackendTest(tercet.backend)
    kinds = (
        "add|argmax|conv_with|gemm|matmul|softmax|where|resize_upsample|top_k|Conv2d|single_relu"
    )
    runner.include(f"^test_({kinds}).*_cpu$")
    result = unittest.TestResult()
    runner.test_suite.run(result)
    assert result.errors + result.failures == []
    assert result.testsRun - len(result.skipped) > 80


def test_the_backend_runs_one_node():
    assert tercet.backend.supports_device("vulkan")
    assert not tercet.backend.supports_device("CUDA")
    outputs = tercet.backend.run_node(helper.make_node("Neg", ["x"], ["y"]), [X], "vulkan")
    assert np.array_equal(outputs["y"], -X)


def test_precision_has_the_command_lines_names(model):
    def scores(precision):
        return tercet.InferenceSession(model, precision=precision).run(["scores"], {"x": X})[0]

    assert np.array_equal(scores("fp16"), scores(tercet.Precision.Float16))
    assert not np.array_equal(scores("fp16"), scores("fp32"))
    with pytest.raises(ValueError, match="'fp32', 'fp16' or a Precision"):
        scores("half")


def test_verify_without_a_gpu_says_so(model):
    with pytest.warns(RuntimeWarning, match="nothing is verified"):
        tercet.InferenceSession(model, verify=True).run(None, {"x": X})


def test_check_takes_inputs_or_shapes(model):
    graph = tercet.load_onnx(model)
    assert tercet.check(graph, "vulkan", inputs={"x": X}) == []
    with pytest.raises(ValueError, match="but the graph takes"):
        tercet.check(graph, "cpu", shapes={"x": (3, 5)})
