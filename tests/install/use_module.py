"""Uses an installed module: use_module.py CASE DEVICE..."""

import sys
from pathlib import Path

import numpy as np
import tercet
import tercet.onnxruntime

package, case = Path(tercet.__file__).parent, Path(sys.argv[1])
assert package.is_relative_to(sys.prefix) or package.parent == Path.cwd()
assert (package / "_core.pyi").exists() and (package / "py.typed").exists()
x, y = (tercet.load_tensor(case / f"test_data_set_0/{n}_0.pb").numpy() for n in ("input", "output"))
for device in sys.argv[2:]:
    session = tercet.InferenceSession(case / "model.onnx", device, strict=True)
    (got,) = session.run(None, {session.get_inputs()[0].name: x})
    np.testing.assert_allclose(got, y, atol=1e-5)
    print(f"Tercet {tercet.__version__} from Python on {device}: right")
