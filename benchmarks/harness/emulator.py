"""The instructions that the programs of benchmarks/neon execute under qemu, and their cycles."""

import platform
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from harness.places import BUILD

IS_NATIVE = platform.machine() == "aarch64"
PROGRAMS = BUILD / ("bin" if IS_NATIVE else "aarch64/bin")
PLUGIN = BUILD / "benchmarks/neon/libtercet_trace_plugin.so"
LLVM_VERSION = 22

# LLVM's name for each, and the part number by which the system names it. Both have sdot.
CORES = {"cortex-a55": "0xd05", "neoverse-n1": "0xd0c"}


@dataclass(frozen=True)
class Trace:
    units: int
    """Elements, or multiply-adds."""
    words: NDArray[np.uint32]
    addresses: NDArray[np.uint32]


def pose_as(core: str, root: Path) -> None:
    """qemu looks for each file under `root` first. XNNPACK picks its kernels by these."""
    files = {
        "proc/cpuinfo": "processor\t: 0\nFeatures\t: fp asimd fphp asimdhp asimdrdm asimddp\n"
        f"CPU implementer\t: 0x41\nCPU architecture: 8\nCPU variant\t: 0x1\n"
        f"CPU part\t: {CORES[core]}\nCPU revision\t: 0\n\n",
        **{
            f"sys/devices/system/cpu/{name}": "0\n"
            for name in ("kernel_max", "possible", "present")
        },
    }
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    if not IS_NATIVE:
        (root / "lib").symlink_to("/usr/aarch64-linux-gnu/lib")


def record(
    program: str, core: str = "neoverse-n1", processor: str = "cortex-a76"
) -> dict[str, Trace]:
    """By workload. `core` is what the system's files say, and `processor` what qemu emulates."""
    libraries = BUILD / "arm64-peers/usr/lib/aarch64-linux-gnu"
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        pose_as(core, root)
        command = [
            "qemu-aarch64",
            "-cpu",
            processor,
            "-L",
            name,
            "-E",
            f"LD_LIBRARY_PATH={libraries}",
        ]
        command += ["-plugin", f"{PLUGIN},to={root / 'trace'}", str(PROGRAMS / program)]
        lines = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
        records = np.fromfile(root / "trace", np.uint32).reshape(-1, 2)
    traces, first = {}, 0
    for line, end in zip(lines.splitlines(), np.flatnonzero(records[:, 0] == 0), strict=True):
        workload, units = line.split("\t")
        traces[workload] = Trace(int(units), records[first:end, 0], records[first:end, 1])
        first = int(end) + 1
    return traces


def run_llvm(tool: str, text: str, *options: str) -> str:
    command = [f"{tool}-{LLVM_VERSION}", "-mattr=+dotprod,+fullfp16,+lse", *options]
    return subprocess.run(command, input=text, check=True, capture_output=True, text=True).stdout


def disassemble(trace: Trace) -> list[str]:
    words, places = np.unique(trace.words, return_inverse=True)
    listed = "\n".join(" ".join(map(hex, word)) for word in words.view(np.uint8).reshape(-1, 4))
    lines = run_llvm("llvm-mc", listed, "-triple=aarch64", "--disassemble").splitlines()
    texts = dict(zip(range(len(words)), lines[-len(words) :], strict=True))
    return [texts[place] for place in places.tolist()]


def modelled_cycles(trace: Trace, core: str) -> int:
    """With every load from the first-level cache, and every branch foreseen."""
    options = ["-mtriple=aarch64", f"-mcpu={core}", "-iterations=1", "-call-latency=1"]
    options += ["-all-views=false", "-summary-view"]
    report = run_llvm("llvm-mca", "\n".join(disassemble(trace)), *options)
    return int(re.findall(r"Total Cycles:\s*(\d+)", report)[0])
