"""Seeded random ONNX graphs, whose results are well enough conditioned to compare across devices.

Each node is run as it is added, so that the next can be fitted to real shapes and values.
"""

import numpy as np
from onnx_models import by_runtime, make_model

from onnx import TensorProto, helper

OPSET = 21
MOST_ELEMENTS = 20_000
LARGEST_VALUE = 8

SMOOTH = [
    "Abs",
    "Neg",
    "Sin",
    "Cos",
    "Atan",
    "Asinh",
    "Erf",
    "Relu",
    "Sigmoid",
    "Tanh",
    "LeakyRelu",
    "Elu",
    "Selu",
    "Celu",
    "HardSigmoid",
    "HardSwish",
    "Gelu",
    "Softplus",
    "Softsign",
    "Mish",
    "Identity",
    "Dropout",
]
STEPPED = ["Ceil", "Floor", "Round", "Sign", "ThresholdedRelu", "Shrink", "Hardmax"]
REDUCTIONS = ["Sum", "Mean", "Max", "Min", "L1", "L2", "SumSquare", "LogSumExp"]
# These give the same bits on every device, so a step may follow them.
EXACT = [
    "Abs",
    "Neg",
    "Relu",
    "Identity",
    "Dropout",
    "Add",
    "Sub",
    "Mul",
    "Min",
    "Max",
    "Where",
    "Cast",
    "Clip",
    "Ceil",
    "Floor",
    "Round",
    "Sign",
    "Less",
    "Greater",
    "Equal",
    "Not",
    "And",
    "Or",
    "Xor",
    "ArgMax",
    "ArgMin",
    "ReduceMax",
    "ReduceMin",
    "MaxPool",
    "GlobalMaxPool",
    "TopK",
    "Tile",
    "Reshape",
    "Transpose",
    "Slice",
    "Concat",
    "Split",
    "Pad",
    "Expand",
    "Flatten",
    "Squeeze",
    "Unsqueeze",
    "Trilu",
    "Gather",
    "GatherElements",
    "ScatterElements",
    "DepthToSpace",
    "SpaceToDepth",
    "QuantizeLinear",
    "DequantizeLinear",
]


def integers(*values):
    return np.array(values, "i8")


