"""NEON in modelled cycles, beside Arm Compute Library and XNNPACK. Nothing here is a timing."""

import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from harness.emulator import CORES, LLVM_VERSION, Trace, modelled_cycles, record
from harness.results import Row, Table, Wanted

NAMES = {"cortex-a55": "Cortex-A55", "neoverse-n1": "Neoverse-N1"}
VERSIONS = ["Arm Compute Library 20.08", "XNNPACK of February 2022", f"llvm-mca {LLVM_VERSION}"]
# Float32 multiply-adds in a cycle.
PEAKS = {"cortex-a55": 4, "neoverse-n1": 8}


def is_product(workload: str) -> bool:
    return re.match("float32|int8", workload) is not None


def compare(core: str, ours: dict[str, Trace], peers: list[dict[str, Trace]], workload: str) -> Row:
    """XNNPACK has kernels for each core, and gets whichever the model likes best."""
    own = ours[workload]
    variants = {each[workload].words.tobytes(): each[workload] for each in peers}.values()
    cycles = modelled_cycles(own, core)
    theirs, best = min(
        ((modelled_cycles(trace, core), trace) for trace in variants), key=lambda pair: pair[0]
    )
    scale = (1000 if is_product(workload) else 1) / own.units
    return Row(
        workload,
        cycles * scale,
        "XNNPACK" if is_product(workload) else "Arm Compute Library",
        theirs * scale,
        share=own.units / PEAKS[core] / cycles if workload.startswith("float32") else None,
        remark=f"{len(own.words) * scale:.1f} instructions to {len(best.words) * scale:.1f}",
    )


def tables(wanted: Wanted) -> Iterator[Table]:
    ours = record("tercet_neon_alone")
    peers = [record("tercet_neon_peers", core) for core in CORES]
    kinds = (
        ("operators", "cycles per element", 2),
        ("products", "cycles per 1,000 multiply-adds", 1),
    )
    for kind, unit, target in kinds:
        for core in CORES:
            title = f"NEON {kind}, modelled {NAMES[core]}"
            names = [
                k for k in ours if is_product(k) == (kind == "products") and wanted(f"{title}: {k}")
            ]
            with ThreadPoolExecutor(2) as pool:
                rows = list(pool.map(partial(compare, core, ours, peers), names))
            yield Table(title, unit, rows, "FMA peak", target, versions=VERSIONS)
