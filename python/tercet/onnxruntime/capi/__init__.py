"""Where ONNX Runtime's users find its exceptions."""

from tercet.onnxruntime.capi import onnxruntime_pybind11_state as onnxruntime_pybind11_state

_pybind_state = onnxruntime_pybind11_state
