"""The conversions that the extension module leaves to Python: all but those of plain arrays."""

import functools
import sys
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from tercet import _core, _scipy, _torch
from tercet._core import DataType, Device, DeviceKind, Layout, Tensor
from tercet.errors import InvalidArgumentError, InvalidTypeError

# Private, and so not in the stubs.
_makers: Any = vars(_core)["_makers"]

_BFLOAT16 = np.dtype(ml_dtypes.bfloat16)
_TYPES = {
    {"Float": "float32", "Double": "float64"}.get(each.name, each.name.lower()): each
    for each in DataType
    if each not in (DataType.Undefined, DataType.String)
}


@functools.cache
def open_for_good(name: object) -> Device:
    """Held open, so that its compiled kernels outlive the tensors that were sent there by name."""
    if not isinstance(name, str):
        raise InvalidTypeError(f"a device is a Device or its name, not {name!r}")
    return Device(name)


def data_type_of(given: Any) -> DataType:
    if isinstance(given, DataType):
        return given
    try:
        dtype = np.dtype(object if isinstance(given, str) and given == "string" else given)
    except TypeError as error:
        raise InvalidTypeError(f"{given!r} is not a DataType, nor a type of NumPy's") from error
    if dtype.kind in "OSTU":
        return DataType.String
    if dtype.name not in _TYPES:
        raise InvalidTypeError(f"Tercet has no type for {dtype}")
    return _TYPES[dtype.name]


def numpy_type_of(given: DataType) -> np.dtype[Any]:
    return np.dtype(next((name for name, each in _TYPES.items() if each == given), "object"))


def to_tensor(given: Any) -> Tensor:
    # Neither library is imported unless the caller has done so.
    if "torch" in sys.modules and isinstance(given, sys.modules["torch"].Tensor):
        return _torch.from_torch(given)
    if "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(given):
        return _scipy.from_scipy(given)
    if np.ma.is_masked(given):
        raise InvalidArgumentError("the array has masked elements; fill them first")
    is_foreign = hasattr(given, "__dlpack__") and not isinstance(given, np.ndarray)
    array = np.from_dlpack(given) if is_foreign else np.asarray(given)
    if data_type_of(array.dtype) == DataType.String:
        strings: Tensor = _makers.strings([_encoded(each) for each in array.flat], array.shape)
        return strings
    array = array.astype(array.dtype.newbyteorder("="), copy=False)
    is_bfloat16 = array.dtype == _BFLOAT16
    bits = array.view(np.uint16) if is_bfloat16 else array
    tensor: Tensor | None = _makers.share(bits, is_bfloat16)
    return _makers.share(bits.copy(), is_bfloat16) if tensor is None else tensor


def _encoded(text: object) -> bytes:
    if isinstance(text, str):
        return text.encode(errors="surrogateescape")
    if isinstance(text, bytes):
        return bytes(text)
    raise InvalidTypeError(f"an array of objects must hold strings, not {type(text).__name__}")


def array_of_strings(texts: list[bytes], shape: tuple[int, ...]) -> NDArray[Any]:
    decoded = [text.decode(errors="surrogateescape") for text in texts]
    return np.array(decoded, dtype=object).reshape(shape)


def as_array(tensor: Tensor, dtype: Any, copy: bool | None) -> NDArray[Any]:
    is_shared = tensor.layout == Layout.Strided and tensor.device.info.kind == DeviceKind.Cpu
    if copy is False and (not is_shared or tensor.dtype == DataType.String):
        raise InvalidArgumentError("only a strided CPU tensor of numbers can be shared")
    return np.array(tensor.numpy(), dtype) if copy else np.asarray(tensor.numpy(), dtype)
