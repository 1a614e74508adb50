"""This process's resident memory."""

import re
from pathlib import Path


def _bytes_in(field: str) -> int:
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def peak_bytes() -> int:
    return _bytes_in("VmHWM")


def resident_bytes() -> int:
    return _bytes_in("VmRSS")


def reset_peak() -> int:
    """Returns the bytes in use now."""
    Path("/proc/self/clear_refs").write_text("5")
    return peak_bytes()
