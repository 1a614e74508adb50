"""This process's resident memory."""

import re
from pathlib import Path


def peak_bytes() -> int:
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def reset_peak() -> int:
    """Returns the bytes in use now."""
    Path("/proc/self/clear_refs").write_text("5")
    return peak_bytes()
