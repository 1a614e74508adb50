"""Uses an installed provider: use_provider.py CASE DEVICE..."""

import sys
from pathlib import Path

import numpy as np
import onnxruntime
import onnxruntime_ep_tercet as plugin

onnxruntime.register_execution_provider_library("tercet", plugin.get_library_path())
model = Path(sys.argv[1]) / "model.onnx"
alone = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
(given,) = alone.get_inputs()
feeds = {given.name: np.random.default_rng(0).random(given.shape, np.float32)}
options = onnxruntime.SessionOptions()
options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
for device in sys.argv[2:]:
    providers = [(plugin.get_ep_name(), {"device": device, "strict": "1"})]
    session = onnxruntime.InferenceSession(model, options, providers, enable_fallback=0)
    np.testing.assert_allclose(session.run(None, feeds), alone.run(None, feeds), atol=1e-5)
    print(f"Tercet within ONNX Runtime {onnxruntime.__version__} on {device}: right")
