"""The instruction counts of NEON kernels and models, and the arithmetic of the benchmarks."""

import json
from pathlib import Path

import numpy as np
import pytest
from harness.cycles import is_loop, join_cut_blocks
from harness.emulator import (
    CORTEX_A53,
    CORTEX_A76,
    CORTEX_A710,
    PROGRAMS,
    Block,
    Profile,
    instruction_count,
    record,
    record_workloads,
)
from harness.results import LIMIT, OURS, Table, load, row_of, save
from whole_networks import network

import onnx

BUDGETS = json.loads(Path(__file__).with_name("neon_instructions.json").read_text())
MODELS = (("convolutional", "float32"), ("convolutional", "float16"), ("quantised", "int8"))


def count_model(name, precision, core, folder):
    model, inputs = network(name)
    onnx.save(model, folder / "model.onnx")
    np.save(folder / "input_0.npy", inputs[-1])
    command = [PROGRAMS / "tercet_neon_model", folder / "model.onnx", precision, folder, 0]
    (profile,), _ = record(command, core)
    return instruction_count(profile)


# With Debian 12's GCC the counts are exact. The margin is for its C library's string functions.
@pytest.mark.parametrize("core", [CORTEX_A53, CORTEX_A76, CORTEX_A710], ids=lambda core: core.name)
def test_neon_executes_as_many_instructions_as_recorded(core, tmp_path):
    workloads = record_workloads("tercet_neon_alone", core)
    counts = {name: instruction_count(profile) for name, (profile, _) in workloads.items()}
    for name, precision in MODELS:
        counts[f"{name} model, {precision}"] = count_model(name, precision, core, tmp_path)
    assert counts == pytest.approx(BUDGETS[core.name], rel=0.02), json.dumps(counts)


def test_a_loop_that_crosses_a_page_is_still_a_loop():
    add, back_by_two = 0x91000400, 0x54FFFFC1
    halves = Profile({Block(4088, (add, add)): 9, Block(4096, (back_by_two,)): 9})
    assert not any(map(is_loop, halves))
    ((whole, count),) = join_cut_blocks(halves).items()
    assert (is_loop(whole), len(whole.words), count) == (True, 3, 9)


def test_a_row_takes_the_best_peer_and_a_table_shows_a_loss(tmp_path):
    costs = {OURS: [2, 4, 90], "slow": [9, 9, 9], "fast": [1, 3, 70], LIMIT: [1, 1, 1]}
    lost = row_of("lost", costs, 10)
    assert (lost.peer, lost.ours, lost.ratio, lost.share) == ("fast", 40, 0.75, 0.25)

    rows = [lost, row_of("won", {OURS: [1, 1], "peer": [12, 12]}, 1)]
    save([Table("work", "s", rows, target=2, least=0.9)], tmp_path / "results.json")
    (table,) = load(tmp_path / "results.json")
    assert (table.mean, table.worst, table.meets_targets) == (pytest.approx(3), lost, False)
