"""The seconds that a job would take at the machine's limit, measured by machine_limits.cpp."""

import ctypes
from collections.abc import Callable

import numpy as np

from harness.places import BUILD

LIBRARY = ctypes.CDLL(str(BUILD / "benchmarks/libtercet_machine_limits.so"))
LIBRARY.seconds_to_copy.restype = LIBRARY.seconds_to_multiply_add.restype = ctypes.c_double

LEAST_BYTES = 1 << 27
MULTIPLY_ADDS = 1 << 29


def copying(bytes_moved: int, threads: int) -> Callable[[], float]:
    """A memcpy that reads and writes as many bytes in all."""
    size = bytes_moved // 2
    arrays = np.ones((2, size), np.uint8)

    def seconds() -> float:
        to, source = (ctypes.c_void_p(array.ctypes.data) for array in arrays)
        repeats = LEAST_BYTES // size + 1
        return float(LIBRARY.seconds_to_copy(to, source, ctypes.c_int64(size), repeats, threads))

    return seconds


def multiplying(multiply_adds: float, threads: int) -> Callable[[], float]:
    """Fused multiply-adds of float32 registers."""

    def seconds() -> float:
        taken: float = LIBRARY.seconds_to_multiply_add(ctypes.c_int64(MULTIPLY_ADDS), threads)
        return taken * multiply_adds / MULTIPLY_ADDS

    return seconds
