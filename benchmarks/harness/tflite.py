"""Writes a convolutional ONNX model, float or QDQ, in LiteRT's format, as its converter would.

Images have their channels last there, the input and outputs too.
"""

# mypy: disable-error-code="import-not-found, import-untyped"

import runpy
from collections.abc import Sequence
from functools import cache
from types import SimpleNamespace
from typing import Any

import flatbuffers
import numpy as np
import onnxruntime
from numpy.typing import NDArray

import onnx
from harness.emulator import ARM_PYTHON
from onnx import helper, numpy_helper

Array = NDArray[Any]
Quantisation = tuple[Array, Array] | None
"""Scales and zero points."""

CHANNELS_LAST = (0, 2, 3, 1)
# A model with one of these is more than a chain of layers on images.
UNCONVERTED = {"BatchNormalization", "MatMul", "MatMulInteger", "Softmax", "Transpose"}


@cache
def schema() -> Any:
    return SimpleNamespace(
        **runpy.run_path(str(ARM_PYTHON / "packages/ai_edge_litert/schema_py_generated.py"))
    )


def table(kind: str, **fields: Any) -> Any:
    made = getattr(schema(), f"{kind}T")()
    vars(made).update(fields)
    return made


def shapes_of(model: onnx.ModelProto, feeds: dict[str, Array]) -> dict[str, list[int]]:
    names = [name for node in model.graph.node for name in node.output]
    exposed = onnx.ModelProto.FromString(model.SerializeToString())
    del exposed.graph.output[:]
    exposed.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    results = onnxruntime.InferenceSession(exposed.SerializeToString()).run(None, feeds)
    values = {**feeds, **dict(zip(names, results, strict=True))}
    return {name: [*x.shape[:1], *x.shape[2:], *x.shape[1:2]] for name, x in values.items()}


