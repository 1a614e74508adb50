"""Running ONNX models, as ONNX Runtime's users know it."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tercet import _core
from tercet._core import Device, Precision, Session, ValueInfo, load_onnx
from tercet.errors import InvalidArgumentError

# Private, and so not in the stubs.
_run_on_arrays: Callable[..., list[Any]] = vars(_core)["_run_on_arrays"]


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
    kind = f"tensor({info.dtype.name.lower()})"
    kind = f"seq({kind})" if info.is_sequence else kind
    return NodeArg(info.name, f"optional({kind})" if info.is_optional else kind, shape)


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
        seed: int = 0,
        providers: None = None,
    ) -> None:
        if providers is not None or not isinstance(device, Device | str):
            raise InvalidArgumentError(
                'in place of providers and session options, give device="cpu", "opencl" or "vulkan"'
                ", or use tercet.onnxruntime"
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
            seed=seed,
        )
        """Takes and gives Tensors, and lists the nodes that fell back to the CPU."""
        self._warned: set[bytes] = set()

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
    ) -> list[Any]:
        """The named outputs, or all: arrays, lists of them, or None. Other threads run meanwhile.

        If the GPU fails, the CPU gives the results, and a RuntimeWarning names the cause.
        """
        if run_options is not None:
            raise InvalidArgumentError("Tercet has no run options; give None")
        return _run_on_arrays(self.session, output_names, input_feed, self._warned, None)
