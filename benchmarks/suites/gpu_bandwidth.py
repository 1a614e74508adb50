"""Elementwise operators on each GPU driver beside a copy kernel, timed by gpu_bandwidth.cpp."""

import subprocess
from collections.abc import Iterator

from harness.places import BUILD
from harness.results import OURS, Table, Wanted, row_of
from harness.sessions import driver_title


def tables(wanted: Wanted) -> Iterator[Table]:
    program = BUILD / "bin/tercet_gpu_bandwidth"
    lines = subprocess.run(program, check=True, stdout=subprocess.PIPE, text=True).stdout
    for device in ("opencl", "vulkan"):
        title = driver_title(device, "elementwise")
        rows = []
        for line in lines.splitlines():
            own_device, operator, *times = line.split()
            if own_device.startswith(device) and wanted(f"{title}: {operator}"):
                seconds = [float(each) for each in times]
                rows.append(row_of(operator, {OURS: seconds[::2], "a copy": seconds[1::2]}, 1e3))
        yield Table(title, "ms", rows, least=0.85)
