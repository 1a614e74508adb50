"""SGEMM on the OpenCL driver, beside CLBlast: both as they come, and both tuned."""

import ctypes
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pyopencl as cl
import tercet
from harness import limits
from harness.results import OURS, Row, Table, Wanted, row_of
from harness.sessions import Array, driver_title, uniform
from harness.turns import seconds_per_call, take_turns

SIDES = (256, 512, 1024)
CLBLAST = ctypes.CDLL("libclblast.so.1")
ROW_MAJOR, AS_IT_IS, SINGLE = 101, 111, 32
PARAMETERS = "GEMMK MWG NWG KWG MDIMC NDIMC MDIMA NDIMB KWI VWM VWN STRM STRN SA SB KREG"
# The two best of a sample by CLBlast's own tuner on PoCL, and two with AVX-512's width in mind.
KERNELS = [
    "1 128 16 1 16 4 16 4 1 8 1 0 0 0 0 2",
    "0 64 128 32 8 8 16 16 2 4 8 1 0 0 0 1",
    "0 128 64 32 8 8 8 8 2 8 8 0 0 0 0 1",
    "0 64 64 32 2 8 2 8 2 16 8 0 0 0 0 1",
]
Setting = dict[str, dict[str, int]]
# The first is its other kernel, which it takes for small products.
SETTINGS: list[Setting] = [{"GemmRoutine": {"XGEMM_MIN_INDIRECT_SIZE": 1 << 16}}] + [
    {
        "GemmRoutine": {"XGEMM_MIN_INDIRECT_SIZE": 1},
        "Xgemm": dict(zip(PARAMETERS.split(), map(int, kernel.split()), strict=True)),
    }
    for kernel in KERNELS
]


def expect_success(status: int) -> None:
    if status != 0:
        raise RuntimeError(f"CLBlast failed with status {status}")


class ClBlast:
    def __init__(self, hardware: str) -> None:
        devices = [device for platform in cl.get_platforms() for device in platform.get_devices()]
        self.device = next(device for device in devices if device.name == hardware)
        self.queue = cl.CommandQueue(cl.Context([self.device]))

    def use(self, setting: Setting) -> None:
        for kernel, values in setting.items():
            names = (ctypes.c_char_p * len(values))(*(name.encode() for name in values))
            numbers = (ctypes.c_size_t * len(values))(*values.values())
            device, count = ctypes.c_void_p(self.device.int_ptr), ctypes.c_size_t(len(values))
            expect_success(
                CLBLAST.CLBlastOverrideParameters(
                    device, kernel.encode(), SINGLE, count, names, numbers
                )
            )

    def multiplier(self, a: Array, b: Array, expected: Array) -> Callable[[], None]:
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
        buffers = [cl.Buffer(self.queue.context, flags, hostbuf=x) for x in (a, b, 0 * a)]
        side, queue = ctypes.c_size_t(len(a)), ctypes.c_void_p(self.queue.int_ptr)

        def run() -> None:
            x, y, z = (
                (ctypes.c_void_p(each.int_ptr), ctypes.c_size_t(0), side) for each in buffers
            )
            form = ROW_MAJOR, AS_IT_IS, AS_IT_IS, side, side, side
            operands = ctypes.c_float(1), *x, *y, ctypes.c_float(0), *z
            expect_success(CLBLAST.CLBlastSgemm(*form, *operands, ctypes.byref(queue), None))
            self.queue.finish()

        run()
        result = np.empty_like(a)
        cl.enqueue_copy(self.queue, result, buffers[2])
        np.testing.assert_allclose(result, expected, atol=1e-3)
        return run


def measure(side: int, gpu: tercet.Device, peer: ClBlast, is_tuned: bool) -> Row:
    a, b = uniform((side, side)), uniform((side, side), seed=1)
    x, y = tercet.Tensor(a).to(gpu), tercet.Tensor(b).to(gpu)
    expected = tercet.matmul(x, y).numpy()

    def seconds_with(setting: Setting) -> float:
        peer.use(setting)
        try:
            return seconds_per_call(peer.multiplier(a, b, expected))
        except AssertionError:
            return float("inf")  # CLBlast 1.5 gives wrong results with some settings and sizes.

    def ours() -> None:
        tercet.matmul(x, y)
        gpu.finish()

    if is_tuned:
        peer.use(min(SETTINGS, key=seconds_with))
    limit = (
        limits.multiplying(side**3, peer.device.max_compute_units) if gpu.info.is_software else None
    )
    times = take_turns({OURS: ours, "CLBlast": peer.multiplier(a, b, expected)}, limit)
    return row_of(f"{side} x {side} x {side}", times, 1e3)


def tables(wanted: Wanted) -> Iterator[Table]:
    with tempfile.TemporaryDirectory() as folder:
        tuned = tercet.Device("opencl", tuning_file=Path(folder) / "tuning.json", tune=True)
        peer = ClBlast(tuned.info.hardware)
        for work, gpu in (
            ("SGEMM as shipped", tercet.Device("opencl")),
            ("SGEMM, both tuned", tuned),
        ):
            title = driver_title("opencl", work)
            rows = [
                measure(side, gpu, peer, gpu is tuned)
                for side in SIDES
                if wanted(f"{title}: {side}")
            ]
            yield Table(title, "ms", rows, "the CPU's FMA peak", 1.5, versions=["CLBlast 1.5.3"])
