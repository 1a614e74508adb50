"""Tercet as an ONNX back end, for onnx.backend.test and other users of that interface.

The device "CPU" is the CPU, and Tercet's own names of devices are taken too.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from onnx.backend import base

import onnx
from onnx import helper
from tercet._arrays import open_for_good
from tercet.errors import Error
from tercet.inference import InferenceSession


class PreparedModel(base.BackendRep):
    """What prepare() gives."""

    def __init__(self, session: InferenceSession) -> None:
        self.session = session

    def run(self, inputs: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Takes a mapping by name, a sequence in the model's order, or its one input."""
        if not isinstance(inputs, Mapping):
            values = inputs if isinstance(inputs, Sequence) else [inputs]
            names = [each.name for each in self.session.get_inputs()]
            inputs = dict(zip(names, values, strict=True))
        names = [each.name for each in self.session.get_outputs()]
        outputs: tuple[Any, ...] = base.namedtupledict("Outputs", names)(
            *self.session.run(None, inputs)
        )
        return outputs


class Backend(base.Backend):
    """Its methods are also this module's functions."""

    @classmethod
    def supports_device(cls, device: str) -> bool:
        """Whether it opens."""
        try:
            open_for_good(device.lower())
        except Error:
            return False
        return True

    @classmethod
    def prepare(cls, model: onnx.ModelProto, device: str = "CPU", **kwargs: Any) -> PreparedModel:
        """Takes Session's `strict`, `verify` and `precision`, and ignores the runner's options."""
        options = {key: kwargs[key] for key in ("strict", "verify", "precision") if key in kwargs}
        opened = open_for_good(device.lower())
        return PreparedModel(InferenceSession(model.SerializeToString(), opened, **options))

    @classmethod
    def run_model(
        cls, model: onnx.ModelProto, inputs: Any, device: str = "CPU", **kwargs: Any
    ) -> tuple[Any, ...]:
        """prepare(), and one run."""
        return cls.prepare(model, device, **kwargs).run(inputs)

    @classmethod
    def run_node(
        cls,
        node: onnx.NodeProto,
        inputs: Any,
        device: str = "CPU",
        outputs_info: Any = None,
        **kwargs: Any,
    ) -> tuple[Any, ...]:
        """Runs one node, of `opset_version` or else of the newest that ONNX has."""
        arrays = dict(zip(filter(None, node.input), map(np.asarray, inputs), strict=True))
        declared = [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
            for name, x in arrays.items()
        ]
        outputs = [onnx.ValueInfoProto(name=name) for name in node.output if name]
        opset = helper.make_opsetid("", kwargs.get("opset_version", onnx.defs.onnx_opset_version()))
        graph = helper.make_graph([node], "node", declared, outputs)
        return cls.run_model(
            helper.make_model(graph, opset_imports=[opset]), arrays, device, **kwargs
        )


is_compatible = Backend.is_compatible
supports_device = Backend.supports_device
prepare = Backend.prepare
run_model = Backend.run_model
run_node = Backend.run_node
