"""Tensor operators and ONNX models on Arm Mali GPUs, through OpenCL or Vulkan, and on the CPU.

Each operator runs where its inputs live, and also takes NumPy arrays and PyTorch tensors. Types are
never promoted; a plain number takes the type of the tensor beside it.
"""

from tercet import _core
from tercet._core import *
from tercet._scipy import from_scipy as from_scipy
from tercet._scipy import to_scipy as to_scipy
from tercet._torch import from_torch as from_torch
from tercet._torch import to_torch as to_torch
from tercet.errors import *
from tercet.inference import InferenceSession as InferenceSession
from tercet.inference import NodeArg as NodeArg

__version__: str = vars(_core)["_version"]
