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


@pytest.mark.parametrize("precision", ["fp32", "fp16"])
@pytest.mark.parametrize("padding", range(4))
def test_weights_are_resident_once_at_any_alignment(tmp_path, padding, precision):
    weights = {f"w{i:03}": np.eye(1024, dtype="f4") for i in range(24)}
    nodes = [
        helper.make_node("MatMul", [f"a{i}", name], [f"a{i + 1}"]) for i, name in enumerate(weights)
    ]
    nodes[0].name = "n" * (1 + padding)
    x = np.arange(16 * 1024, dtype="f4").reshape(16, 1024) % 100
    onnx.save(make_model(nodes, {"a0": x}, ["a24"], opset=17, weights=weights), tmp_path / "m.onnx")
    np.save(tmp_path / "x.npy", x)
    size = sum(each.nbytes for each in weights.values())
    # Reading a weight's header may map up to 2 MiB of the file around it.
    assert peak_bytes("check", tmp_path / "m.onnx") < 0.75 * size
    options = ["--input", tmp_path / "x.npy", "--output-dir", tmp_path, "--precision", precision]
    assert peak_bytes("run", tmp_path / "m.onnx", *options) < 1.4 * size
    assert np.array_equal(np.load(tmp_path / "output_0.npy"), x)


def test_a_quantised_embedding_stays_in_8_bits(tmp_path):
    table = np.random.default_rng(0).integers(-99, 99, (30000, 768), "i1")
    nodes = [
        helper.make_node("DequantizeLinear", ["q", "s", "z"], ["t"]),
        helper.make_node("Gather", ["t", "i"], ["y"]),
    ]
    weights = {"q": table, "s": np.array(0.5, "f4"), "z": np.array(3, "i1")}
    ids = np.int64([[1, 29999]])
    onnx.save(make_model(nodes, {"i": ids}, ["y"], opset=17, weights=weights), tmp_path / "m.onnx")
    np.save(tmp_path / "i.npy", ids)
    options = ["--input", tmp_path / "i.npy", "--output-dir", tmp_path]
    assert peak_bytes("run", tmp_path / "m.onnx", *options) < 2 * table.nbytes
    assert np.array_equal(np.load(tmp_path / "output_0.npy"), (table[ids] - 3) / 2)


def test_a_weight_may_be_written_twice_alike(tmp_path):
    model = make_model([helper.make_node("Neg", ["w"], ["y"])], {}, ["y"], opset=17)
    for second, status in ((W, 0), (-W, 2)):
        del model.graph.initializer[:]
        model.graph.initializer.extend(numpy_helper.from_array(each, "w") for each in (W, second))
        (tmp_path / "m.onnx").write_bytes(model.SerializeToString())
        assert run(tmp_path / "m.onnx").returncode == status


def test_onnx_runtimes_own_quantisation_operators_run(tmp_path):
    ops = [("QuantizeLinear", "x", "q"), ("DequantizeLinear", "q", "y")]
    nodes = [helper.make_node(op, [x, "s", "z"], [y], domain="com.microsoft") for op, x, y in ops]
    weights = {"s": np.array(0.3, "f4"), "z": np.array(7, "i2")}
    model = make_model(nodes, {"x": W}, ["y"], opset=17, weights=weights)
    model.opset_import.add(domain="com.microsoft", version=1)
    cases = Cases(tmp_path)
    cases.add("contrib", model, {"x": W})
    cases.expect_to_pass("cpu")
