"""Whole models on one Arm core, beside the wheels of five runtimes.

Under qemu the figures are modelled. They do not vary, so a peer's are kept until its inputs change.
"""

import hashlib
import json
import os
import statistics
import subprocess
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from harness import cycles
from harness.emulator import (
    CORTEX_A55,
    CORTEX_A76,
    CORTEX_A710,
    IS_NATIVE,
    PROGRAMS,
    Core,
    instruction_count,
    record,
    run_on_arm,
)
from harness.peer_formats import CONVERSIONS, PYTHON
from harness.places import BUILD, ROOT
from harness.results import OURS, Row, Table, Wanted
from harness.sessions import load_feeds, load_outputs, model_folders

FLOAT_MODELS = (
    "fastestdet",
    "ultraface",
    "magika",
    "mobilenetv2",
    "resnet18",
    "detector",
    "minilm",
)
INT8_MODELS = ("mobilenetv2_qdq", "resnet18_qdq", "detector_qdq", "minilm_int8")
# The relative L2 error, against ONNX Runtime on the file as written, above which a result is wrong.
MOST_ERROR = {"float32": 1e-3, "float16": 5e-2, "int8": 0.2}
REQUIREMENTS = ROOT / "benchmarks/neon/requirements.txt"
SUPPORT = ("ml_dtypes", "numpy")
KEPT = BUILD / "benchmarks/peer-costs"
LISTINGS = BUILD / "benchmarks/hot-blocks"
TIMED_RUNS = 15
FAR_BEHIND = 1.5


@dataclass(frozen=True)
class Outcome:
    cost: float = 0
    error: float = 0
    failure: str = ""


@dataclass(frozen=True)
class Trial:
    folder: Path
    precision: str
    core: Core | None
    """None is this machine's own, which is timed."""

    def name(self, runtime: str) -> str:
        core = self.core.name if self.core else "timed"
        return f"{self.folder.name}-{self.precision}-{core}-{runtime}"

    def cost_of(self, runtime: str, command: list[object]) -> float:
        if not self.core:
            times = run_on_arm([*command, TIMED_RUNS]).splitlines()[-TIMED_RUNS:]
            return 1e3 * statistics.median(map(float, times))
        (profile,), _ = record([*command, 0], self.core)
        if not self.core.model:
            return instruction_count(profile) / 1e6
        return (
            cycles.listed_cycles(profile, self.core, LISTINGS / f"{self.name(runtime)}.txt") / 1e6
        )

    def error_of(self, scratch: Path) -> float:
        """Of the worst output."""
        errors = []
        for i, expected in enumerate(load_outputs(self.folder)):
            given = np.load(scratch / f"output_{i}.npy").astype(np.float64)
            difference = given.reshape(-1) - expected.reshape(-1)
            errors.append(np.linalg.norm(difference) / np.linalg.norm(expected))
        return float(np.max(errors))

    def run(self, runtime: str) -> Outcome:
        model, feeds = self.folder / "model.onnx", load_feeds(self.folder)
        with tempfile.TemporaryDirectory() as name:
            scratch = Path(name)
            for i, x in enumerate(feeds.values()):
                np.save(scratch / f"input_{i}.npy", x)
            command: list[object] = [PROGRAMS / "tercet_neon_model", model]
            if runtime != OURS:
                converted = CONVERSIONS[runtime](model, feeds, self.precision, scratch)
                command = [PYTHON, ROOT / "benchmarks/neon/peer.py", runtime, converted]
            cost = self.cost_of(runtime, [*command, self.precision, scratch])
            return Outcome(cost, self.error_of(scratch))

    def run_peer(self, peer: str) -> Outcome:
        inputs = (self.folder / "model.onnx").read_bytes() + REQUIREMENTS.read_bytes()
        kept = KEPT / f"{self.name(peer)}-{hashlib.sha256(inputs).hexdigest()[:12]}.json"
        if self.core and kept.exists():
            return Outcome(**json.loads(kept.read_text()))
        try:
            outcome = self.run(peer)
        except (NotImplementedError, FileNotFoundError) as reason:
            outcome = Outcome(failure=str(reason))
        except subprocess.CalledProcessError as error:
            outcome = Outcome(failure=f"status {error.returncode}: {error.stderr[-500:]!s}")
        KEPT.mkdir(parents=True, exist_ok=True)
        kept.write_text(json.dumps(asdict(outcome)))
        return outcome

    def peers(self) -> list[str]:
        """One that is far behind on a Cortex-A76 is not tried on a Cortex-A55."""
        if self.core != CORTEX_A55:
            return list(CONVERSIONS)
        outcomes = {peer: replace(self, core=CORTEX_A76).run_peer(peer) for peer in CONVERSIONS}
        costs = {peer: each.cost for peer, each in outcomes.items() if self.is_right(each)}
        return [peer for peer, cost in costs.items() if cost < FAR_BEHIND * min(costs.values())]

    def is_right(self, outcome: Outcome) -> bool:
        return not outcome.failure and outcome.error <= MOST_ERROR[self.precision]

    def compare(self) -> Row:
        ours = self.run(OURS)
        if not self.is_right(ours):
            raise AssertionError(f"{self.name(OURS)} has an error of {ours.error}")
        ran = {peer: each for peer in self.peers() if not (each := self.run_peer(peer)).failure}
        right = sorted((each.cost, peer) for peer, each in ran.items() if self.is_right(each))
        cost, best = right[0]
        others = [f"{peer} {cost:.3g}" for cost, peer in right[1:]]
        others += [f"{peer} is wrong" for peer, each in ran.items() if not self.is_right(each)]
        remark = "; ".join([f"Error {ours.error:.1e} to {ran[best].error:.1e}", *others])
        return Row(self.folder.name, ours.cost, best, cost, remark=remark)


def kinds() -> Iterator[tuple[str, str, str, Core | None, float | None, float | None]]:
    """The title, unit, precision and core of each table, and its targets."""
    for precision in MOST_ERROR if IS_NATIVE else ():
        yield f"Arm models, {precision}, timed", "ms", precision, None, 1.1, 0.95
    for core, target, least in ((CORTEX_A76, 1.1, 0.95), (CORTEX_A55, 1.0, None)):
        for precision in MOST_ERROR:
            title = f"Arm models, {precision}, modelled {core.name}"
            yield title, "M cycles", precision, core, target, least
    yield "Arm models, int8, counted with i8mm", "M instructions", "int8", CORTEX_A710, None, None


def tables(wanted: Wanted) -> Iterator[Table]:
    folders = {folder.name: folder for folder in model_folders()}
    pins = [line.split("==") for line in REQUIREMENTS.read_text().splitlines() if "==" in line]
    versions = [f"{name} {version} for aarch64" for name, version in pins if name not in SUPPORT]
    versions.append(f"llvm-mca {cycles.LLVM_VERSION}")
    for title, unit, precision, core, target, least in kinds():
        names = INT8_MODELS if precision == "int8" else FLOAT_MODELS
        chosen = [folders[name] for name in names if name in folders and wanted(f"{title}: {name}")]
        with ThreadPoolExecutor(len(os.sched_getaffinity(0)) if core else 1) as pool:
            trials = map(partial(Trial, precision=precision, core=core), chosen)
            rows = list(pool.map(Trial.compare, trials))
        yield Table(title, unit, rows, "", target, least, versions)
