"""`tercet bench --tune`, and its file."""

import json

import numpy as np
import pytest
import tercet as module
from program import tercet

import onnx
from onnx import helper, numpy_helper


@pytest.fixture
def model(tmp_path):
    weights = numpy_helper.from_array(np.arange(96, dtype="f4").reshape(8, 12), "w")
    x = helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, [6, 8])
    nodes = [helper.make_node("MatMul", ["x", "w"], ["z"]), helper.make_node("Relu", ["z"], ["y"])]
    graph = helper.make_graph(nodes, "test", [x], [onnx.ValueInfoProto(name="y")], [weights])
    onnx.save(helper.make_model(graph), tmp_path / "model.onnx")
    return tmp_path / "model.onnx"


def bench(model, *options):
    return tercet("bench", model, "--device", "vulkan", "--runs", "1", "--warmup", "0", *options)


def file_with(devices=(), **fields):
    return json.dumps({"format": "tercet-tuning", "version": 1, "devices": list(devices), **fields})


def test_tuning_adds_to_the_file_and_later_runs_read_it(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    file = tmp_path / "tercet-tuning.json"
    other = {"device": {"api": "vulkan", "hardware": "Mali-G610"}, "kernels": {"k": {"new": 1}}}
    file.symlink_to(tmp_path / "kept_elsewhere.json")
    file.write_text(file_with([other], note="mine"))
    file.chmod(0o600)
    assert "has none of this model's kernels" in bench(model, "--tuning", file).stderr

    assert '"tercet-tuning.json": 1\n' in bench(model, "--tune").stdout
    assert file.is_symlink() and file.stat().st_mode & 0o777 == 0o600
    stored = json.loads(file.read_text())
    assert (stored["note"], stored["devices"][0], len(stored["devices"])) == ("mine", other, 2)
    assert '"tercet-tuning.json": 0\n' in bench(model, "--tune").stdout
    assert bench(model, "--tuning", file, "--verify").stderr == ""

    # As an editor on Windows saves it.
    file.write_bytes(file.read_text().replace("\n", "\r\n").encode("utf-8-sig"))
    device = module.Device("vulkan", tuning_file=file)
    (y,) = module.InferenceSession(model, device).run(None, {"x": np.eye(6, 8, dtype="f4")})
    assert y.tolist() == np.arange(72).reshape(6, 12).tolist()
    assert device.counters().tuning_hits == 1


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"", "parse error"),
        (file_with().encode()[:-3], "parse error"),
        (file_with().encode("utf-16"), "save it as UTF-8"),
        (b"[1]", "not a tuning file"),
        (b'{"format": "tercet-conformance", "devices": []}', "not a tuning file"),
        (file_with(version=2).encode(), "has version 2, but this release reads 1"),
        (file_with([3]).encode(), "with number"),
        pytest.param(b"[" * 100_000, "nested deeper", id="deep"),
        pytest.param(b" " * (17 << 20), "the limit is", id="large"),
    ],
)
def test_a_bad_file_is_named_and_left_as_it_is(model, tmp_path, contents, cause):
    file = tmp_path / "bad.json"
    file.write_bytes(contents)
    result = bench(model, "--tune", "--tuning", file)
    assert result.returncode == 2
    assert "bad.json" in result.stderr and cause in result.stderr
    assert file.read_bytes() == contents


def test_a_shape_that_no_tuner_tries_is_refused(model, tmp_path):
    info = module.Device("vulkan").info
    device = {"api": "vulkan", "hardware": info.hardware, "driver": info.driver, "limits": ""}
    file = tmp_path / "edited.json"
    file.write_text(file_with([{"device": device, "kernels": {"k": {"group": 0, "tile": [4, 4]}}}]))
    assert '"k" has group 0' in bench(model, "--tuning", file).stderr


def test_tuning_needs_a_gpu_and_a_place_to_write(model, tmp_path):
    on_cpu = tercet("bench", model, "--device", "cpu", "--tune")
    assert (on_cpu.returncode, "is for a GPU" in on_cpu.stderr) == (2, True)
    for options in (["--tune"], []):
        result = bench(model, *options, "--tuning", tmp_path / "missing/tuning.json")
        assert (result.returncode, "tuning.json" in result.stderr) == (2, True)
