"""The blocks of instructions that the programs of benchmarks/neon execute under qemu."""

import platform
import subprocess
import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.places import BUILD

IS_NATIVE = platform.machine() == "aarch64"
PROGRAMS = BUILD / ("bin" if IS_NATIVE else "aarch64/bin")
PLUGIN = BUILD / "benchmarks/neon/libtercet_block_plugin.so"
ARM_PYTHON = BUILD / "arm64-python"


@dataclass(frozen=True)
class Core:
    name: str
    processor: str
    """What qemu emulates."""
    part: int
    """The number by which the system names it. Peers choose their kernels by that."""
    features: str
    model: tuple[str, ...] = ()
    """The options for llvm-mca, if it has a good model."""


ARMV82 = "fp asimd atomics fphp asimdhp asimdrdm asimddp"
# llvm-mca's own cortex-a76 is really an A57.
CORTEX_A76 = Core("Cortex-A76", "cortex-a76", 0xD0B, ARMV82, ("-mcpu=neoverse-n1", "-dispatch=4"))
CORTEX_A55 = Core("Cortex-A55", "cortex-a76", 0xD05, ARMV82, ("-mcpu=cortex-a55",))
CORTEX_A53 = Core("Cortex-A53", "cortex-a53", 0xD03, "fp asimd")
# llvm-mca gives smmla half its rate.
CORTEX_A710 = Core("Cortex-A710", "max,sve=off,sme=off,pauth=off", 0xD47, f"{ARMV82} i8mm bf16")


@dataclass(frozen=True)
class Block:
    address: int
    words: tuple[int, ...]

    @property
    def end(self) -> int:
        return self.address + 4 * len(self.words)


Profile = Counter[Block]
"""How often each block ran."""


def instruction_count(profile: Profile) -> int:
    return sum(len(block.words) * count for block, count in profile.items())


def pose_as(core: Core, root: Path) -> str:
    """qemu looks for each file under `root` first. Returns its option for the processor."""
    identity = 0x411F0000 | core.part << 4
    cpus = "sys/devices/system/cpu"
    files = {
        "proc/cpuinfo": f"processor\t: 0\nFeatures\t: {core.features}\nCPU implementer\t: 0x41\n"
        f"CPU architecture: 8\nCPU variant\t: 0x1\nCPU part\t: {core.part:#x}\nCPU revision\t: 0\n",
        f"{cpus}/cpu0/regs/identification/midr_el1": f"{identity:#018x}",
        **{f"{cpus}/{name}": "0" for name in ("kernel_max", "online", "possible", "present")},
    }
    caches = (("Data", 1, 64), ("Instruction", 1, 64), ("Unified", 2, 512), ("Unified", 3, 2048))
    for index, (kind, level, size) in enumerate(caches):
        facts = {"type": kind, "level": level, "size": f"{size}K", "shared_cpu_list": 0}
        for name, value in {**facts, "shared_cpu_map": 1}.items():
            files[f"{cpus}/cpu0/cache/index{index}/{name}"] = str(value)
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text + "\n")
    return f"{core.processor},midr={identity:#x}"


def read_profile(text: str) -> Profile:
    profile = Profile()
    for line in text.splitlines():
        address, count, *words = (int(each, 16) for each in line.split())
        profile[Block(address, tuple(words))] += count
    return profile


def run_on_arm(command: Sequence[object], emulator: Sequence[str] = ()) -> str:
    """Returns what it prints. Some peers report their use, so those have no network."""
    is_peer = str(command[0]).startswith(str(ARM_PYTHON))
    libraries = BUILD / "arm64-peers/usr/lib/aarch64-linux-gnu"
    settings = [f"LD_LIBRARY_PATH={libraries}", f"PYTHONPATH={ARM_PYTHON / 'packages'}"]
    isolation = ["unshare", "--map-root-user", "--net"] if is_peer else []
    words = [*isolation, "env", *settings, "OMP_NUM_THREADS=1", *emulator, *map(str, command)]
    return subprocess.run(words, check=True, capture_output=True, text=True).stdout


def record(command: Sequence[object], core: Core = CORTEX_A76) -> tuple[list[Profile], str]:
    """A profile for each pair of marks, and what the command printed."""
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        processor = pose_as(core, root)
        if str(command[0]).startswith(str(ARM_PYTHON)):
            for folder in ("lib", "usr"):
                (root / folder).symlink_to(ARM_PYTHON / folder)
        elif not IS_NATIVE:
            (root / "lib").symlink_to("/usr/aarch64-linux-gnu/lib")
        plugin = f"{PLUGIN},to={root / 'blocks'}"
        emulator = ["qemu-aarch64", "-cpu", processor, "-L", name, "-plugin", plugin]
        printed = run_on_arm(command, emulator)
        stretches = (root / "blocks").read_text().split("\n\n")[:-1]
    return [read_profile(each) for each in stretches], printed


def record_workloads(program: str, core: Core) -> dict[str, tuple[Profile, int]]:
    """Each workload's profile, and its number of elements or multiply-adds."""
    profiles, printed = record([PROGRAMS / program], core)
    lines = [line.split("\t") for line in printed.splitlines()]
    return {name: (each, int(units)) for (name, units), each in zip(lines, profiles, strict=True)}
