"""Tercet under ONNX Runtime's names: `import tercet.onnxruntime as ort`. It needs no ONNX Runtime.

For a library that imports `onnxruntime` itself, call install() first.
"""

import sys

from tercet.inference import NodeArg
from tercet.onnxruntime import capi
from tercet.onnxruntime._binding import IOBinding, OrtValue
from tercet.onnxruntime._options import (
    ExecutionMode,
    ExecutionOrder,
    GraphOptimizationLevel,
    RunOptions,
    SessionOptions,
)
from tercet.onnxruntime._providers import get_available_providers, process_options, set_seed
from tercet.onnxruntime._session import InferenceSession, ModelMetadata

__all__ = [
    "ExecutionMode",
    "ExecutionOrder",
    "GraphOptimizationLevel",
    "IOBinding",
    "InferenceSession",
    "ModelMetadata",
    "NodeArg",
    "OrtValue",
    "RunOptions",
    "SessionOptions",
    "capi",
    "disable_telemetry_events",
    "get_all_providers",
    "get_available_providers",
    "get_device",
    "install",
    "preload_dlls",
    "set_default_logger_severity",
    "set_default_logger_verbosity",
    "set_seed",
]
__version__ = "1.32.0"
"""The release of ONNX Runtime that it stands in for. Libraries compare it with what they need."""

get_all_providers = get_available_providers


def install(**options: object) -> None:
    """Makes `import onnxruntime` give this module from now on.

    The options are the provider's, such as device="vulkan". They hold for every session that does
    not give its own, even one that asks for the CPU, as most libraries do.
    """
    this = sys.modules[__name__]
    if sys.modules.get("onnxruntime", this) is not this:
        raise RuntimeError("ONNX Runtime is already imported; call install() before that")
    process_options.update(options)
    state = capi.onnxruntime_pybind11_state
    sys.modules.update(
        {
            "onnxruntime": this,
            "onnxruntime.capi": capi,
            "onnxruntime.capi.onnxruntime_pybind11_state": state,
            "onnxruntime.capi._pybind_state": state,
            "onnxruntime.capi.onnxruntime_inference_collection": this,
        }
    )


def get_device() -> str:
    """Always "CPU": libraries take "GPU" to mean CUDA."""
    return "CPU"


def disable_telemetry_events() -> None:
    """Tercet sends none."""


def preload_dlls(*arguments: object, **keywords: object) -> None:
    """Tercet opens a GPU's driver when it needs it."""


def set_default_logger_severity(severity: int) -> None:
    """Tercet keeps no log. Its warnings are Python's."""


def set_default_logger_verbosity(verbosity: int) -> None:
    """See set_default_logger_severity()."""
