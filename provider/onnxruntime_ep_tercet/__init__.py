"""Tercet as a plugin execution provider of ONNX Runtime, for Arm Mali GPUs and NEON."""

from pathlib import Path


def get_library_path() -> str:
    """For onnxruntime.register_execution_provider_library()."""
    return str(Path(__file__).resolve().with_name("libonnxruntime_providers_tercet.so"))


def get_ep_name() -> str:
    """The provider's name, as in `providers=[name]` and OrtEpDevice.ep_name."""
    return "TercetExecutionProvider"


def get_ep_names() -> list[str]:
    """Those of all the providers in the library, which has one."""
    return [get_ep_name()]
