"""ONNX's integer products, and small networks as ONNX Runtime's quantiser writes them."""

import itertools
import json

import numpy as np
import pytest
from onnx_models import Cases, by_runtime, conform, make_model
from onnxruntime import quantization
from onnxruntime.quantization import QuantFormat, QuantType
from program import OPERATOR_DEVICES, tercet

import onnx
from onnx import helper, numpy_helper

# Without VNNI, ONNX Runtime saturates products of uint8 and full-range int8, so weights have 7 bits.
TYPE_PAIRS = [("u1", "i1"), ("u1", "u1"), ("i1", "i1")]
WINDOWS = [
    ((2, 9, 7, 8), (10, 9, 3, 3), {"pads": [1, 0, 2, 1], "strides": [2, 1]}),
    ((1, 6, 9, 9), (6, 1, 3, 3), {"group": 6, "auto_pad": "SAME_UPPER", "strides": [2, 2]}),
    ((1, 4, 21), (6, 2, 3), {"group": 2, "dilations": [2], "kernel_shape": [3]}),
    ((1, 3, 4, 5, 6), (4, 3, 2, 2, 3), {"auto_pad": "SAME_LOWER"}),
]


def values(random, dtype, shape=()):
    return np.asarray(random.integers(0, 256, shape).astype(dtype))


def weights(random, dtype, shape=()):
    return np.asarray(values(random, dtype, shape) >> 1)


def scales(random, size, shape=()):
    return np.asarray(size * random.uniform(0.5, 1, shape), "f4")


def add_matmuls(cases, random, a_type, b_type):
    a, b = values(random, a_type, (2, 9, 21)), weights(random, b_type, (21, 11))
    a_zero, b_zero = values(random, a_type), weights(random, b_type, (11,))
    cases.add_node("MatMulInteger", [a, b], opset=10)
    cases.add_node("MatMulInteger", [a, b, a_zero, b_zero], opset=10, constant=(1, 3))
    first = [a, scales(random, 0.02), a_zero]
    second = [b, scales(random, 0.01, (11,)), b_zero]
    result = [scales(random, 0.2), values(random, a_type)]
    cases.add_node("QLinearMatMul", first + second + result, opset=10, constant=range(1, 8))


def add_matmuls_by_row(cases, random):
    """ONNX Runtime lacks these."""
    a, b = values(random, "i1", (9, 9)), values(random, "u1", (9, 9))
    a_zero, b_zero = values(random, "i1", (9,)), values(random, "u1", (9,))
    sums = (a.astype("i4") - a_zero[:, None]) @ (b.astype("i4") - b_zero)
    cases.add_node("MatMulInteger", [a, b, a_zero, b_zero], opset=10, expected=[sums])
    sums_without = a.astype("i4") @ (b.astype("i4") - b_zero)
    cases.add_node("MatMulInteger", [a, b, None, b_zero], opset=10, expected=[sums_without])

    a_scale, b_scale = (scales(random, 0.02, (9,)).astype("f2") for _ in range(2))
    y_scale, y_zero = np.float16(0.25), np.int8(-3)
    multiplier = a_scale.astype("f4")[:, None] * b_scale.astype("f4") / np.float32(y_scale)
    y = np.clip(np.rint(sums.astype("f4") * multiplier) + y_zero, -128, 127).astype("i1")
    operands = [a, a_scale, a_zero, b, b_scale, b_zero, y_scale, y_zero]
    cases.add_node("QLinearMatMul", operands, opset=21, expected=[y])


def add_convolutions(cases, random, types, window):
    x_type, w_type = types
    x_shape, w_shape, attributes = window
    x, x_zero = values(random, x_type, x_shape), values(random, x_type)
    w, w_zero = weights(random, w_type, w_shape), weights(random, w_type)
    if types == ("u1", "u1"):
        cases.add_node("ConvInteger", [x, w, x_zero, w_zero], opset=10, **attributes)
    first = [x, scales(random, 0.02), x_zero]
    second = [w, scales(random, 0.01, w_shape[:1]), np.full(w_shape[0], w_zero)]
    rest = [scales(random, 0.2), x_zero, random.integers(-9999, 9999, w_shape[0], "i4")]
    operands = first + second + rest
    cases.add_node("QLinearConv", operands, opset=10, constant=range(1, 9), **attributes)


# Each fused store is a shader to compile, so the GPUs get a sample, here and below.
@pytest.mark.parametrize("device", OPERATOR_DEVICES)
def test_nodes_are_exact(tmp_path, device):
    cases = Cases(tmp_path)
    random = np.random.default_rng(1)
    sample = slice(None if device == "cpu" else 1)
    if device == "cpu":
        add_matmuls_by_row(cases, random)
    for types in TYPE_PAIRS[sample]:
        add_matmuls(cases, random, *types)
        for window in WINDOWS[sample]:
            add_convolutions(cases, random, types, window)
    cases.expect_to_pass(device, "--rtol", "0", "--atol", "0")


def test_parameters_of_the_wrong_shape_are_refused(tmp_path):
    cases = Cases(tmp_path)
    x, one, zero = np.zeros((1, 2, 3), "u1"), np.float32(1), np.uint8(0)
    good = [x, one, zero, x, one, zero, one, zero, np.zeros(1, "i4")]
    for position in (1, 2, 4, 5, 6, 7, 8):
        operands = [np.repeat(a, 5) if i == position else a for i, a in enumerate(good)]
        cases.add_node("QLinearConv", operands, opset=10, expected=[x])
    details = [detail for _, detail in conform(tmp_path, "cpu").values()]
    assert len(details) == 7
    assert all("has shape [5]; it must be one value" in detail for detail in details)


