"""tercet.onnxruntime. Where it can, each test runs on ONNX Runtime too, which says what is right."""

import json
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import tercet
import tercet.onnxruntime as stand_in
from onnx_graphs import X, body, model_of, node

from onnx import TensorProto, helper

FLOATS = helper.make_tensor_type_proto(TensorProto.FLOAT, ["batch", 3])


@pytest.fixture(params=[onnxruntime, stand_in], ids=["theirs", "ours"])
def ort(request):
    return request.param


def scaling_model():
    nodes = [node("Mul", "x w", "y"), node("Neg", "x", "z")]
    model = model_of(nodes, "y z", weights={"w": np.float32([1, 2, 3])})
    for each in (*model.graph.input, *model.graph.output):
        each.type.CopyFrom(FLOATS)
    model.graph.input.append(helper.make_tensor_value_info("w", TensorProto.FLOAT, [3]))
    model.producer_name, model.domain, model.model_version = "maker", "org.example", 7
    model.doc_string, model.graph.doc_string = "It scales.", "Two nodes."
    helper.set_model_props(model, {"character": "a\nb\n\u4e2d", "empty": ""})
    return model.SerializeToString()


MODEL = scaling_model()
Y = X * np.float32([1, 2, 3])


def errors_of(ort):
    return ort.capi.onnxruntime_pybind11_state


def test_a_model_is_described(ort):
    options = ort.SessionOptions()
    options.add_free_dimension_override_by_name("batch", 2)
    for given, batch in ((None, "batch"), (options, 2)):
        session = ort.InferenceSession(MODEL, given, ["CPUExecutionProvider"])
        described = [(each.name, each.type, each.shape) for each in session.get_inputs()]
        assert described == [("x", "tensor(float)", [batch, 3])]
    with pytest.raises(errors_of(ort).InvalidArgument):
        session.run(None, {"x": X[:1]})
    assert [each.name for each in session.get_outputs()] == ["y", "z"]
    assert [each.name for each in session.get_overridable_initializers()] == ["w"]
    assert session.get_providers() == ["CPUExecutionProvider"]
    meta = session.get_modelmeta()
    assert (meta.producer_name, meta.domain, meta.version) == ("maker", "org.example", 7)
    assert (meta.description, meta.graph_description) == ("It scales.", "Two nodes.")
    assert meta.graph_name == "test"
    assert meta.custom_metadata_map == {"character": "a\nb\n\u4e2d", "empty": ""}
    assert ort.get_device() == "CPU"


def test_options_and_enumerations_have_the_same_defaults():
    ort = onnxruntime
    for kind in ("SessionOptions", "RunOptions"):
        theirs, ours = getattr(ort, kind)(), getattr(stand_in, kind)()
        for name in dir(theirs):
            if not name.startswith("_") and not callable(value := getattr(theirs, name)):
                assert getattr(ours, name) == getattr(value, "value", value), name
    for kind in ("GraphOptimizationLevel", "ExecutionMode", "ExecutionOrder"):
        numbers = {name: int(each) for name, each in getattr(ort, kind).__members__.items()}
        assert getattr(stand_in, kind).__members__ == numbers


def test_a_run_takes_arrays_lists_and_values(ort):
    session = ort.InferenceSession(MODEL)
    value = ort.OrtValue.ortvalue_from_numpy(X)
    for x in (X, X.tolist(), value):
        np.testing.assert_array_equal(session.run(["z", "y"], {"x": x}), [-X, Y])
    np.testing.assert_array_equal(session.run([], {"x": X, "w": X[0]}), [X * X[0], -X])
    (y,) = session.run_with_ort_values(["y"], {"x": value})
    assert (y.shape(), y.data_type(), y.element_type()) == ([2, 3], "tensor(float)", 1)
    assert y.is_tensor() and y.device_name() == "cpu" and y.tensor_size_in_bytes() == 24
    assert value.data_ptr() == X.ctypes.data


def test_bound_buffers_are_read_and_written(ort):
    session = ort.InferenceSession(MODEL)
    x, y = X.copy(), np.zeros_like(X)
    binding = session.io_binding()
    binding.bind_input("x", "cpu", 0, np.float32, x.shape, x.ctypes.data)
    binding.bind_output("z")
    binding.bind_output("y", "cpu", 0, TensorProto.FLOAT, y.shape, y.ctypes.data)
    x *= 2
    session.run_with_iobinding(binding)
    np.testing.assert_array_equal(y, 2 * Y)
    np.testing.assert_array_equal(binding.copy_outputs_to_cpu(), [-2 * X, 2 * Y])

    given = ort.OrtValue.ortvalue_from_shape_and_type([2, 3], np.float32)
    wanted = ort.OrtValue.ortvalue_from_numpy(y)
    binding.clear_binding_outputs()
    binding.bind_ortvalue_input("x", given)
    binding.bind_ortvalue_output("y", wanted)
    given.update_inplace(X)
    session.run_with_iobinding(binding)
    np.testing.assert_array_equal([y, binding.get_outputs()[0].numpy()], [Y, Y])


