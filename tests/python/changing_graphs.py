"""Random graphs with loops and with extents that depend on shapes or data, whose inputs change
their shapes from one request to the next."""

import copy

import numpy as np
from onnx_graphs import any_extents, body, node
from onnx_models import make_model
from onnxruntime.capi.onnxruntime_pybind11_state import Fail, InvalidArgument, RuntimeException
from random_graphs import OPSET, SMOOTH, RandomGraph, integers

from onnx import TensorProto, helper

FURTHER_REQUESTS = 3


class ChangingGraph(RandomGraph):
    """A step is kept only if ONNX Runtime takes it in every request."""

    def __init__(self, seed):
        self.others = []
        super().__init__(seed, steps=10)
        self.requests = [self.inputs] + [
            {name: values[name] for name in self.inputs} for values in self.others
        ]
        self.dynamic_model = any_extents(copy.deepcopy(self.model))

    def start(self):
        super().start()
        for _ in range(FURTHER_REQUESTS):
            shape = list(self.inputs["x"].shape)
            for axis in (0, 2, 3):
                if self.random.random() < 0.7:
                    shape[axis] = int(self.random.integers(1, 4 if axis == 0 else 14))
            y = self.noise(*shape[-self.inputs["y"].ndim :])
            self.others.append({"x": self.noise(*shape), "y": y})

    def requests_so_far(self):
        return [self.values, *self.others]

    def steps_for(self, x):
        steps = [*super().steps_for(x), self.loop, self.loop]
        if self.values[x].ndim >= 1:
            steps += [self.positions, self.flattened, self.tail]
        if self.values[x].ndim >= 2:
            steps += [self.scan, self.scan]
        if x in self.exact and self.values[x].ndim >= 1:
            steps += [self.selection] * 2
        return steps

    def grow(self):
        count = len(self.nodes)
        try:
            super().grow()
        except (Fail, InvalidArgument, RuntimeException):
            del self.nodes[count:]
            return
        if any(values[self.floats[-1]].size == 0 for values in self.others):
            del self.nodes[count:], self.floats[-1]

    def loop(self, x, shape):
        """Its body reads a value from outside, and may stack a result."""
        outer = self.partner(shape)
        outer = outer if isinstance(outer, str) else self.weight(outer)
        s, i, go, a, b, t = (f"{name}{len(self.nodes)}" for name in ["s", "i", "go", "a", "b", "t"])
        steps = [
            node(self.pick(SMOOTH), s, a),
            node(self.pick(["Add", "Sub", "Mul", "Max"]), f"{a} {outer}", b),
            node("Tanh", b, t),
            node("Identity", go, f"{go}_next"),
        ]
        stacks = len(shape) < 4 and self.random.random() < 0.5
        made = body(f"{i} {go} {s}", steps, f"{go}_next {t} {a if stacks else ''}")
        made.input[0].CopyFrom(helper.make_tensor_value_info(i, TensorProto.INT64, []))
        made.input[1].CopyFrom(helper.make_tensor_value_info(go, TensorProto.BOOL, []))
        trips = np.int64(self.pick([1, 2, 5]))
        return self.add("Loop", trips, "", x, outputs=1 + stacks, captures=[outer], body=made)

    def scan(self, x, shape):
        s, row, a, t, u = (f"{name}{len(self.nodes)}" for name in ["s", "row", "a", "t", "u"])
        steps = [node("Add", f"{s} {row}", a), node("Tanh", a, t), node(self.pick(SMOOTH), a, u)]
        axis, way = self.pick(range(len(shape))), self.pick([0, 1])
        first = self.add("ReduceMean", x, integers(axis), keepdims=0)
        settings = {"scan_input_axes": [axis], "scan_input_directions": [way], "num_scan_inputs": 1}
        made = body(f"{s} {row}", steps, f"{t} {u}")
        return self.add("Scan", first, x, outputs=2, body=made, **settings)

    def last_extent(self, x):
        return self.add("Shape", x, start=-1)

    def positions(self, x, _):
        """Adds a table's rows, or a function of the position, along the last axis."""
        first = np.int64(self.pick([0, 3]))
        stop = self.add("Add", self.add("Squeeze", self.last_extent(x)), first)
        numbers = self.add("Range", first, stop, np.int64(1))
        if self.random.random() < 0.5:
            return self.add("Add", x, self.add("Gather", self.noise(400), numbers))
        return self.add("Add", x, self.add("Sin", self.add("Cast", numbers, to=TensorProto.FLOAT)))

    def flattened(self, x, _):
        return self.add("Reshape", x, self.add("Concat", integers(-1), self.last_extent(x), axis=0))

    def tail(self, x, _):
        half = self.add("Div", self.last_extent(x), integers(2))
        return self.add("Slice", x, half, integers(1 << 40), integers(-1))

    def selection(self, x, _):
        """How many elements it keeps depends on the data."""
        is_high = self.add("GreaterOrEqual", x, np.float32(np.min(self.values[x]) / 2))
        kept = self.add("GatherND", x, self.add("Transpose", self.add("NonZero", is_high)))
        return self.add("Concat", kept, np.ones(1, "f4"), axis=0)

    def fixed_model(self, request):
        outputs = [each.name for each in self.model.graph.output]
        return make_model(self.nodes, request, outputs, opset=OPSET, weights=self.weights)

    def runs(self):
        """Each request, with ONNX Runtime's outputs."""
        names = [each.name for each in self.model.graph.output]
        outputs = [[values[name] for name in names] for values in self.requests_so_far()]
        return list(zip(self.requests, outputs, strict=True))
