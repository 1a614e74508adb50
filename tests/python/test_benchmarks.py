"""The instruction counts of the hot NEON kernels, and the arithmetic of the benchmarks' tables."""

import json
from pathlib import Path

import pytest
from harness.emulator import record
from harness.results import LIMIT, OURS, Table, load, row_of, save

BUDGETS = json.loads(Path(__file__).with_name("neon_instructions.json").read_text())


# With Debian 12's GCC the counts are exact. The margin is for its C library's string functions.
@pytest.mark.parametrize("processor", BUDGETS)
def test_neon_kernels_execute_as_many_instructions_as_recorded(processor):
    traces = record("tercet_neon_alone", processor=processor)
    counts = {workload: len(trace.words) for workload, trace in traces.items()}
    assert counts == pytest.approx(BUDGETS[processor], rel=0.02), json.dumps(counts)


def test_a_row_takes_the_best_peer_and_a_table_shows_a_loss(tmp_path):
    costs = {OURS: [2, 4, 90], "slow": [9, 9, 9], "fast": [1, 3, 70], LIMIT: [1, 1, 1]}
    lost = row_of("lost", costs, 10)
    assert (lost.peer, lost.ours, lost.ratio, lost.share) == ("fast", 40, 0.75, 0.25)

    rows = [lost, row_of("won", {OURS: [1, 1], "peer": [12, 12]}, 1)]
    save([Table("work", "s", rows, target=2, least=0.9)], tmp_path / "results.json")
    (table,) = load(tmp_path / "results.json")
    assert (table.mean, table.worst, table.meets_targets) == (pytest.approx(3), lost, False)
