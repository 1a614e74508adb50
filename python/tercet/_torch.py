"""PyTorch's tensors, in each layout."""

from typing import Any

import ml_dtypes

from tercet._core import Layout, Tensor, jagged, sparse_compressed, sparse_coo
from tercet.errors import InvalidArgumentError, InvalidTypeError

_COMPRESSED = {
    "sparse_csr": Layout.SparseCsr,
    "sparse_csc": Layout.SparseCsc,
    "sparse_bsr": Layout.SparseBsr,
    "sparse_bsc": Layout.SparseBsc,
}


def from_torch(tensor: Any) -> Tensor:
    """Shares a CPU tensor's memory, in its own layout. Gradients are not followed.

    A Mkldnn tensor, and a jagged one with gaps between its rows, are copied.
    """
    import torch

    if not isinstance(tensor, torch.Tensor):
        raise InvalidTypeError(f"from_torch takes a torch.Tensor, not {type(tensor).__name__}")
    if tensor.device.type != "cpu":
        raise InvalidArgumentError(f"the tensor is on {tensor.device}; move it with .cpu()")
    if tensor.is_nested and tensor.layout != torch.jagged:
        raise InvalidArgumentError("make the nested tensor with layout=torch.jagged")
    tensor = tensor.detach()
    name, shape = str(tensor.layout).removeprefix("torch."), tensor.shape
    if name == "jagged":
        if not isinstance(shape[1], torch.SymInt):
            raise InvalidArgumentError("a jagged tensor's ragged axis must be axis 1")
        if tensor.lengths() is not None:
            tensor = torch.nested.nested_tensor(tensor.unbind(), layout=torch.jagged)
        return jagged(tensor.values(), tensor.offsets())
    if name == "sparse_coo":
        return sparse_coo(tensor._indices(), tensor._values(), shape)
    if name in ("sparse_csr", "sparse_bsr"):
        arrays = tensor.crow_indices(), tensor.col_indices(), tensor.values()
        return sparse_compressed(_COMPRESSED[name], *arrays, shape)
    if name in _COMPRESSED:
        arrays = tensor.ccol_indices(), tensor.row_indices(), tensor.values()
        return sparse_compressed(_COMPRESSED[name], *arrays, shape)
    if name == "_mkldnn":
        return from_torch(tensor.to_dense()).to_layout(Layout.Mkldnn)
    # These two flags change the values without changing the memory.
    tensor = tensor.resolve_conj().resolve_neg()
    if tensor.dtype == torch.bfloat16:
        return Tensor(tensor.view(torch.uint16).numpy().view(ml_dtypes.bfloat16))
    try:
        return Tensor(tensor.numpy())
    except TypeError as error:
        raise InvalidTypeError(f"Tercet has no type for {tensor.dtype}") from error


def to_torch(tensor: Tensor) -> Any:
    """A PyTorch CPU tensor of the same layout, which shares a CPU tensor's memory.

    A reversed view, and a Mkldnn tensor, are copied.
    """
    import torch

    if tensor.layout == Layout.Strided:
        return torch.from_dlpack(tensor)
    if tensor.layout == Layout.Mkldnn:
        return to_torch(tensor.to_layout(Layout.Strided)).to_mkldnn()
    values = to_torch(tensor.values())
    if tensor.layout == Layout.Jagged:
        return torch.nested.nested_tensor_from_jagged(values, to_torch(tensor.offsets()))
    indices = to_torch(tensor.indices())
    if tensor.layout == Layout.Sparse:
        return torch.sparse_coo_tensor(indices, values, tensor.shape, check_invariants=False)
    name = next(name for name, layout in _COMPRESSED.items() if layout == tensor.layout)
    arrays = to_torch(tensor.offsets()), indices, values
    layout = getattr(torch, name)
    return torch.sparse_compressed_tensor(
        *arrays, tensor.shape, layout=layout, check_invariants=False
    )
