"""A model's files: what may happen to them once it is loaded, and files that are no model."""

import gzip
import io
import zipfile

import numpy as np
import onnxruntime
import pytest
import tercet as module
from onnx_models import make_model
from program import tercet

import onnx
from onnx import helper, numpy_helper


def two_branches(side):
    """No run reads a branch's weight before it first takes that branch."""
    weights = {name: np.full((side, side), k, "f4") for name, k in (("a", 1), ("b", 2))}
    branches = {
        key: helper.make_graph(
            [helper.make_node("MatMul", ["x", w], [key])], key, [], [onnx.ValueInfoProto(name=key)]
        )
        for key, w in (("then_branch", "a"), ("else_branch", "b"))
    }
    inputs = {"x": np.ones((1, side), "f4"), "c": np.array(True)}
    nodes = [helper.make_node("If", ["c"], ["y"], **branches)]
    return make_model(nodes, inputs, ["y"], opset=17, weights=weights)


@pytest.mark.parametrize("fate", ["rewritten", "shortened", "removed"])
@pytest.mark.parametrize("is_external", [False, True])
@pytest.mark.parametrize(("side", "temporary"), [(512, "."), (2100, "."), (2100, "absent")])
def test_a_loaded_model_keeps_its_answers(
    tmp_path, monkeypatch, side, temporary, is_external, fate
):
    monkeypatch.setenv("TMPDIR", str(tmp_path / temporary))
    onnx.save(two_branches(side), tmp_path / "m.onnx", save_as_external_data=is_external)
    files = list(tmp_path.iterdir())
    session = module.InferenceSession(tmp_path / "m.onnx", "cpu")
    assert sorted(tmp_path.iterdir()) == sorted(files)
    x = np.ones((1, side), "f4")
    assert (session.run(None, {"x": x, "c": np.array(True)})[0] == side).all()
    for file in files:
        file.write_bytes(b"\xff" * (file.stat().st_size if fate == "rewritten" else 1))
        if fate == "removed":
            file.unlink()
    assert (session.run(None, {"x": x, "c": np.array(False)})[0] == 2 * side).all()


def as_zip(contents):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("model.onnx", contents)
    return stream.getvalue()


LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"5" * 64 + b"\nsize 9\n"
MODEL = two_branches(2).SerializeToString()
OTHER_FILES = {
    "a Git LFS pointer": LFS_POINTER,
    "an HTML page": b"\n<!-- Hello -->\n<!DOCTYPE html>\n<html><body>Sign in</body></html>",
    "a TFLite model": b"\x1c\0\0\0TFL3\x14\0\x20\0" + bytes(40),
    "a gzip archive": gzip.compress(MODEL),
    "a zip archive": as_zip(MODEL),
}


@pytest.mark.parametrize("kind", OTHER_FILES)
def test_a_file_of_another_kind_is_named(tmp_path, kind):
    for name in ("m.onnx", "x.npy"):
        (tmp_path / name).write_bytes(OTHER_FILES[kind])
    result = tercet("check", tmp_path / "m.onnx")
    assert (result.returncode, f"is {kind}, not an ONNX model" in result.stderr) == (2, True)
    with pytest.raises(module.InvalidFileError, match=kind.replace("a zip", "an .npz")):
        module.load_tensor(tmp_path / "x.npy")


def test_onnx_runtimes_own_format_is_named(tmp_path):
    x = np.ones(2, "f4")
    model = make_model([helper.make_node("Neg", ["x"], ["y"])], {"x": x}, ["y"], opset=17)
    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath = str(tmp_path / "m.ort")
    onnxruntime.InferenceSession(model.SerializeToString(), options)
    assert "ORT format" in tercet("run", tmp_path / "m.ort").stderr


def test_a_pointer_in_the_place_of_external_data_is_named(tmp_path):
    onnx.save(two_branches(64), tmp_path / "m.onnx", save_as_external_data=True, location="data")
    (tmp_path / "data").write_bytes(LFS_POINTER)
    assert "a Git LFS pointer" in tercet("check", tmp_path / "m.onnx").stderr


def test_a_weight_that_is_an_input_is_fed_as_in_onnx_runtime(tmp_path):
    x, w = np.ones((2, 3), "f4"), np.arange(12, dtype="f4").reshape(3, 4)
    nodes = [helper.make_node("Neg", ["w"], ["n"]), helper.make_node("MatMul", ["x", "n"], ["y"])]
    model = make_model(nodes, {"x": x, "w": w}, ["y"], opset=17)
    model.graph.initializer.append(numpy_helper.from_array(w, "w"))
    onnx.save(model, tmp_path / "m.onnx")
    ours = module.InferenceSession(tmp_path / "m.onnx")
    theirs = onnxruntime.InferenceSession(tmp_path / "m.onnx")
    assert [each.name for each in ours.get_overridable_initializers()] == ["w"]
    for feed in ({"x": x}, {"x": x, "w": w + 1}, {"w": -w, "x": x}, {"x": x}):
        assert np.array_equal(ours.run(None, feed)[0], theirs.run(None, feed)[0])

    for name, array in (("x", x), ("w", 2 * w)):
        np.save(tmp_path / name, array)
    inputs = [f"--input={name}={tmp_path / name}.npy" for name in "wx"]
    assert tercet("run", tmp_path / "m.onnx", *inputs, "--output-dir", tmp_path).returncode == 0
    assert np.array_equal(np.load(tmp_path / "output_0.npy"), -2 * x @ w)


@pytest.mark.parametrize(("name", "wanted"), [("w", 8), ("", 8), ("mask", 3)])
def test_a_further_file_of_a_data_set_is_a_weight_unless_named_otherwise(tmp_path, name, wanted):
    x, w = np.float32([1]), np.float32([2])
    nodes = [helper.make_node("Add", ["x", "w"], ["y"])]
    model = make_model(nodes, {"x": x, "w": w}, ["y"], opset=17, weights={"w": w})
    onnx.save(model, tmp_path / "m.onnx")
    for number, tensor in enumerate([(x, "x"), (x * 7, name)]):
        onnx.save_tensor(onnx.numpy_helper.from_array(*tensor), tmp_path / f"input_{number}.pb")
    tercet(
        "run", tmp_path / "m.onnx", "--data", tmp_path, "--output-dir", tmp_path, "--device", "cpu"
    )
    assert np.load(tmp_path / "output_0.npy") == wanted
