"""Running ONNX models, as ONNX Runtime's users know it."""

import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tercet._core import DataType, Device, Precision, Session, ValueInfo, load_onnx
from tercet.errors import InvalidArgumentError


@dataclass(frozen=True)
class NodeArg:
    """An input or an output. A dynamic extent is its name in the model, or None."""

    name: str
    type: str
    """Such as "tensor(float)"."""
    shape: list[int | str | None]


def _node_arg(info: ValueInfo) -> NodeArg:
    pairs = zip(info.shape or (), info.axis_names, strict=True)
    shape = [extent if extent >= 0 else name or None for extent, name in pairs]
    return NodeArg(info.name, f"tensor({info.dtype.name.lower()})", shape)


class InferenceSession:
    """An ONNX model, from its path or its bytes, on a device.

    `device` is "auto", "cpu", "opencl[:N]" or "vulkan[:N]". The other options are those of Session.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | bytes,
        device: Device | str = "auto",
        threads: int | None = None,
        *,
        strict: bool = False,
        verify: bool = False,
        limits: str = "",
        precision: Precision | str = Precision.AsWritten,
        pins: Mapping[str, str] | None = None,
        avoid: Sequence[str] = (),
        winograd: bool = True,
        providers: None = None,
    ) -> None:
        if providers is not None or not isinstance(device, Device | str):
            raise InvalidArgumentError(
                'in place of providers and session options, give device="cpu", "opencl" or "vulkan"'
            )
        self.session = Session(
            load_onnx(path),
            device,
            threads,
            strict=strict,
            verify=verify,
            limits=limits,
            precision=precision,
            pins=dict(pins or {}),
            avoid=avoid,
            winograd=winograd,
        )
        """Takes and gives Tensors, and lists the nodes that fell back to the CPU."""
        graph = self.session.graph
        self._types = {info.name: info.dtype for info in graph.inputs + graph.overridable_weights}
        self._places = {info.name: place for place, info in enumerate(graph.outputs)}
        self._warned: set[str] = set()

    def get_inputs(self) -> list[NodeArg]:
        """Those that a run must be given. Weights are not among them."""
        return [_node_arg(info) for info in self.session.graph.inputs]

    def get_overridable_initializers(self) -> list[NodeArg]:
        """The weights that the model also lists as inputs. A run may be given any of them."""
        return [_node_arg(info) for info in self.session.graph.overridable_weights]

    def get_outputs(self) -> list[NodeArg]:
        """In the order in which run(None, ...) gives them."""
        return [_node_arg(info) for info in self.session.graph.outputs]

    def run(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, Any],
        run_options: None = None,
    ) -> list[NDArray[Any]]:
        """The named outputs, or all. Other threads run meanwhile.

        If the GPU fails, the CPU gives the results, and a RuntimeWarning names the cause.
        """
        if run_options is not None:
            raise InvalidArgumentError("Tercet has no run options; give None")
        for name in output_names or ():
            if name not in self._places:
                known = ", ".join(map(repr, self._places))
                raise InvalidArgumentError(f"the model has no output {name!r}; it has {known}")
        outputs = self.session.run({k: self._typed(k, v) for k, v in input_feed.items()})
        for warning in self.session.warnings():
            if warning not in self._warned:
                self._warned.add(warning)
                warnings.warn(warning, RuntimeWarning, stacklevel=2)
        if output_names:
            outputs = [outputs[self._places[name]] for name in output_names]
        return [output.numpy() for output in outputs]

    def _typed(self, name: str, value: Any) -> Any:
        """A list has no type of its own, so it takes the input's."""
        dtype = self._types.get(name, DataType.String)
        if not isinstance(value, list | tuple) or dtype == DataType.String:
            return value
        return np.array(value, dtype.dtype)
