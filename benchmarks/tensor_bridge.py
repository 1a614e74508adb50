"""Tercet's tensors in this process, through tensor_bridge.cpp."""

import ctypes
from collections.abc import Sequence
from enum import IntEnum
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

BRIDGE = ctypes.CDLL(str(Path(__file__).parent.parent / "build/benchmarks/libtercet_bridge.so"))
BRIDGE.tensor_error.restype = ctypes.c_char_p
for function in (BRIDGE.tensor_wrap, BRIDGE.tensor_call, BRIDGE.tensor_memory):
    function.restype = ctypes.c_void_p

TYPES: dict[int, np.dtype[Any]] = {1: np.dtype("f4"), 6: np.dtype("i4"), 7: np.dtype("i8")}


class Layout(IntEnum):
    STRIDED = 0
    COO = 1
    CSR = 2
    CSC = 4
    BSR = 5
    BSC = 6


def with_count(numbers: Sequence[int]) -> tuple[object, ctypes.c_size_t]:
    return (ctypes.c_int64 * len(numbers))(*numbers), ctypes.c_size_t(len(numbers))


class Tensor:
    def __init__(self, address: int | None, wrapped: Sequence[Array]) -> None:
        self.pointer = ctypes.c_void_p(address)
        self.wrapped = wrapped  # The arrays whose memory it may share.
        if address is None:
            raise RuntimeError(BRIDGE.tensor_error().decode())

    def __del__(self) -> None:
        BRIDGE.tensor_release(self.pointer)

    def numpy(self) -> Array:
        facts = (ctypes.c_int64 * 10)()
        address = BRIDGE.tensor_memory(self.pointer, facts)
        array = np.empty(facts[2 : 2 + facts[1]], TYPES[facts[0]])
        ctypes.memmove(array.ctypes.data, address, array.nbytes)
        return array


def wrap(array: Array) -> Tensor:
    array = np.ascontiguousarray(array)
    number = next(number for number, dtype in TYPES.items() if dtype == array.dtype)
    data = ctypes.c_void_p(array.ctypes.data)
    return Tensor(BRIDGE.tensor_wrap(data, number, *with_count(array.shape)), [array])


def call(name: str, *arguments: Tensor | Array | int) -> Tensor:
    """The library's function of that name, with its tensors first and then its numbers."""
    numbers = [each for each in arguments if isinstance(each, int)]
    given = [each for each in arguments if not isinstance(each, int)]
    tensors = [each if isinstance(each, Tensor) else wrap(each) for each in given]
    pointers = (ctypes.c_void_p * len(tensors))(*(each.pointer for each in tensors))
    address = BRIDGE.tensor_call(name.encode(), pointers, *with_count(numbers))
    return Tensor(address, [array for each in tensors for array in each.wrapped])
