"""Small whole networks on each device, beside NEON and ONNX Runtime."""

import pytest
from onnx_models import Cases
from program import DEVICES
from whole_networks import NETWORKS, network


def add_network(cases, name):
    model, inputs = network(name)
    for x in inputs:
        cases.add(name, model, {"x": x})


@pytest.mark.parametrize("device", DEVICES)
def test_networks_agree_with_neon_and_the_peer(tmp_path, device):
    cases = Cases(tmp_path)
    for name in NETWORKS:
        add_network(cases, name)
    cases.expect_to_pass(device, "--limits", "mali-g52", "--rtol", "1e-4", "--atol", "1e-5")


@pytest.mark.parametrize("device", ["cpu", "vulkan"])
def test_so_they_do_in_float16(tmp_path, device):
    cases = Cases(tmp_path)
    add_network(cases, "convolutional")
    cases.expect_to_pass(device, "--precision", "fp16", "--rtol", "2e-2", "--atol", "1e-3")
