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

_FROM_ML_DTYPES = {
    "bfloat16": DataType.BFloat16,
    "float8_e4m3fn": DataType.Float8E4M3FN,
    "float8_e4m3fnuz": DataType.Float8E4M3FNUZ,
    "float8_e5m2": DataType.Float8E5M2,
    "float8_e5m2fnuz": DataType.Float8E5M2FNUZ,
    "uint4": DataType.Uint4,
    "int4": DataType.Int4,
    "float4_e2m1fn": DataType.Float4E2M1,
    "float8_e8m0fnu": DataType.Float8E8M0,
    "uint2": DataType.Uint2,
    "int2": DataType.Int2,
}
_TYPES = {
    np.dtype({"Float": "float32", "Double": "float64"}.get(each.name, each.name.lower())): each
    for each in DataType
    if each not in (DataType.Undefined, DataType.String, *_FROM_ML_DTYPES.values())
} | {np.dtype(getattr(ml_dtypes, name)): each for name, each in _FROM_ML_DTYPES.items()}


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
    if dtype.newbyteorder("=") not in _TYPES:
        raise InvalidTypeError(f"Tercet has no type for {dtype}")
    return _TYPES[dtype.newbyteorder("=")]


def numpy_type_of(given: DataType) -> np.dtype[Any]:
    return next((dtype for dtype, each in _TYPES.items() if each == given), np.dtype(object))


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
    data_type = data_type_of(array.dtype)
    if data_type == DataType.String:
        strings: Tensor = _makers.strings([_encoded(each) for each in array.flat], array.shape)
        return strings
    array = array.astype(array.dtype.newbyteorder("="), copy=False)
    bits = array.view(f"u{array.itemsize}") if array.dtype.name in _FROM_ML_DTYPES else array
    tensor: Tensor | None = _makers.share(bits, data_type)
    return _makers.share(bits.copy(), data_type) if tensor is None else tensor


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
