"""Weights in the model's file, and in other files."""

import os

import numpy as np
import pytest
from onnx_models import Cases, make_model
from program import DEVICES, peak_bytes, tercet

import onnx
from onnx import helper, numpy_helper

W = np.arange(6, dtype="f4")


def external(name, array, **entries):
    tensor = numpy_helper.from_array(array, name)
    tensor.ClearField("raw_data")
    tensor.data_location = onnx.TensorProto.EXTERNAL
    for key, value in entries.items():
        tensor.external_data.add(key=key, value=str(value))
    return tensor


def write_model(path, weight):
    model = make_model([helper.make_node("Neg", ["w"], ["y"])], {}, ["y"], opset=17)
    model.graph.initializer.append(weight)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(model.SerializeToString())


def run(path):
    return tercet("run", path, "--device", "cpu", "--output-dir", path.parent / "out")


@pytest.mark.parametrize("device", DEVICES)
def test_external_data_at_any_alignment(tmp_path, device):
    cases = Cases(tmp_path)
    weight = np.arange(300_000, dtype="f4")
    for offset in (0, 3, 4100):
        place = {"location": "data/w.bin", "offset": offset}
        constant = helper.make_node("Constant", [], ["c"], value=external("", weight, **place))
        nodes = [constant, helper.make_node("Add", ["x", "w"], ["y"])]
        model = make_model(nodes, {"x": W[2:3]}, ["y", "c"], opset=17)
        model.graph.initializer.append(external("w", weight, length=weight.nbytes, **place))
        cases.add(f"offset {offset}", model, {"x": W[2:3]}, [weight + 2, weight])
        (tmp_path / cases.names[-1] / "data").mkdir()
        (tmp_path / cases.names[-1] / "data/w.bin").write_bytes(bytes(offset) + weight.tobytes())
    cases.expect_to_pass(device)


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ({"location": "../model2/w.bin"}, "relative path"),
        ({"location": "{root}/model/w.bin"}, "relative path"),
        ({"location": "w.bin\0more"}, "relative path"),
        ({"location": ""}, "relative path"),
        ({"location": "link.bin"}, "leads out"),
        ({"location": "linked/w.bin"}, "leads out"),
        ({"location": "absent.bin"}, "No such file"),
        ({"location": "pipe"}, "not a regular file"),
        ({"offset": 1}, "beyond the file's end"),
        ({"offset": 2**64 - 1}, "beyond the file's end"),
        ({"offset": -4}, "number of bytes"),
        ({"length": 20}, "takes 24"),
    ],
    ids=str,
)
def test_external_data_is_checked(tmp_path, entries, cause):
    entries = {"location": "w.bin"} | entries
    entries["location"] = entries["location"].format(root=tmp_path)
    write_model(tmp_path / "model/m.onnx", external("w", W, **entries))
    (tmp_path / "model2").mkdir()
    for folder in ("model", "model2"):
        W.tofile(tmp_path / folder / "w.bin")
    (tmp_path / "model/link.bin").symlink_to("../model2/w.bin")
    (tmp_path / "model/linked").symlink_to("../model2")
    os.mkfifo(tmp_path / "model/pipe")
    result = run(tmp_path / "model/m.onnx")
    assert result.returncode == 2
    assert cause in result.stderr


def test_a_model_and_its_data_may_be_links_into_one_folder(tmp_path):
    write_model(tmp_path / "blobs/1", external("w", W, location="m.data"))
    W.tofile(tmp_path / "blobs/2")
    (tmp_path / "snapshot").mkdir()
    (tmp_path / "snapshot/m.onnx").symlink_to("../blobs/1")
    (tmp_path / "snapshot/m.data").symlink_to("../blobs/2")
    assert run(tmp_path / "snapshot/m.onnx").returncode == 0
    assert np.array_equal(np.load(tmp_path / "snapshot/out/output_0.npy"), -W)


def test_weights_are_resident_once_at_any_alignment(tmp_path):
    weight = np.ones(8 << 20, "f4")
    peaks = []
    for padding in range(4):
        name = "w" * (1 + padding)
        nodes = [helper.make_node("Identity", ["x"], ["y"])]
        model = make_model(nodes, {"x": W}, ["y"], opset=17, weights={name: weight})
        onnx.save(model, tmp_path / "m.onnx")
        peaks.append(peak_bytes("check", tmp_path / "m.onnx"))
    assert min(peaks) < 0.5 * weight.nbytes
    assert max(peaks) < 1.5 * weight.nbytes
