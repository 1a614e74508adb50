"""Random graphs, fused and planned on each device, beside the unfused run on the CPU."""

import numpy as np
import pytest
import tercet as module
from changing_graphs import ChangingGraph
from onnx_graphs import add_runs
from onnx_models import Cases, by_runtime
from program import IS_FULL_RUN, assert_same_bits, read_outputs, tercet
from random_graphs import RandomGraph

# Nearly every fused kernel is a new shader to compile, so the GPUs get few graphs.
SCALE = 8 if IS_FULL_RUN else 1
CPU_SEEDS = range(150 * SCALE)
GPU_SEEDS = {"opencl": range(4 * SCALE), "vulkan": range(4 * SCALE, 12 * SCALE)}


def run_on_cpu(graph, folder, *, fused):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "model.onnx").write_bytes(graph.model.SerializeToString())
    options = [] if fused else [f"--pin={node.name}=cpu" for node in graph.nodes]
    for name, array in graph.inputs.items():
        np.save(folder / f"{name}.npy", array)
        options += ["--input", f"{name}={folder / name}.npy"]
    options += ["--device", "cpu", "--output-dir", folder / "out"]
    result = tercet("run", folder / "model.onnx", *options)
    assert result.returncode == 0, result.stderr
    return read_outputs(folder, len(graph.model.graph.output), "npy")


@pytest.mark.parametrize("seed", CPU_SEEDS)
def test_fusion_changes_no_bit_on_the_cpu_and_the_peer_agrees(tmp_path, seed):
    graph = RandomGraph(seed)
    fused = run_on_cpu(graph, tmp_path, fused=True)
    unfused = run_on_cpu(graph, tmp_path, fused=False)
    for got, alone, peer in zip(fused, unfused, by_runtime(graph.model, graph.inputs), strict=True):
        assert_same_bits(got, alone)
        np.testing.assert_allclose(got, peer, rtol=1e-4, atol=1e-4)


def test_neon_agrees_with_this_cpu_and_the_peer(tmp_path):
    cases = Cases(tmp_path)
    for seed in CPU_SEEDS[::3]:
        graph = RandomGraph(seed)
        cases.add(f"seed {seed}", graph.model, graph.inputs)
    cases.expect_to_pass("cpu", "--rtol", "1e-4", "--atol", "1e-4")


@pytest.mark.parametrize("device", GPU_SEEDS)
def test_a_gpu_agrees_with_neon_and_the_unfused_cpu(tmp_path, device):
    cases = Cases(tmp_path / "cases")
    for seed in GPU_SEEDS[device]:
        graph = RandomGraph(seed)
        unfused = run_on_cpu(graph, tmp_path / "cpu", fused=False)
        cases.add(f"seed {seed}", graph.model, graph.inputs, unfused)
    cases.expect_to_pass(device, "--limits", "mali-g52", "--rtol", "1e-4", "--atol", "1e-4")


def test_verification_allows_what_a_sound_gpu_gives(tmp_path):
    cases = Cases(tmp_path)
    for seed in GPU_SEEDS["vulkan"]:
        graph = RandomGraph(seed)
        cases.add(f"seed {seed}", graph.model, graph.inputs)
    cases.expect_to_pass("vulkan", "--verify", "--rtol", "1e-4", "--atol", "1e-4")


# In 454, two compiled stages derive a constant from one table, each at its own pinned length.
@pytest.mark.parametrize("seed", sorted({*range(60 * SCALE), 454}))
def test_changing_shapes_and_loops_give_the_bits_of_fixed_ones_and_the_peer_agrees(seed):
    graph = ChangingGraph(seed)
    session = module.InferenceSession(graph.dynamic_model.SerializeToString(), "cpu")
    for request, peers in graph.runs():
        fixed = module.InferenceSession(graph.fixed_model(request).SerializeToString(), "cpu")
        outputs = session.run(None, request), fixed.run(None, request), peers
        for got, alone, peer in zip(*outputs, strict=True):
            assert_same_bits(got, alone)
            np.testing.assert_allclose(got, peer, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("device", GPU_SEEDS)
def test_a_gpu_agrees_with_neon_over_changing_shapes_and_loops(tmp_path, device):
    cases = Cases(tmp_path)
    for seed in GPU_SEEDS[device][::2]:
        graph = ChangingGraph(seed)
        add_runs(cases, f"seed {seed}", graph.dynamic_model, graph.runs())
    cases.expect_to_pass(device, "--limits", "mali-g52", "--rtol", "1e-4", "--atol", "1e-4")