def float_network(random):
    """Four convolutions and two matrix products, among what the quantiser has operators for."""
    shapes = {"w1": (8, 3, 3, 3), "b1": (8,), "w2": (8, 1, 3, 3), "w3": (8, 8, 1, 1), "b3": (8,)}
    shapes |= {"w4": (12, 16, 2, 2), "w5": (16, 12), "b5": (16,), "w6": (16, 10)}
    node = helper.make_node
    layers = [
        node("Conv", ["x", "w1", "b1"], ["c1"], pads=[1] * 4),
        node("Relu", ["c1"], ["r1"]),
        node("MaxPool", ["r1"], ["p1"], kernel_shape=[2, 2], strides=[2, 2]),
        node("Conv", ["p1", "w2"], ["c2"], pads=[1] * 4, group=8),
        node("LeakyRelu", ["c2"], ["r2"], alpha=0.1),
        node("Conv", ["r2", "w3", "b3"], ["c3"]),
        node("Add", ["c3", "p1"], ["sum"]),
        node("Sigmoid", ["c3"], ["gate"]),
        node("Mul", ["gate", "p1"], ["gated"]),
        node("Concat", ["sum", "gated"], ["both"], axis=1),
        # An even window would put many averages exactly on a tie, which a sum's order decides.
        node("AveragePool", ["both"], ["p2"], kernel_shape=[3, 1]),
        node("Conv", ["p2", "w4"], ["c4"]),
        node("GlobalAveragePool", ["c4"], ["p3"]),
        node("Flatten", ["p3"], ["features"]),
        node("Gemm", ["features", "w5", "b5"], ["hidden"], transB=1),
        node("MatMul", ["hidden", "w6"], ["logits"]),
        node("Softmax", ["logits"], ["classes"]),
    ]
    arrays = {name: random.normal(0, 0.3, shape).astype("f4") for name, shape in shapes.items()}
    inputs = {"x": random.normal(0, 1, (2, 3, 10, 10)).astype("f4")}
    model = make_model(layers, inputs, [], opset=17, weights=arrays)
    for name in ("both", "logits", "classes"):
        model.graph.output.append(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None))
    return model, inputs


class Calibration(quantization.CalibrationDataReader):
    def __init__(self, inputs):
        self.batches = iter([inputs])

    def get_next(self):
        return next(self.batches, None)


def quantized_networks(folder, model, inputs):
    source, target = folder / "float.onnx", folder / "quantized.onnx"
    onnx.save(model, source)
    quantization.quantize_dynamic(source, target, weight_type=QuantType.QUInt8)
    yield "dynamic", onnx.load(target)
    formats = [QuantFormat.QDQ, QuantFormat.QOperator]
    types = [QuantType.QInt8, QuantType.QUInt8]
    for form, per_channel, activations in itertools.product(formats, [False, True], types):
        options = {"per_channel": per_channel, "activation_type": activations, "reduce_range": True}
        quantization.quantize_static(source, target, Calibration(inputs), form, **options)
        yield f"{form} {activations} per channel {per_channel}", onnx.load(target)


def count_in_steps(model, inputs):
    """Scales each output to span 255, so that one step of its quantisation is about 1."""
    for output, array in zip(model.graph.output, by_runtime(model, inputs), strict=True):
        name = output.name
        span = max(array.max(), 0) - min(array.min(), 0) if name != "classes" else 1
        model.graph.initializer.append(numpy_helper.from_array(np.float32(255 / span), name + "*"))
        model.graph.node.append(helper.make_node("Mul", [name, name + "*"], [name + " in steps"]))
        output.name = name + " in steps"


@pytest.fixture(scope="module")
def networks(tmp_path_factory):
    cases = Cases(tmp_path_factory.mktemp("networks"))
    model, inputs = float_network(np.random.default_rng(2))
    for name, quantized in quantized_networks(tmp_path_factory.mktemp("models"), model, inputs):
        count_in_steps(quantized, inputs)
        cases.add(name, quantized, inputs)
    return cases


# A value that is nearly a tie may round either way, by the order of float operations.
def test_quantized_networks_are_within_a_step_of_onnx_runtime(networks):
    networks.expect_to_pass("cpu", "--atol", "1.1")


def test_a_qdq_network_runs_on_a_gpu(networks):
    outcomes = conform(networks.folder, "vulkan", "--atol", "1.1", "--filter", "*QDQ*UInt8*True")
    assert [outcome for outcome, _ in outcomes.values()] == ["passed"]


def test_every_product_of_a_quantized_network_runs_in_integers(networks, tmp_path):
    trace = tmp_path / "trace.json"
    for name in networks.names:
        folder = networks.folder / name
        files = ["--data", folder / "test_data_set_0", "--output-dir", tmp_path, "--trace", trace]
        assert tercet("run", folder / "model.onnx", *files, "--device", "cpu").returncode == 0
        events = json.loads(trace.read_text())["traceEvents"]
        kernels = [event["name"] for event in events if event.get("cat") == "kernel"]
        products = [kernel for kernel in kernels if "matmul" in kernel or "convolution" in kernel]
        assert [product.split("_")[0] for product in products] == ["integer"] * 6, name