def test_errors_have_the_same_classes(ort, tmp_path):
    errors = errors_of(ort)
    with pytest.raises(errors.NoSuchFile):
        ort.InferenceSession(tmp_path / "missing.onnx")
    with pytest.raises(errors.InvalidProtobuf):
        ort.InferenceSession(b"\xff\xff\xff")
    session = ort.InferenceSession(MODEL)
    with pytest.raises(ValueError, match="missing"):
        session.run(None, {})
    for names, feeds in (
        (None, {"x": X.astype("f8")}),
        (None, {"x": X.T}),
        (None, {"x": X, "other": X}),
        (["other"], {"x": X}),
    ):
        with pytest.raises(errors.InvalidArgument):
            session.run(names, feeds)
    with pytest.raises(AttributeError):
        ort.SessionOptions().intra_op_threads = 1
    with pytest.warns(UserWarning, match="CUDAExecutionProvider"):
        session = ort.InferenceSession(MODEL, providers=["CUDAExecutionProvider"])
    assert session.get_providers() == ["CPUExecutionProvider"]


def test_terminate_ends_an_endless_loop(ort):
    trip = body("i go v", [node("Neg", "v", "w"), node("Identity", "go", "on")], "on w")
    for each, kind in zip(trip.input, (TensorProto.INT64, TensorProto.BOOL), strict=False):
        each.type.CopyFrom(helper.make_tensor_type_proto(kind, []))
    model = model_of([node("Loop", "_ yes x", "y", body=trip)], weights={"yes": np.True_})
    session, options = ort.InferenceSession(model.SerializeToString()), ort.RunOptions()
    threading.Timer(0.05, setattr, (options, "terminate", True)).start()
    for _ in range(2):
        with pytest.raises(errors_of(ort).Fail, match="terminate flag"):
            session.run(None, {"x": X}, options)
    options.terminate = False
    assert ort.InferenceSession(MODEL).run(None, {"x": X}, options)


def test_a_run_may_end_in_a_callback(ort):
    options, done, calls = ort.SessionOptions(), threading.Event(), []
    options.intra_op_num_threads = 2
    session = ort.InferenceSession(MODEL, options)
    session.run_async(["y"], {"x": X}, lambda *call: (calls.append(call), done.set()), "mine")
    assert done.wait(60)
    np.testing.assert_array_equal(calls[0][0], [Y])
    assert calls[0][1:] == ("mine", "")


@pytest.mark.parametrize("seed", [{}, {"seed": 1.0}])
def test_sessions_draw_the_same_numbers_only_for_a_node_with_a_seed(seed):
    model = model_of([node("RandomNormalLike", "x", "y", **seed)]).SerializeToString()
    first, second = (stand_in.InferenceSession(model).run(None, {"x": X}) for _ in range(2))
    assert np.array_equal(first, second) == bool(seed)


def test_profiling_writes_a_trace(ort, tmp_path):
    options = ort.SessionOptions()
    options.enable_profiling, options.profile_file_prefix = True, str(tmp_path / "run")
    for session in [ort.InferenceSession(MODEL, options) for _ in range(2)]:
        session.run(None, {"x": X})
        text = Path(session.end_profiling()).read_text()
        assert json.loads(text) and "neg" in text.lower()


def test_the_provider_takes_the_options_of_a_session():
    name = stand_in.get_available_providers()[0]
    options = {"device": "vulkan", "strict": True}
    for arguments in (([(name, options)],), ([name], [options])):
        session = stand_in.InferenceSession(MODEL, None, *arguments)
        assert session.get_providers() == [name, "CPUExecutionProvider"]
        tercet.start_trace()
        session.run(None, {"x": X})
        tercet.stop_trace()
        assert {kernel.device[:6] for kernel in tercet.kernel_profile()} == {"vulkan"}
    for wrong, cause in (({"devise": "cpu"}, '"devise"'), ({"threads": "two"}, "whole number")):
        with pytest.raises(errors_of(stand_in).InvalidArgument, match=cause):
            stand_in.InferenceSession(MODEL, providers=[(name, wrong)])


@pytest.mark.parametrize(
    "change",
    [
        lambda options: options.add_session_config_entry("session.set_denormal_as_zero", "1"),
        lambda options: options.add_session_config_entry("a.new.option", "0"),
        lambda options: options.add_initializer("w", None),
        lambda options: options.register_custom_ops_library("operators.so"),
        lambda options: setattr(options, "optimized_model_filepath", "small.onnx"),
    ],
)
def test_an_option_that_would_change_results_is_never_ignored(change):
    options = stand_in.SessionOptions()
    options.add_session_config_entry("session.intra_op.allow_spinning", "1")
    with pytest.raises(errors_of(stand_in).NotImplemented):
        change(options)
        stand_in.InferenceSession(MODEL, options)


LIBRARY = """
import sys, numpy, tercet, tercet.onnxruntime
tercet.onnxruntime.install(device="vulkan")
import onnxruntime
from onnxruntime.capi.onnxruntime_pybind11_state import InvalidArgument
assert onnxruntime is tercet.onnxruntime and InvalidArgument.__module__.startswith("tercet")
session = onnxruntime.InferenceSession(sys.argv[1], providers=["CPUExecutionProvider"])
tercet.start_trace()
session.run(None, {"x": numpy.ones((2, 3), "f4")})
tercet.stop_trace()
print(tercet.kernel_profile()[0].device)
"""


def test_install_serves_a_library_that_imports_onnxruntime(tmp_path, monkeypatch):
    (tmp_path / "model.onnx").write_bytes(MODEL)
    monkeypatch.setenv("PYTHONPATH", str(Path(stand_in.__file__).parents[2]))
    output = subprocess.check_output([sys.executable, "-c", LIBRARY, tmp_path / "model.onnx"])
    assert output.startswith(b"vulkan")
    with pytest.raises(RuntimeError, match="already imported"):
        stand_in.install()
