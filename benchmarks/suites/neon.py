"""Single operators in modelled cycles, beside Arm Compute Library. Nothing here is a timing."""

from collections.abc import Iterator

from harness.cycles import LLVM_VERSION, modelled_cycles
from harness.emulator import CORTEX_A55, CORTEX_A76, instruction_count, record_workloads
from harness.results import Row, Table, Wanted

PEER = "Arm Compute Library"


def tables(wanted: Wanted) -> Iterator[Table]:
    ours = record_workloads("tercet_neon_alone", CORTEX_A76)
    theirs = record_workloads("tercet_neon_peers", CORTEX_A76)
    for core in (CORTEX_A76, CORTEX_A55):
        title, rows = f"NEON operators, modelled {core.name}", []
        for name, (peer, elements) in theirs.items():
            if wanted(f"{title}: {name}"):
                pair = (ours[name][0], peer)
                own, other = (modelled_cycles(each, core) / elements for each in pair)
                counts = (instruction_count(each) / elements for each in pair)
                remark = "{:.1f} instructions to {:.1f}".format(*counts)
                rows.append(Row(name, own, PEER, other, remark=remark))
        versions = [f"{PEER} 20.08", f"llvm-mca {LLVM_VERSION}"]
        yield Table(title, "cycles per element", rows, target=2, versions=versions)
