"""The cases that ship with ONNX, and those of its node cases that Tercet does not pass."""

from pathlib import Path

import onnx
from onnx import TensorProto, numpy_helper

DATA = Path(onnx.__file__).parent / "backend/test/data"
UNSUPPORTED = Path(__file__).with_name("onnx_unsupported.txt").read_text().split()
# They expect corners at a fraction of a pixel, where PyTorch and ONNX Runtime have none.
DEPARTURES = [f"test_resize_downsample_scales_{mode}_align_corners" for mode in ("cubic", "linear")]
# These expect NumPy's own random draws, and its rounding error of 2e-7 where the result is 0.
DEPARTURES += [f"test_bernoulli{a}{b}" for a in ("", "_double", "_seed") for b in ("", "_expanded")]
DEPARTURES += ["test_dft_inverse", "test_dft_inverse_opset19"]
# Its indices count the elements of another shape than PyTorch and ONNX Runtime do.
DEPARTURES += ["test_maxunpool_export_with_output_shape"]


def read_value(path, kind):
    proto, convert = {
        "tensor_type": (TensorProto, numpy_helper.to_array),
        "sequence_type": (onnx.SequenceProto, numpy_helper.to_list),
        "optional_type": (onnx.OptionalProto, numpy_helper.to_optional),
    }[kind.WhichOneof("value")]
    return convert(proto.FromString(path.read_bytes()))


def read_case(folder):
    """Its model, and its inputs and expected outputs by name."""
    model = onnx.load(folder / "model.onnx")
    feeds, outputs = (
        {
            each.name: read_value(folder / f"test_data_set_0/{stem}_{i}.pb", each.type)
            for i, each in enumerate(values)
        }
        for stem, values in (("input", model.graph.input), ("output", model.graph.output))
    )
    return model, feeds, outputs
