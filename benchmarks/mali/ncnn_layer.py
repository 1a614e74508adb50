"""Makes ncnn compile its Vulkan shaders for one layer, so that Mesa prints their code.

ncnn_layer.py float32|float16_storage|float16 'TYPE ... PARAMETERS' WEIGHTS
"""

import sys
import tempfile
from pathlib import Path

import ncnn

precision, layer, weights = sys.argv[1:]
net = ncnn.Net()
net.opt.use_vulkan_compute = True
net.opt.use_fp16_packed = net.opt.use_fp16_storage = precision != "float32"
net.opt.use_fp16_arithmetic = precision == "float16"
net.opt.use_winograd_convolution = False
net.set_vulkan_device(0)
with tempfile.TemporaryDirectory() as name:
    param, model = Path(name, "layer.param"), Path(name, "layer.bin")
    param.write_text(f"7767517\n2 2\nInput x 0 1 x\n{layer}\n")
    model.write_bytes(bytes(4 + 4 * int(weights)))  # A tag for float32, and zeros.
    if net.load_param(str(param)) != 0 or net.load_model(str(model)) != 0:
        sys.exit("ncnn cannot load the layer")
