"""The test cases that ship with ONNX: all on this CPU and on NEON, and a sample on the GPUs."""

import random
import shutil

import pytest
from node_cases import DATA, DEPARTURES, UNSUPPORTED
from onnx_models import conform
from program import IS_FULL_RUN

from neon import add_neon_data_sets

GPU_SAMPLE = {"opencl": 15, "vulkan": 80}


def not_passed(outcomes):
    return {name: outcome for name, (outcome, _) in outcomes.items() if outcome != "passed"}


@pytest.fixture(scope="module")
def supported(tmp_path_factory):
    """A folder of the node cases that should pass, which also expect NEON's outputs."""
    folder = tmp_path_factory.mktemp("onnx") / "node"
    shutil.copytree(DATA / "node", folder, ignore=lambda *_: UNSUPPORTED + DEPARTURES)
    add_neon_data_sets(folder)
    return folder


def test_the_listed_node_cases_alone_do_not_pass():
    expected = dict.fromkeys(UNSUPPORTED, "unsupported") | dict.fromkeys(DEPARTURES, "FAILED")
    outcomes = conform(DATA / "node", "cpu")
    assert len(outcomes) == 1765
    assert not_passed(outcomes) == expected


def test_neon_agrees_on_all_the_others(supported):
    outcomes = conform(supported, "cpu")
    assert len(outcomes) == 1765 - len(UNSUPPORTED + DEPARTURES)
    assert not_passed(outcomes) == {}


@pytest.mark.parametrize("folder", ["pytorch-converted", "pytorch-operator", "simple"])
def test_no_model_case_is_wrong(folder):
    outcomes = conform(DATA / folder, "cpu")
    assert len(outcomes) == len(list((DATA / folder).iterdir()))
    assert set(not_passed(outcomes).values()) <= {"unsupported"}


@pytest.mark.parametrize("device", GPU_SAMPLE)
def test_a_gpu_passes_all_but_what_needs_float64_or_strings(supported, device):
    names = sorted(each.name for each in supported.iterdir())
    sample = names if IS_FULL_RUN else random.Random(device).sample(names, GPU_SAMPLE[device])
    filters = [f"--filter={name}" for name in sample]
    outcomes = conform(supported, device, "--limits", "mali-g52", *filters)
    assert sorted(outcomes) == sorted(sample)
    for name, (outcome, detail) in outcomes.items():
        if outcome != "passed":
            assert outcome == "unsupported", name + detail
            assert "no float64" in detail or "strings live" in detail, name + detail