class RandomGraph:
    def __init__(self, seed, steps=14):
        self.random = np.random.default_rng(seed)
        self.nodes, self.weights, self.values = [], {}, {}
        self.start()
        while len(self.floats) < steps:
            self.grow()
        read = {name for node in self.nodes for name in node.input}
        outputs = [name for name in self.floats[2:] if name not in read]
        self.model = make_model(self.nodes, self.inputs, outputs, opset=OPSET, weights=self.weights)

    def start(self):
        shape = [self.pick([1, 2]), self.pick([3, 8, 16, 20, 32]), *self.random.integers(4, 12, 2)]
        self.inputs = {"x": self.noise(*shape), "y": self.noise(*shape[self.pick(range(3)) :])}
        self.values.update(self.inputs)
        self.exact = set(self.inputs)
        self.floats = ["y", "x"]

    def requests_so_far(self):
        """The values in each request that the graph must serve."""
        return [self.values]

    def pick(self, choices):
        return choices[self.random.integers(len(choices))]

    def noise(self, *shape):
        return np.asarray(self.random.uniform(-2, 2, shape), "f4")

    def weight(self, array):
        name = f"w{len(self.weights)}"
        self.weights[name] = np.asarray(array)
        for values in self.requests_so_far():
            values[name] = self.weights[name]
        self.exact.add(name)
        return name

    def add(self, op, *operands, outputs=1, captures=(), **attributes):
        """An operand is a name or an array. Returns the last output's name."""
        names = [each if isinstance(each, str) else self.weight(each) for each in operands]
        results = [f"v{len(self.nodes)}_{i}" for i in range(outputs)]
        node = helper.make_node(op, names, results, f"n{len(self.nodes)}", **attributes)
        for values in self.requests_so_far():
            feeds = {name: values[name] for name in [*names, *captures] if name}
            arrays = by_runtime(make_model([node], feeds, results, opset=OPSET), feeds)
            values.update(zip(results, arrays, strict=True))
        self.nodes.append(node)
        self.exact.difference_update(results)
        if op in EXACT and self.exact.issuperset(feeds):
            self.exact.update(results)
        return results[-1]

    def steps_for(self, x):
        value = self.values[x]
        steps = [self.curve, self.curve, self.arithmetic, self.arithmetic, self.guarded]
        if value.ndim >= 1:
            steps += [self.reduction, self.product, self.move, self.move, self.index]
        if value.ndim == 4:
            steps += [self.convolution] * 4 + [self.image] * 2
        if x in self.exact and value.ndim >= 1:
            steps += [self.stepped] * 3
        return steps

    def grow(self):
        x = self.floats[-1] if self.random.random() < 0.7 else self.pick(self.floats)
        result = self.pick(self.steps_for(x))(x, self.values[x].shape)
        if max(values[result].size for values in self.requests_so_far()) > MOST_ELEMENTS:
            result = self.add("ReduceMean", result, integers(np.argmax(self.values[result].shape)))
        largest = max(np.abs(values[result]).max(initial=0) for values in self.requests_so_far())
        if largest > LARGEST_VALUE:
            result = self.add("Mul", result, np.float32(2 / largest))
        self.floats.append(result)

    def partner(self, shape):
        """An earlier value or a new weight, which broadcasts to `shape`."""

        def fits(other):
            pairs = zip(other[::-1], shape[::-1], strict=False)
            return len(other) <= len(shape) and all(a in (1, b) for a, b in pairs)

        earlier = [name for name in self.floats if fits(self.values[name].shape)]
        if self.random.random() < 0.6:
            return self.pick(earlier)
        return self.noise(*[self.pick([1, extent]) for extent in shape])

    def curve(self, x, _):
        return self.add(self.pick(SMOOTH), x)

    def arithmetic(self, x, shape):
        op = self.pick(["Add", "Add", "Sub", "Mul", "Min", "Max", "Sum", "Mean", "PRelu", "Clip"])
        if op == "Clip":
            return self.add(op, x, np.float32(-0.5), np.float32(1.5))
        return self.add(op, x, self.partner(shape))

    def guarded(self, x, shape):
        """An operator with poles or a limited domain, kept away from them."""
        safe = self.add("Add", self.add("Sigmoid", x), np.float32(1.5))
        op = self.pick(["Exp", "Log", "Sqrt", "Reciprocal", "Acosh", "Sinh", "Cosh", "Div", "Pow"])
        if op == "Div":
            return self.add(op, self.partner(shape), safe)
        return self.add(op, safe, np.float32(1.7)) if op == "Pow" else self.add(op, safe)

    def stepped(self, x, shape):
        axis = self.pick(range(len(shape)))
        match self.pick(range(5)):
            case 0:
                return self.add(self.pick(STEPPED), x)
            case 1:
                condition = self.add(self.pick(["Less", "Greater"]), x, self.noise(*shape[-1:]))
                return self.add("Where", condition, x, self.partner(shape))
            case 2:
                found = self.add(self.pick(["ArgMax", "ArgMin"]), x, axis=axis)
                return self.add("Cast", found, to=TensorProto.FLOAT)
            case 3:
                order = self.add("TopK", x, integers(-(-shape[axis] // 2)), axis=axis, outputs=2)
                return self.add("GatherElements", x, order, axis=axis)
        scale = [np.float32(0.03), self.pick([np.int8(-3), np.uint8(120)])]
        return self.add("DequantizeLinear", self.add("QuantizeLinear", x, *scale), *scale)

    def reduction(self, x, shape):
        axis = self.pick(range(len(shape)))
        match self.pick(range(4)):
            case 0:
                return self.add(self.pick(["Softmax", "LogSoftmax"]), x, axis=axis)
            case 1:
                parameters = [self.noise(*shape[axis:]) for _ in range(2)]
                return self.add("LayerNormalization", x, *parameters, axis=axis, epsilon=0.1)
            case 2:
                return self.add("CumSum", x, np.int64(axis), reverse=self.pick([0, 1]))
        op = "Reduce" + self.pick(REDUCTIONS)
        return self.add(op, x, integers(axis), keepdims=self.pick([0, 1, 1]))

    def product(self, x, shape):
        weights = self.noise(shape[-1], self.pick([1, 5, 16, 33])) / shape[-1] ** 0.5
        if len(shape) == 2:
            return self.add("Gemm", x, weights.T, self.noise(weights.shape[1]), transB=1)
        if len(shape) > 2 and self.random.random() < 0.3:
            return self.add("Einsum", x, x, equation="...ij,...ik->...jk")
        return self.add("MatMul", x, weights)

    def move(self, x, shape):
        rank = len(shape)
        axis = self.pick(range(rank))
        match self.pick(range(7)):
            case 0:
                return self.add("Transpose", x, perm=self.random.permutation(rank).tolist())
            case 1:
                return self.add("Reshape", x, integers(*self.random.permutation(shape)))
            case 2:
                bounds = self.pick([(0, 99, 2), (-1, -99, -1), (shape[axis] // 2, 99, 1)])
                return self.add("Slice", x, *map(integers, (*bounds[:2], axis, bounds[2])))
            case 3:
                alike = [name for name in self.floats if self.values[name].shape == shape]
                return self.add("Concat", x, self.pick(alike), axis=axis)
            case 4:
                amounts = np.zeros(2 * rank, "i8")
                amounts[[axis, rank + axis]] = self.random.integers(0, min(shape[axis], 3), 2)
                return self.add("Pad", x, amounts, mode=self.pick(["constant", "edge", "reflect"]))
            case 5 if shape[axis] % 2 == 0:
                return self.add("Split", x, axis=axis, num_outputs=2, outputs=2)
            case 6 if rank >= 2:
                return self.add(self.pick(["Trilu", "Flatten"]), x)
        return self.add("Tile", x, 1 + (np.arange(rank) == axis))

    def index(self, x, shape):
        axis = self.pick(range(len(shape)))
        if self.random.random() < 0.6:
            return self.add(
                "Gather", x, self.random.integers(-shape[axis], shape[axis], 5), axis=axis
            )
        indices = self.random.integers(0, shape[axis], shape)
        x = self.add("Add", x, np.array(0, "f4"))  # ONNX leaves open which zero is the greater.
        return self.add("ScatterElements", x, indices, x, axis=axis, reduction="max")

    def convolution(self, x, shape):
        channels = shape[1]
        groups = self.pick([1, 1, channels, 2 - channels % 2])
        outputs = channels if groups == channels else self.pick([channels, 8, 16, 18])
        taps = self.pick([1, 3])
        settings = {"group": groups, "strides": [self.pick([1, 1, 2])] * 2, "pads": [taps // 2] * 4}
        weights = self.noise(outputs, channels // groups, taps, taps)
        weights /= weights[0].size ** 0.5
        if groups == 1 and self.random.random() < 0.2:
            return self.add("ConvTranspose", x, weights.swapaxes(0, 1), **settings)
        result = self.add("Conv", x, weights, self.noise(outputs), **settings)
        if self.random.random() < 0.5:
            return result
        scale, bias, mean, variance = self.noise(4, outputs)
        return self.add("BatchNormalization", result, scale / 2, bias, mean, variance + 3)

    def image(self, x, shape):
        match self.pick(range(5)):
            case 0 | 1:
                op = self.pick(["MaxPool", "AveragePool"])
                strides = [self.pick([1, 2])] * 2
                return self.add(op, x, kernel_shape=[3, 3], pads=[1] * 4, strides=strides)
            case 2:
                scales = np.array([1, 1, 2, 2], "f4")
                return self.add("Resize", x, "", scales, mode=self.pick(["nearest", "linear"]))
            case 3:
                return self.add("InstanceNormalization", x, *self.noise(2, shape[1]), epsilon=0.1)
        return self.add("Mul", x, self.add(self.pick(["GlobalAveragePool", "GlobalMaxPool"]), x))
