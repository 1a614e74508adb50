"""The test cases that ship with ONNX: all on the CPU, and a seeded sample on the GPUs."""

import random
from collections import Counter
from pathlib import Path

import pytest
from onnx_models import conform

import onnx

DATA = Path(onnx.__file__).parent / "backend/test/data"
LEAST_PASSED = 1250
GPU_SAMPLE = {"opencl": 60, "vulkan": 150}


@pytest.fixture(scope="module")
def on_cpu():
    return conform(DATA / "node", "cpu")


def neither_passed_nor_unsupported(outcomes):
    return {
        name: each for name, each in outcomes.items() if each[0] not in ("passed", "unsupported")
    }


def test_every_node_case_passes_or_is_unsupported(on_cpu):
    assert len(on_cpu) == 1765
    assert neither_passed_nor_unsupported(on_cpu) == {}
    assert Counter(outcome for outcome, _ in on_cpu.values())["passed"] >= LEAST_PASSED


@pytest.mark.parametrize("folder", ["pytorch-converted", "pytorch-operator", "simple"])
def test_no_model_case_is_wrong(folder):
    outcomes = conform(DATA / folder, "cpu")
    assert len(outcomes) == len(list((DATA / folder).iterdir()))
    assert neither_passed_nor_unsupported(outcomes) == {}


@pytest.mark.parametrize("device", GPU_SAMPLE)
def test_a_gpu_passes_all_but_what_needs_float64_or_strings(on_cpu, device):
    passed = sorted(name for name, (outcome, _) in on_cpu.items() if outcome == "passed")
    sample = random.Random(device).sample(passed, GPU_SAMPLE[device])
    filters = [f"--filter={name}" for name in sample]
    outcomes = conform(DATA / "node", device, "--limits", "mali-g52", *filters)
    assert sorted(outcomes) == sorted(sample)
    for name, (outcome, detail) in outcomes.items():
        if outcome != "passed":
            assert outcome == "unsupported", name + detail
            assert "no float64" in detail or "strings live" in detail, name + detail