class Converter:
    def __init__(self, model: onnx.ModelProto, feeds: dict[str, Array]) -> None:
        if others := {node.op_type for node in model.graph.node} & UNCONVERTED:
            raise NotImplementedError(f"no converter for {', '.join(sorted(others))}")
        self.shapes = shapes_of(model, feeds)
        self.nodes = {name: node for node in model.graph.node for name in node.output}
        self.weights = {each.name: numpy_helper.to_array(each) for each in model.graph.initializer}
        self.tensors: list[Any] = []
        self.quantisations: list[Quantisation] = []
        self.buffers = [table("Buffer")]
        self.operators: list[Any] = []
        self.codes: list[int] = []
        self.made = {name: self.tensor(self.shapes[name]) for name in feeds}
        self.inputs = list(self.made.values())
        self.outputs = [self.in_form(self.value(each.name), None) for each in model.graph.output]

    def tensor(
        self, shape: Sequence[int], form: Quantisation = None, kind: str = "", axis: int = 0
    ) -> int:
        element = getattr(schema().TensorType, kind or ("INT8" if form else "FLOAT32"))
        tensor = table("Tensor", shape=list(shape), type=element, name=f"t{len(self.tensors)}")
        if form:
            scale, zero = (each.reshape(-1).tolist() for each in form)
            tensor.quantization = table(
                "QuantizationParameters", scale=scale, zeroPoint=zero, quantizedDimension=axis
            )
        self.tensors.append(tensor)
        self.quantisations.append(form)
        return len(self.tensors) - 1

    def constant(self, x: Array, form: Quantisation = None, axis: int = 0) -> int:
        number = self.tensor(x.shape, form, x.dtype.name.upper(), axis)
        self.tensors[number].buffer = len(self.buffers)
        self.buffers.append(table("Buffer", data=np.frombuffer(x.tobytes(), np.uint8)))
        return number

    def integers(self, values: Sequence[Any]) -> int:
        return self.constant(np.array(values, np.int32))

    def weight(self, name: str, axes: Sequence[int]) -> int:
        if name in self.weights:
            return self.constant(self.weights[name].transpose(axes))
        values, scale, zero = (self.weights[each] for each in self.nodes[name].input)
        return self.constant(values.transpose(axes), (scale, zero), axes.index(0))

    def emit(self, op: str, inputs: list[int], output: int, options: Any = None) -> int:
        code = getattr(schema().BuiltinOperator, op)
        if code not in self.codes:
            self.codes.append(code)
        step = table(
            "Operator", opcodeIndex=self.codes.index(code), inputs=inputs, outputs=[output]
        )
        if options:
            step.builtinOptions = options
            step.builtinOptionsType = getattr(schema().BuiltinOptions, type(options).__name__[:-1])
        self.operators.append(step)
        return output

    def in_form(self, x: int, form: Quantisation) -> int:
        if repr(self.quantisations[x]) == repr(form):
            return x
        result = self.tensor(self.tensors[x].shape, form)
        return self.emit("QUANTIZE" if form else "DEQUANTIZE", [x], result)

    def value(self, name: str, form: Quantisation = None) -> int:
        """`form` is that of the QuantizeLinear that reads it."""
        if name not in self.made:
            self.made[name] = self.convert(self.nodes[name], name, form)
        return self.made[name]

    def padded(self, x: int, window: Sequence[int], options: dict[str, Any]) -> tuple[int, Any]:
        """The operand, and the options that convolutions and pools share."""
        (down, across), pads = options["strides"], options["pads"]
        is_same = down == across == 1 and [2 * pad + 1 for pad in pads] == [*window, *window]
        if any(pads) and not is_same:
            widths = [[0, 0], pads[0::2], pads[1::2], [0, 0]]
            shape = np.add(self.tensors[x].shape, np.sum(widths, 1)).tolist()
            x = self.emit(
                "PAD", [x, self.integers(widths)], self.tensor(shape, self.quantisations[x])
            )
        return x, {"padding": 0 if is_same else 1, "strideH": down, "strideW": across}

    def convolution(self, node: onnx.NodeProto, x: int, y: int, options: dict[str, Any]) -> int:
        is_depthwise = options["group"] > 1
        weights = self.weight(node.input[1], (1, 2, 3, 0) if is_depthwise else CHANNELS_LAST)
        x, common = self.padded(x, self.tensors[weights].shape[1:3], options)
        inputs = [x, weights, self.weight(node.input[2], (0,))]
        if is_depthwise:
            settings = table("DepthwiseConv2DOptions", depthMultiplier=1, **common)
            return self.emit("DEPTHWISE_CONV_2D", inputs, y, settings)
        return self.emit("CONV_2D", inputs, y, table("Conv2DOptions", **common))

    def convert(self, node: onnx.NodeProto, name: str, form: Quantisation) -> int:
        options = {each.name: helper.get_attribute_value(each) for each in node.attribute}
        if node.op_type == "QuantizeLinear":
            form = self.weights[node.input[1]], self.weights[node.input[2]]
            x = self.value(node.input[0], form)
            return x if self.quantisations[x] else self.in_form(x, form)
        x = self.value(node.input[0], form if node.op_type == "Reshape" else None)
        shape = self.shapes[name]

        def moved() -> int:
            return self.tensor(shape, self.quantisations[x])

        match node.op_type:
            case "DequantizeLinear":
                return x
            case "Conv":
                return self.convolution(node, x, self.tensor(shape, form), options)
            case "Gemm" if options.get("transB"):
                terms = [self.weight(node.input[1], (0, 1)), self.weight(node.input[2], (0,))]
                settings = table("FullyConnectedOptions")
                return self.emit("FULLY_CONNECTED", [x, *terms], self.tensor(shape, form), settings)
            case "Relu" | "Clip":
                return self.emit("RELU" if node.op_type == "Relu" else "RELU6", [x], moved())
            case "Sigmoid":
                fixed = form and (np.array(1 / 256), np.array(-128))
                return self.emit("LOGISTIC", [x], self.tensor(shape, fixed))
            case "Add" | "Mul":
                inputs, settings = [x, self.value(node.input[1])], table(f"{node.op_type}Options")
                return self.emit(node.op_type.upper(), inputs, self.tensor(shape, form), settings)
            case "MaxPool":
                height, width = options["kernel_shape"]
                x, common = self.padded(x, (height, width), options)
                settings = table("Pool2DOptions", filterHeight=height, filterWidth=width, **common)
                return self.emit("MAX_POOL_2D", [x], moved(), settings)
            case "ReduceMean":
                inputs = [x, self.integers([1, 2])]
                settings = table("ReducerOptions", keepDims=len(shape) == 4)
                return self.emit("MEAN", inputs, self.tensor(shape, form), settings)
            case "Reshape" if len(shape) == 2:
                return self.emit("RESHAPE", [x, self.integers(shape)], moved())
            case "Resize":
                return self.emit("RESIZE_NEAREST_NEIGHBOR", [x, self.integers(shape[1:3])], moved())
            case "Split":
                start = [0, 0, 0, list(node.output).index(name) * shape[3]]
                return self.emit("SLICE", [x, self.integers(start), self.integers(shape)], moved())
            case "Concat":
                parts = [self.in_form(self.value(each), form) for each in node.input]
                settings = table("ConcatenationOptions", axis=3)
                return self.emit("CONCATENATION", parts, self.tensor(shape, form), settings)
        raise NotImplementedError(f"no converter for {node.op_type}")

    def serialise(self) -> bytes:
        graph = table(
            "SubGraph",
            tensors=self.tensors,
            inputs=self.inputs,
            outputs=self.outputs,
            operators=self.operators,
        )
        codes = [
            table("OperatorCode", builtinCode=code, deprecatedBuiltinCode=min(code, 127))
            for code in self.codes
        ]
        model = table(
            "Model", version=3, operatorCodes=codes, subgraphs=[graph], buffers=self.buffers
        )
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
        return bytes(builder.Output())
