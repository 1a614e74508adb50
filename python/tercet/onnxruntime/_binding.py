"""OrtValue and IOBinding, for values in the host's memory."""

import ctypes
import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tercet._arrays import data_type_of
from tercet._core import DataType
from tercet.onnxruntime._options import refuse
from tercet.onnxruntime.capi import onnxruntime_pybind11_state as errors


def _dtype_of(element_type: Any) -> np.dtype[Any]:
    """Of a NumPy type, or of ONNX's number for one."""
    return np.dtype(DataType(element_type).dtype if isinstance(element_type, int) else element_type)


def _expect_host(device_type: str) -> None:
    if device_type != "cpu":
        refuse(f"values on {device_type!r}; keep them on 'cpu', whichever device runs the model")


def _array_at(address: int, element_type: Any, shape: Sequence[int]) -> NDArray[Any]:
    dtype = _dtype_of(element_type)
    memory = (ctypes.c_char * (math.prod(shape) * dtype.itemsize)).from_address(address)
    return np.frombuffer(memoryview(memory), dtype).reshape(shape)


class OrtValue:
    """An array, whose memory it shares; a list of arrays; or None."""

    def __init__(self, value: Any) -> None:
        self._value = value

    @classmethod
    def ortvalue_from_numpy(
        cls, numpy_obj: NDArray[Any], /, device_type: str = "cpu", device_id: int = 0
    ) -> Self:
        _expect_host(device_type)
        return cls(np.asarray(numpy_obj, order="C"))

    @classmethod
    def ortvalue_from_numpy_with_onnx_type(
        cls, data: NDArray[Any], /, onnx_element_type: int
    ) -> Self:
        return cls(np.asarray(data, order="C").view(_dtype_of(onnx_element_type)))

    @classmethod
    def ortvalue_from_shape_and_type(
        cls, shape: Sequence[int], element_type: Any, device_type: str = "cpu", device_id: int = 0
    ) -> Self:
        _expect_host(device_type)
        return cls(np.zeros(shape, _dtype_of(element_type)))

    def numpy(self) -> NDArray[Any]:
        if not isinstance(self._value, np.ndarray):
            raise errors.Fail("the OrtValue holds no tensor")
        return self._value

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.numpy(), dtype) if copy else np.asarray(self.numpy(), dtype)

    def data_ptr(self) -> int:
        """Its elements are in row-major order there."""
        self._value = np.require(self.numpy(), requirements=["C", "W"])
        return int(self._value.ctypes.data)

    def update_inplace(self, data: Any) -> None:
        self.data_ptr()
        _copy_into(self.numpy(), np.asarray(data), "the OrtValue")

    def shape(self) -> list[int]:
        return list(self.numpy().shape)

    def element_type(self) -> int:
        return int(data_type_of(self.numpy().dtype).value)

    def data_type(self) -> str:
        items = self._value if self.is_tensor_sequence() else [self.numpy()]
        kind = f"tensor({data_type_of(items[0].dtype).name.lower() if items else 'undefined'})"
        return f"seq({kind})" if self.is_tensor_sequence() else kind

    def tensor_size_in_bytes(self) -> int:
        return self.numpy().nbytes

    def device_name(self) -> str:
        return "cpu"

    def has_value(self) -> bool:
        return self._value is not None

    def is_tensor(self) -> bool:
        return isinstance(self._value, np.ndarray)

    def is_tensor_sequence(self) -> bool:
        return isinstance(self._value, list)

    def is_sparse_tensor(self) -> bool:
        return False


def _copy_into(target: NDArray[Any], source: NDArray[Any], what: str) -> None:
    if (target.dtype, target.shape) != (source.dtype, source.shape):
        raise errors.InvalidArgument(
            f"{what} is {target.dtype}{list(target.shape)}, "
            f"but its value is {source.dtype}{list(source.shape)}"
        )
    target[...] = source


class IOBinding:
    """The inputs and outputs of InferenceSession.run_with_iobinding()."""

    def __init__(self, session: object) -> None:
        self._inputs: dict[str, OrtValue] = {}
        self._targets: dict[str, OrtValue | None] = {}
        self._outputs: list[OrtValue] = []

    def bind_cpu_input(self, name: str, arr_on_cpu: NDArray[Any]) -> None:
        self._inputs[name] = OrtValue(arr_on_cpu)

    def bind_ortvalue_input(self, name: str, ortvalue: OrtValue) -> None:
        self._inputs[name] = ortvalue

    def bind_input(
        self,
        name: str,
        device_type: str,
        device_id: int,
        element_type: Any,
        shape: Sequence[int],
        buffer_ptr: int,
    ) -> None:
        _expect_host(device_type)
        self.bind_cpu_input(name, _array_at(buffer_ptr, element_type, shape))

    def bind_ortvalue_output(self, name: str, ortvalue: OrtValue) -> None:
        self._targets[name] = ortvalue

    def bind_output(
        self,
        name: str,
        device_type: str = "cpu",
        device_id: int = 0,
        element_type: Any = None,
        shape: Sequence[int] | None = None,
        buffer_ptr: int | None = None,
    ) -> None:
        """Without a buffer, each run gives a new value."""
        _expect_host(device_type)
        if buffer_ptr is None:
            self._targets[name] = None
        elif element_type is None or shape is None:
            raise ValueError("a buffer needs its element_type and shape")
        else:
            self._targets[name] = OrtValue(_array_at(buffer_ptr, element_type, shape))

    def get_outputs(self) -> list[OrtValue]:
        """Of the last run, or else as they are bound, in that order."""
        return list(self._outputs) or [each or OrtValue(None) for each in self._targets.values()]

    def copy_outputs_to_cpu(self) -> list[Any]:
        return [each.numpy().copy() if each.is_tensor() else each._value for each in self._outputs]

    def clear_binding_inputs(self) -> None:
        self._inputs.clear()

    def clear_binding_outputs(self) -> None:
        self._targets.clear()
        self._outputs = []

    def synchronize_inputs(self) -> None:
        """The host's memory needs none."""

    def synchronize_outputs(self) -> None:
        """A run has ended when it returns."""

    def _deliver(self, results: list[Any]) -> None:
        self._outputs = []
        for (name, target), result in zip(self._targets.items(), results, strict=True):
            if target is not None:
                target.data_ptr()
                _copy_into(target.numpy(), result, f"the buffer of output {name!r}")
            self._outputs.append(target or OrtValue(result))
