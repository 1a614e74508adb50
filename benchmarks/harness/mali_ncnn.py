"""ncnn's Vulkan shaders for a layer, under the same compiler."""

import math
import re

from harness.emulator import ARM_PYTHON
from harness.mali import G610, under_mesa
from harness.mali_code import Loop, read_code
from harness.mali_layers import Layer
from harness.places import ROOT


def description_of(layer: Layer) -> str:
    """As a line of ncnn's model file. A matmul with constant weights is a 1 x 1 convolution to it."""
    outputs, inputs, taps, _ = (*layer.weights, 1, 1)[:4]
    shapes = f"-23330=4,3,56,56,{outputs}"
    line = f"y 1 1 x y {shapes} 0={outputs} 1={taps} 4={taps // 2} 6={math.prod(layer.weights)}"
    return f"Convolution {line}" if inputs > 1 else f"ConvolutionDepthWise {line} 7={outputs}"


def ncnn_hot_loop(layer: Layer) -> Loop | None:
    """The best of any shader that it compiles for the layer. Its wheel has none for int8."""
    if layer.dtype == "int8":
        return None
    precision = "float16_storage" if layer.dtype == "float16" else layer.precision
    libraries = ARM_PYTHON / "usr/lib/aarch64-linux-gnu"
    command = ["-E", f"PYTHONHOME={ARM_PYTHON}/usr", "-E", f"PYTHONPATH={ARM_PYTHON}/packages"]
    command += ["-E", f"LD_LIBRARY_PATH=/usr/lib/aarch64-linux-gnu:{libraries}"]
    program = [ARM_PYTHON / "usr/bin/python3.11", ROOT / "benchmarks/mali/ncnn_layer.py"]
    arguments = [precision, description_of(layer), math.prod(layer.weights)]
    printed = under_mesa(G610, [*command, *program, *arguments])
    shaders = re.findall(r"(?s).*? shader: \d+ inst[^\n]*", printed)
    codes = [code for code in map(read_code, shaders) if code.multiply_adds]
    # A shader whose loops are all unrolled counts whole.
    wholes = [Loop(1, code.instructions, code.multiply_adds, 0) for code in codes]
    return min(
        [*wholes, *(loop for code in codes for loop in code.hot_loops)], key=lambda loop: loop.cost
    )
