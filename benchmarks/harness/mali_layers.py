"""Single layers, large enough to fill a Mali, as ONNX models."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt

import onnx
from onnx import helper, numpy_helper

DENSE_MAPS = ("Add", "Mul", "Div", "Max", "Relu", "Sigmoid", "Tanh", "Exp", "Erf", "Sqrt")


def save(
    folder: Path,
    x: npt.NDArray[np.generic],
    nodes: Sequence[onnx.NodeProto],
    outputs: Sequence[str],
    constants: Sequence[onnx.TensorProto],
    opset: int = 17,
) -> tuple[Path, Path]:
    element = helper.np_dtype_to_tensor_dtype(x.dtype)
    inputs = [helper.make_tensor_value_info("x", element, x.shape)]
    results = [onnx.ValueInfoProto(name=name) for name in outputs]
    graph = helper.make_graph(nodes, "layer", inputs, results, constants)
    opsets = [helper.make_opsetid("", opset), helper.make_opsetid("com.microsoft", 1)]
    model = helper.make_model(graph, ir_version=9, opset_imports=opsets)
    onnx.save(model, folder / "layer.onnx")
    np.save(folder / "x.npy", x)
    return folder / "layer.onnx", folder / "x.npy"


def write_dense_maps(folder: Path, dtype: str) -> tuple[Path, Path]:
    """A model with each of DENSE_MAPS as an output, and its input."""
    x = np.ones(1 << 18, dtype)
    operands = {name: ["x", "w"] for name in DENSE_MAPS[:4]}
    nodes = [helper.make_node(name, operands.get(name, ["x"]), [name]) for name in DENSE_MAPS]
    return save(
        folder,
        x,
        nodes,
        DENSE_MAPS,
        [numpy_helper.from_array(np.resize(np.arange(7, dtype=dtype), x.shape), "w")],
    )


def write_decoder_layer(folder: Path, tokens: int, accuracy_level: int) -> tuple[Path, Path]:
    """A product of 4 bits, and masked attention over a cache; and its input."""
    random = np.random.default_rng(0)
    arrays = {
        "codes": random.integers(0, 256, (576, 18, 16), np.uint8),
        "scales": random.random((576, 18), np.float32),
        "cache": random.random((1, 500, 192), np.float32),
        "mask": random.random((tokens, 500)) < 0.9,
    }
    product: dict[str, Any] = {"K": 576, "N": 576, "block_size": 32, "domain": "com.microsoft"}
    product["accuracy_level"] = accuracy_level
    heads: dict[str, Any] = {"q_num_heads": 9, "kv_num_heads": 3, "is_causal": 1}
    nodes = [
        helper.make_node("MatMulNBits", ["x", "codes", "scales"], ["q"], **product),
        helper.make_node("Attention", ["q", "cache", "cache", "mask"], ["y"], **heads),
    ]
    constants = [numpy_helper.from_array(array, name) for name, array in arrays.items()]
    return save(folder, np.ones((1, tokens, 576), np.float32), nodes, ["y"], constants, opset=23)


@dataclass(frozen=True)
class Layer:
    label: str
    target: float
    """Instructions per multiply-add."""
    operator: str
    weights: tuple[int, ...]
    dtype: str = "float32"
    precision: str = "float32"

    def write(self, folder: Path) -> tuple[Path, Path]:
        """The model and its input. A convolution follows another, as within a network."""
        is_matmul = self.operator.startswith("MatMul")
        channels = self.weights[0]
        x = np.ones((512, channels) if is_matmul else (1, channels, 56, 56), self.dtype)
        random = np.random.default_rng(0)
        scale = 100 if self.dtype == "int8" else 0.1
        weights = (scale * random.uniform(-1, 1, self.weights)).astype(self.dtype)
        constants = [numpy_helper.from_array(weights, "w")]
        nodes = [helper.make_node(self.operator, ["x", "w"], ["y"])]
        if not is_matmul:
            window: dict[str, Any] = {
                "pads": [self.weights[2] // 2] * 4,
                "group": channels // self.weights[1],
            }
            stem = random.uniform(-0.1, 0.1, (channels, channels, 1, 1)).astype(self.dtype)
            constants.append(numpy_helper.from_array(stem, "stem"))
            nodes = [
                helper.make_node("Conv", ["x", "stem"], ["first"]),
                helper.make_node("Conv", ["first", "w"], ["y"], **window),
            ]
        return save(folder, x, nodes, ["y"], constants)


LAYERS = (
    Layer("float32 matmul", 1.3, "MatMul", (512, 512)),
    Layer("float32 1x1 convolution", 1.3, "Conv", (128, 128, 1, 1)),
    Layer("float32 3x3 convolution", 1.4, "Conv", (128, 128, 3, 3)),
    Layer("float32 depthwise 3x3", 2.3, "Conv", (128, 1, 3, 3)),
    Layer("float16 storage, float32 sums", 1.6, "MatMul", (512, 512), "float16"),
    Layer("float16 arithmetic, 1x1", 0.7, "Conv", (128, 128, 1, 1), precision="float16"),
    Layer("float16 arithmetic, 3x3", 0.8, "Conv", (128, 128, 3, 3), precision="float16"),
    Layer("int8 matmul", 0.42, "MatMulInteger", (512, 512), "int8"),
)
