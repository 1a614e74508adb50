"""A sample of the GPU programs, under Mesa's real Mali compilers. Nothing is executed."""

import pytest
from harness.mali import FULL_OCCUPANCY_REGISTERS, G610, TARGETS, compile_work, faults_of
from harness.mali_code import read_code
from harness.mali_layers import DENSE_MAPS, LAYERS, write_decoder_layer, write_dense_maps
from program import IS_FULL_RUN

LISTING = """
   MOV.i32 r0, u0
   FMA.v2f16 r1, r2, r3, r1^
   LOAD.i32.slot0.wait0 @r2, thread_local_pointer.w0, offset:4
   BRANCHZ.eq.reconverge r0, offset:-3
MESA: error: Unhandled ALU op b2i8
MESA_SHADER_COMPUTE shader: 4 instrs, 1 loops, 1:1 spills:fills, 4 registers used
"""


def test_the_reader_finds_loops_spills_and_errors():
    code = read_code(LISTING)
    (loop,) = code.hot_loops
    assert (loop.size, loop.cost, loop.spill_accesses) == (3, 1.5, 1)
    assert code.errors == ["MESA: error: Unhandled ALU op b2i8"]
    assert read_code("").errors


@pytest.mark.parametrize("layer", LAYERS, ids=lambda layer: layer.label)
def test_a_hot_loop_meets_its_target_without_spilling(layer, tmp_path):
    programs, _ = compile_work(G610, f"{layer.precision}_direct", *layer.write(tmp_path))
    assert faults_of(programs) == []
    code = [each for each in programs if each.is_product][-1].code
    assert code.hot_loops[0].cost <= layer.target


@pytest.mark.parametrize("dtype", ["float32", "float16"][: 1 + IS_FULL_RUN])
def test_dense_maps_run_at_full_occupancy(dtype, tmp_path):
    programs, _ = compile_work(G610, "float32", *write_dense_maps(tmp_path, dtype))
    assert len(programs) == len(DENSE_MAPS)
    assert {
        each.name for each in programs if each.code.registers > FULL_OCCUPANCY_REGISTERS
    } == set()


@pytest.mark.parametrize(("accuracy_level", "product"), [(0, "float32"), (4, "dot_float32")])
@pytest.mark.parametrize("tokens", [1, 64])
def test_a_decoders_kernels_do_not_spill(tokens, accuracy_level, product, tmp_path):
    layer = write_decoder_layer(tmp_path, tokens, accuracy_level)
    programs, _ = compile_work(G610, "float32", *layer)
    assert {"attention_float32", f"block_quantized_matmul_{product}"} <= {
        each.name for each in programs
    }
    assert {each.name: each.code.spills for each in programs if each.code.spills} == {}
    assert faults_of(programs) == []


@pytest.mark.parametrize("target", TARGETS, ids=lambda target: target.name)
def test_a_sample_of_the_cases_compiles(target):
    every = (600 if target.api == "vulkan" else 4000) // (8 if IS_FULL_RUN else 1)
    programs, _ = compile_work(target, "cases", every)
    assert programs
    assert faults_of(programs) == []
