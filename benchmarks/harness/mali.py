"""Tercet's GPU programs, compiled by Mesa for a Mali. Nothing runs, so nothing here is timed."""

import os
import re
import subprocess
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from harness.emulator import PROGRAMS
from harness.mali_code import Code, read_code
from harness.places import BUILD

MESA = BUILD / "arm64-mesa"
FULL_OCCUPANCY_REGISTERS = 32


@dataclass(frozen=True)
class Target:
    name: str
    """As programs.cpp knows it."""
    api: str
    gpu_id: str


G610 = Target("panvk-g610", "vulkan", "a867")
RUSTICL_G610 = Target("rusticl-g610", "opencl", "a867")
TARGETS = (
    G610,
    Target("panvk-g52", "vulkan", "7212"),
    RUSTICL_G610,
    Target("rusticl-t860", "opencl", "860"),
)


@dataclass(frozen=True)
class Program:
    name: str
    text: str
    group_size: int
    code: Code

    @property
    def is_product(self) -> bool:
        return "#define TILE_ROWS" in self.text


@dataclass(frozen=True)
class Dispatch:
    program: Program
    groups: int
    words: Sequence[int]

    def parameter(self, name: str, default: int = 1) -> int:
        found = re.search(rf"#define {name}\(c\) PARAMETER\(c, (\d+)\)", self.program.text)
        return self.words[int(found[1])] if found else default


def under_mesa(target: Target, command: Sequence[object]) -> str:
    """What the command prints, with the code of each shader that it makes Mesa compile."""
    settings = {
        "VK_DRIVER_FILES": str(next(MESA.glob("usr/share/vulkan/icd.d/panfrost*"))),
        "OCL_ICD_VENDORS": str(MESA / "etc/OpenCL/vendors"),
        "RUSTICL_ENABLE": "panfrost",
        "PAN_GPU_ID": target.gpu_id,
        "PAN_I_WANT_A_BROKEN_VULKAN_DRIVER": "1",
        "MESA_SHADER_CACHE_DISABLE": "true",
        "BIFROST_MESA_DEBUG": "shaders,shaderdb",
        "MIDGARD_MESA_DEBUG": "shaderdb",
    }
    emulator = ["qemu-aarch64", "-cpu", "cortex-a76", "-L", MESA]
    emulator += ["-E", "LD_PRELOAD=libpanfrost_noop_drm_shim.so"]
    words = list(map(str, [*emulator, *command]))
    return subprocess.check_output(
        words, env=os.environ | settings, stderr=subprocess.STDOUT, text=True, errors="replace"
    )


def compile_files(target: Target, files: Sequence[tuple[Path, str]]) -> list[Code]:
    """Each file comes with its number of storage bindings."""
    options = "-cl-std=CL3.0 -w -DLACKS_FMA"  # Rusticl lists CL_FP_FMA for no Mali.

    def compile_share(share: Sequence[tuple[Path, str]]) -> list[Code]:
        command = [PROGRAMS / "tercet_mali_compiler", target.api, options]
        printed = under_mesa(target, command + [word for file in share for word in file])
        return [read_code(each) for each in re.split(r"^== /", printed, flags=re.MULTILINE)[1:]]

    shares = [files[first : first + 32] for first in range(0, len(files), 32)]
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        return [code for share in threads.map(compile_share, shares) for code in share]


def compile_work(target: Target, *work: object) -> tuple[list[Program], list[Dispatch]]:
    """`work` is the last arguments of tercet_mali_programs."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        command = [BUILD / "bin/tercet_mali_programs", target.name, folder, *work]
        printed = subprocess.check_output(list(map(str, command)), text=True)
        lines = [line.split() for line in printed.splitlines()]
        listed = [line[1:] for line in lines if line[0] == "program"]
        suffix = "spv" if target.api == "vulkan" else "txt"
        codes = compile_files(
            target, [(folder / f"{each[0]}.{suffix}", each[1]) for each in listed]
        )
        programs = [
            Program(title, (folder / f"{number}.txt").read_text(), int(size), code)
            for (number, _, size, title), code in zip(listed, codes, strict=True)
        ]
    dispatches = [list(map(int, line[1:])) for line in lines if line[0] == "dispatch"]
    return programs, [Dispatch(programs[each[0]], each[1], each[2:]) for each in dispatches]


def faults_of(programs: Sequence[Program]) -> list[str]:
    """Errors, instructions that the compiler does not handle, and spills in a product's loop."""
    faults = [f"{each.name}: {error}" for each in programs for error in each.code.errors]
    return faults + [
        f"{each.name}: its hot loop has {loop.spill_accesses} accesses to spilt values"
        for each in programs
        for loop in each.code.hot_loops
        if each.is_product and loop.spill_accesses > 0
    ]
