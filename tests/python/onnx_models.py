"""Small ONNX models as test cases, in ONNX's own layout, and `tercet conform` run on them."""

import random
import re

import numpy as np
import onnxruntime
from onnx.reference import ReferenceEvaluator
from program import IS_FULL_RUN, onnx_type, tercet

import onnx
from neon import add_neon_data_sets
from onnx import helper, numpy_helper

LINE = re.compile(r"(passed|fell back|unsupported|FAILED|BAD INPUT|DEVICE FAILED) +([^ :]+)(.*)")


def make_model(nodes, inputs, outputs, *, opset, weights=None, functions=()):
    """`inputs` and `weights` map names to arrays. `outputs` are names."""
    graph = helper.make_graph(
        nodes,
        "test",
        [helper.make_tensor_value_info(n, onnx_type(a.dtype), a.shape) for n, a in inputs.items()],
        [onnx.ValueInfoProto(name=name) for name in outputs],
        [numpy_helper.from_array(array, name) for name, array in (weights or {}).items()],
    )
    others = {each.domain for each in (*functions, *nodes)} - {""}
    domains = [helper.make_opsetid(domain, 1) for domain in sorted(others)]
    opsets = [helper.make_opsetid("", opset), *domains]
    return helper.make_model(graph, opset_imports=opsets, ir_version=10, functions=functions)


def by_runtime(model, inputs):
    """ONNX Runtime's outputs, with its optimiser off."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, inputs)


def by_reference(model, inputs):
    return ReferenceEvaluator(model).run(None, inputs)


class Cases:
    """A folder of cases. They run in one process per device, which shares compiled kernels."""

    def __init__(self, folder):
        self.folder = folder
        self.names = []

    def add(self, name, model, inputs, expected=by_runtime):
        """`expected` is the outputs, or a function that gives them."""
        name = f"{len(self.names):04}_{re.sub(r'[^A-Za-z0-9]+', '_', name)[:120]}"
        self.names.append(name)
        data = self.folder / name / "test_data_set_0"
        data.mkdir(parents=True)
        onnx.save(model, data.parent / "model.onnx")
        outputs = expected(model, inputs) if callable(expected) else expected
        for stem, arrays in (("input", inputs.values()), ("output", outputs)):
            for i, array in enumerate(arrays):
                tensor = numpy_helper.from_array(np.asarray(array))
                onnx.save_tensor(tensor, data / f"{stem}_{i}.pb")

    def add_node(self, op, operands, *, opset, outputs=1, constant=(), expected=by_runtime, **more):
        """One node, with `more` as attributes. An operand may be None, and those whose positions
        are in `constant` are weights."""
        names = ["" if array is None else f"x{i}" for i, array in enumerate(operands)]
        given = [(i, np.asarray(array)) for i, array in enumerate(operands) if array is not None]
        inputs = {names[i]: array for i, array in given if i not in constant}
        weights = {names[i]: array for i, array in given if i in constant}
        results = [f"y{i}" for i in range(outputs)]
        node = helper.make_node(op, names, results, **more)
        model = make_model([node], inputs, results, opset=opset, weights=weights)
        self.add(f"{op} {opset} {more}", model, inputs, expected)

    def names_for(self, device):
        """Nearly every case is a kernel to compile, so of many cases a GPU gets a sample."""
        if device == "cpu" or IS_FULL_RUN or len(self.names) < 20:
            return self.names
        return sorted(random.Random(device).sample(self.names, len(self.names) // 3))

    def expect_to_pass(self, device, *options):
        """With no fallback, against both the expected outputs and NEON's. Options such as `--atol`
        go to `tercet conform`."""
        add_neon_data_sets(self.folder, "fp16" if "fp16" in options else "fp32")
        names = self.names_for(device)
        filters = [] if names == self.names else [f"--filter={name}" for name in names]
        outcomes = conform(self.folder, device, *options, *filters)
        assert sorted(outcomes) == names
        assert {name: each for name, each in outcomes.items() if each[0] != "passed"} == {}


def conform(folder, device, *options):
    """Each case's outcome and detail, by name."""
    result = tercet("conform", "--onnx", folder, "--device", device, "--strict", *options)
    assert result.returncode >= 0, f"signal {-result.returncode} after {result.stdout[-300:]}"
    lines = filter(None, map(LINE.fullmatch, result.stdout.splitlines()))
    return {line[2]: (line[1], line[3]) for line in lines}
