"""The outputs of ONNX cases on the NEON kernels: under qemu on x86, and natively on Arm."""

import hashlib
import platform
import shutil
import subprocess

from program import PROGRAM

ON_ARM = platform.machine() == "aarch64"
SERVER = PROGRAM.parents[1] / ("" if ON_ARM else "aarch64") / "bin/tercet_neon_server"
EMULATOR = [] if ON_ARM else ["qemu-aarch64", "-cpu", "cortex-a76", "-L", "/usr/aarch64-linux-gnu"]

# A test makes the same cases for each device, so they run on NEON once.
_folders_by_contents = {}


def _digest(folder):
    digest = hashlib.sha256()
    for path in sorted(filter(lambda path: path.is_file(), folder.rglob("*"))):
        digest.update(bytes(path.relative_to(folder)) + path.read_bytes())
    return digest.digest()


def add_neon_data_sets(folder, precision="fp32"):
    """Gives each data set in `folder` a twin, which has the same inputs and expects NEON's outputs."""
    for stale in list(folder.glob("*/test_data_set_*_on_neon")):
        shutil.rmtree(stale)
    sets = sorted(folder.glob("*/test_data_set_*"))
    known = _folders_by_contents.setdefault((_digest(folder), precision), folder)
    if known == folder:
        subprocess.run([*EMULATOR, SERVER, "models", precision, folder], check=True)
    for data in sets:
        twin = data.with_name(data.name + "_on_neon")
        if known != folder:
            shutil.copytree(known / twin.relative_to(folder), twin)
        for file in data.glob("input_*.pb"):
            shutil.copyfile(file, twin / file.name)
