"""The operators that are timed, each as an ONNX node and as the same thing in NumPy."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from math import isqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

import onnx
from onnx import helper

Array = NDArray[Any]


@dataclass(frozen=True)
class Workload:
    group: str
    label: str
    op_type: str
    inputs: list[Array]
    in_numpy: Callable[..., Array] | None
    attributes: dict[str, Any] = field(default_factory=dict)
    # Further operators on the result, each with its constant second operand if it has one.
    then: Sequence[tuple[str, float | None]] = ()

    def model(self) -> onnx.ModelProto:
        names = [f"input_{i}" for i in range(len(self.inputs))]
        declared = [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
            for name, x in zip(names, self.inputs, strict=True)
        ]
        nodes = [helper.make_node(self.op_type, names, ["y0"], **self.attributes)]
        constants = []
        for i, (op_type, number) in enumerate(self.then):
            operands = [f"y{i}"]
            if number is not None:
                constants.append(helper.make_tensor(f"c{i}", onnx.TensorProto.FLOAT, [], [number]))
                operands.append(f"c{i}")
            nodes.append(helper.make_node(op_type, operands, [f"y{i + 1}"]))
        result = onnx.ValueInfoProto(name=nodes[-1].output[0])
        graph = helper.make_graph(nodes, "benchmark", declared, [result], constants)
        return helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 20)])


# Each with the range of its inputs. NumPy has no erf.
UNARY: dict[str, tuple[Callable[..., Array] | None, float, float]] = {
    "Exp": (np.exp, -10, 10),
    "Log": (np.log, 0.01, 100),
    "Sqrt": (np.sqrt, 0, 100),
    "Reciprocal": (np.reciprocal, 0.01, 100),
    "Abs": (np.abs, -10, 10),
    "Neg": (np.negative, -10, 10),
    "Sin": (np.sin, -10, 10),
    "Cos": (np.cos, -10, 10),
    "Tan": (np.tan, -10, 10),
    "Sinh": (np.sinh, -10, 10),
    "Cosh": (np.cosh, -10, 10),
    "Asin": (np.arcsin, -1, 1),
    "Acos": (np.arccos, -1, 1),
    "Atan": (np.arctan, -10, 10),
    "Asinh": (np.arcsinh, -10, 10),
    "Acosh": (np.arccosh, 1, 100),
    "Atanh": (np.arctanh, -0.99, 0.99),
    "Ceil": (np.ceil, -10, 10),
    "Floor": (np.floor, -10, 10),
    "Erf": (None, -3, 3),
    "Sign": (np.sign, -10, 10),
    "Round": (np.rint, -10, 10),
    "IsInf": (np.isinf, -10, 10),
    "IsNaN": (np.isnan, -10, 10),
}


def uniform(shape: tuple[int, ...], low: float = -1, high: float = 1, seed: int = 0) -> Array:
    return np.random.default_rng(seed).uniform(low, high, shape).astype(np.float32)


def streaming(group: str, count: int) -> Iterator[Workload]:
    """The operators that pass once over `count` elements."""
    square = (isqrt(count), isqrt(count))
    make = partial(Workload, group)
    for op_type, (function, low, high) in UNARY.items():
        yield make(op_type, op_type, [uniform(square, low, high)], function)
    x, y, mask = uniform(square), uniform(square, seed=1), uniform(square, seed=2) > 0
    yield make("Not", "Not", [mask], np.logical_not)
    yield make("Where", "Where", [mask, x, y], np.where)
    yield make("Add, broadcast row", "Add", [x, y[0]], np.add)
    to_half = {"to": onnx.TensorProto.FLOAT16}
    yield make("Cast to float16", "Cast", [x], partial(np.asarray, dtype=np.float16), to_half)
    for op_type, search in (("ArgMax", np.argmax), ("ArgMin", np.argmin)):
        for label, values, axis in (
            ("inner axis", x, 1),
            ("outer axis", x, 0),
            ("one row", x.ravel(), 0),
        ):
            in_numpy: Callable[..., Any] = partial(search, axis=axis, keepdims=True)
            yield make(f"{op_type}, {label}", op_type, [values], in_numpy, {"axis": axis})
    yield make("ReduceSum", "ReduceSum", [np.abs(x)], partial(np.sum, keepdims=True))


def products() -> Iterator[Workload]:
    make = partial(Workload, "Products")
    for side in (256, 1024):
        pair = [uniform((side, side)), uniform((side, side), seed=1)]
        yield make(f"MatMul {side} x {side} x {side}", "MatMul", pair, np.matmul)
    image_and_filters = [uniform((1, 64, 56, 56)), uniform((64, 64, 3, 3), seed=1)]
    yield make("Conv 3 x 3, 64 x 56 x 56", "Conv", image_and_filters, None, {"pads": [1] * 4})


def chain() -> Workload:
    def in_numpy(x: Array) -> Array:
        return np.asarray(np.minimum(np.floor(np.maximum(-(np.abs(x) * 3 + 1) * 2 + 5, 0)) - 1, 1))

    then = [
        ("Mul", 3),
        ("Add", 1),
        ("Neg", None),
        ("Mul", 2),
        ("Add", 5),
        ("Relu", None),
        ("Floor", None),
        ("Sub", 1),
        ("Min", 1),
    ]
    return Workload(
        "Fusion",
        "Ten cheap operators, 4M elements",
        "Abs",
        [uniform((1 << 22,))],
        in_numpy,
        then=then,
    )


def all_workloads() -> Iterator[Workload]:
    yield from streaming("64K elements", 1 << 16)
    yield from streaming("16M elements", 1 << 24)
    yield from products()
    yield chain()
