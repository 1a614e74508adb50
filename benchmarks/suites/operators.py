"""Single operators beside the fastest of ONNX Runtime, NumPy and PyTorch.

Each library takes its own kind of tensor, over the same memory, and returns a new one.
"""

import ctypes
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import tercet
import torch
from harness import limits
from harness.results import OURS, Row, Table, Wanted, row_of, share_target
from harness.sessions import (
    RUNTIME,
    RUNTIME_VERSION,
    THREAD_COUNTS,
    Array,
    feeds_of,
    on_threads,
    one_node,
    runner,
    uniform,
)
from harness.turns import Action, take_turns

Function = Callable[..., Any]

SIDES = {"64K": 256, "16M": 4096}
# The targets for the geometric mean, and for each row.
TARGETS = {"float32": (1.25, 0.9), "float16": (2.0, None)}
CHEAP = ("Abs", "Neg", "Ceil", "Floor", "Sign", "Round", "IsInf", "IsNaN", "Not", "Where")
VERSIONS = [RUNTIME_VERSION, f"NumPy {np.__version__}", f"PyTorch {torch.__version__}"]

# By their ONNX names, with the range of the inputs.
UNARY: dict[str, tuple[Function, Function | None, Function, float, float]] = {
    "Exp": (tercet.exp, np.exp, torch.exp, -10, 10),
    "Log": (tercet.log, np.log, torch.log, 0.01, 100),
    "Sqrt": (tercet.sqrt, np.sqrt, torch.sqrt, 0, 100),
    "Reciprocal": (tercet.recip, np.reciprocal, torch.reciprocal, 0.01, 100),
    "Abs": (tercet.abs, np.abs, torch.abs, -10, 10),
    "Neg": (tercet.neg, np.negative, torch.neg, -10, 10),
    "Sin": (tercet.sin, np.sin, torch.sin, -10, 10),
    "Cos": (tercet.cos, np.cos, torch.cos, -10, 10),
    "Tan": (tercet.tan, np.tan, torch.tan, -10, 10),
    "Sinh": (tercet.sinh, np.sinh, torch.sinh, -10, 10),
    "Cosh": (tercet.cosh, np.cosh, torch.cosh, -10, 10),
    "Asin": (tercet.asin, np.arcsin, torch.asin, -1, 1),
    "Acos": (tercet.acos, np.arccos, torch.acos, -1, 1),
    "Atan": (tercet.atan, np.arctan, torch.atan, -10, 10),
    "Asinh": (tercet.asinh, np.arcsinh, torch.asinh, -10, 10),
    "Acosh": (tercet.acosh, np.arccosh, torch.acosh, 1, 100),
    "Atanh": (tercet.atanh, np.arctanh, torch.atanh, -0.99, 0.99),
    "Ceil": (tercet.ceil, np.ceil, torch.ceil, -10, 10),
    "Floor": (tercet.floor, np.floor, torch.floor, -10, 10),
    "Erf": (tercet.erf, None, torch.erf, -3, 3),
    "Sign": (tercet.sign, np.sign, torch.sign, -10, 10),
    "Round": (tercet.round, np.rint, torch.round, -10, 10),
    "IsInf": (tercet.isinf, np.isinf, torch.isinf, -10, 10),
    "IsNaN": (tercet.isnan, np.isnan, torch.isnan, -10, 10),
}


@dataclass(frozen=True)
class Workload:
    label: str
    make_inputs: Callable[[], list[Array]]
    in_tercet: Function
    in_numpy: Function | None
    in_torch: Function
    attributes: dict[str, int] = field(default_factory=dict)

    def actions(self, inputs: list[Array], threads: int) -> dict[str, Action]:
        cpu = tercet.Device("cpu", threads=threads)
        feeds = feeds_of(inputs)
        model = one_node(self.label.partition(",")[0], feeds, (), **self.attributes)
        axis = [self.attributes["axis"]] if self.attributes else []
        actions: dict[str, Action] = {
            OURS: partial(self.in_tercet, *(tercet.Tensor(x).to(cpu) for x in inputs), *axis),
            RUNTIME: runner(RUNTIME, model, feeds, threads),
            "PyTorch": partial(self.in_torch, *map(torch.from_numpy, inputs), *axis),
        }
        if self.in_numpy:
            actions["NumPy"] = partial(self.in_numpy, *inputs, *axis)
        return actions


def workloads(side: int, dtype: str) -> Iterator[Workload]:
    def values(low: float = -1, high: float = 1, seed: int = 0) -> list[Array]:
        return [uniform((side, side), low, high, seed).astype(dtype, copy=False)]

    def mask() -> list[Array]:
        return [uniform((side, side), seed=2) > 0]

    for name, (ours, in_numpy, in_torch, low, high) in UNARY.items():
        yield Workload(name, partial(values, low, high), ours, in_numpy, in_torch)
    if dtype == "float32":
        yield Workload("Not", mask, tercet.logical_not, np.logical_not, torch.logical_not)
    yield Workload(
        "Where", lambda: mask() + values() + values(seed=1), tercet.where, np.where, torch.where
    )
    for place, axis in (("inner", 1), ("outer", 0)):
        along = partial(Workload, attributes={"axis": axis, "keepdims": 0})
        yield along(f"ArgMax, {place}", values, tercet.argmax, np.ndarray.argmax, torch.argmax)
        yield along(f"ArgMin, {place}", values, tercet.argmin, np.ndarray.argmin, torch.argmin)


def expect_agreement(ours: Array, theirs: Array) -> None:
    mine, other = torch.from_numpy(ours), torch.from_numpy(theirs)
    if ours.dtype.kind == "f":
        share = 4e-3 if ours.dtype == np.float16 else 1e-5
        agrees = torch.allclose(mine.float(), other.float(), rtol=share, atol=1e-6)
    else:
        agrees = torch.equal(mine, other.to(mine.dtype))
    if not agrees:
        raise AssertionError(f"Tercet gives {ours}, but a peer gives {theirs}")


def measure(workload: Workload, threads: int) -> Row:
    inputs = workload.make_inputs()
    torch.set_num_threads(threads)
    actions = workload.actions(inputs, threads)
    ours = np.asarray(actions[OURS]())
    for action in actions.values():
        result = action()
        expect_agreement(ours, np.asarray(result[0] if isinstance(result, list) else result))
    limit = limits.copying(ours.nbytes + sum(x.nbytes for x in inputs), threads)
    return row_of(workload.label, take_turns(actions, limit), 1e6)


def keep_freed_memory() -> None:
    """Tercet and ONNX Runtime use large blocks again. This lets NumPy and PyTorch do so too."""
    trim_threshold, most_mappings = -1, -4
    ctypes.CDLL(None).mallopt(trim_threshold, 1 << 30)
    ctypes.CDLL(None).mallopt(most_mappings, 0)


def tables(wanted: Wanted) -> Iterator[Table]:
    keep_freed_memory()
    for dtype, size, threads in product(TARGETS, SIDES, THREAD_COUNTS):
        title = f"Operators, {dtype}, {size} elements, {on_threads(threads)}"
        chosen = [
            each for each in workloads(SIDES[size], dtype) if wanted(f"{title}: {each.label}")
        ]
        rows = [measure(each, threads) for each in chosen]
        cheap = [row for row in rows if row.label in CHEAP and dtype == "float32"]
        further = share_target("cheap operators at {} of memcpy", 0.85, cheap)
        yield Table(title, "µs", rows, "memcpy", *TARGETS[dtype], VERSIONS, further)
