"""Writing graphs with subgraphs in few words, and running the program on them."""

import numpy as np
from onnx_models import make_model
from program import tercet

import onnx
from onnx import helper, numpy_helper

X = np.arange(6, dtype="f4").reshape(2, 3) - 2


def node(op, inputs, outputs, **more):
    """Names are separated by spaces, and _ leaves one out."""
    names = [["" if name == "_" else name for name in text.split()] for text in (inputs, outputs)]
    return helper.make_node(op, *names, **more)


def graph(nodes, outputs, **weights):
    tensors = [numpy_helper.from_array(np.asarray(a), name) for name, a in weights.items()]
    results = [onnx.ValueInfoProto(name=name) for name in outputs.split()]
    return helper.make_graph(nodes, "branch", [], results, tensors)


def choose(condition, outputs, then, otherwise, **more):
    return node("If", condition, outputs, then_branch=then, else_branch=otherwise, **more)


def body(inputs, nodes, outputs, **weights):
    """Of a Loop or a Scan."""
    made = graph(nodes, outputs, **weights)
    made.input.extend(onnx.ValueInfoProto(name=name) for name in inputs.split())
    return made


def model_of(nodes, outputs="y", inputs=None, opset=17, **more):
    return make_model(nodes, inputs or {"x": X}, outputs.split(), opset=opset, **more)


def any_extents(model):
    for each in model.graph.input:
        for extent in each.type.tensor_type.shape.dim:
            extent.Clear()
    return model


def add_runs(cases, name, model, runs):
    """One session goes through all of `runs`, which are pairs of inputs and outputs."""
    cases.add(name, model, *runs[0])
    for number, (inputs, outputs) in enumerate(runs[1:], 1):
        data = cases.folder / cases.names[-1] / f"test_data_set_{number}"
        data.mkdir()
        for stem, arrays in (("input", inputs.values()), ("output", outputs)):
            for i, array in enumerate(arrays):
                tensor = numpy_helper.from_array(np.asarray(array))
                onnx.save_tensor(tensor, data / f"{stem}_{i}.pb")


def command_on(folder, command, model, **inputs):
    """`model` may be bytes."""
    path = folder / "model.onnx"
    path.write_bytes(model if isinstance(model, bytes) else model.SerializeToString())
    arguments = []
    for name, array in inputs.items():
        np.save(folder / f"{name}.npy", array)
        arguments += ["--input", f"{name}={folder / name}.npy"]
    return tercet(command, path, "--device", "cpu", *arguments)


def assert_refused(folder, model, *causes, **inputs):
    result = command_on(folder, "run", model, x=X, **inputs)
    assert result.returncode == 2, result
    for cause in causes:
        assert cause in result.stderr
