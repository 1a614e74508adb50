"""SciPy's sparse arrays and matrices."""

from typing import Any

import numpy as np

from tercet._core import Layout, Tensor, sparse_compressed, sparse_coo
from tercet.errors import InvalidArgumentError, InvalidTypeError

_COMPRESSED = {"csr": Layout.SparseCsr, "csc": Layout.SparseCsc, "bsr": Layout.SparseBsr}


def from_scipy(matrix: Any) -> Tensor:
    """A COO, CSR, CSC or BSR tensor. Any other format becomes CSR.

    It shares the values. The indices are copied, since SciPy may reorder its own in place.
    """
    import scipy.sparse

    if not scipy.sparse.issparse(matrix):
        raise InvalidTypeError(f"from_scipy takes a sparse array, not {type(matrix).__name__}")
    if matrix.format == "coo" or matrix.ndim != 2:
        coo = matrix.tocoo()
        return sparse_coo(np.stack(coo.coords), coo.data, coo.shape)
    if matrix.format not in _COMPRESSED:
        matrix = matrix.tocsr()
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    stored = matrix.indptr[-1]
    offsets, indices = matrix.indptr.copy(), matrix.indices[:stored].copy()
    layout = _COMPRESSED[matrix.format]
    return sparse_compressed(layout, offsets, indices, matrix.data[:stored], matrix.shape)


def to_scipy(tensor: Tensor) -> Any:
    """A coo_array, csr_array, csc_array or bsr_array. SciPy has no BSC, which becomes BSR.

    It shares a CPU tensor's values, and has indices of its own.
    """
    import scipy.sparse

    layout = tensor.layout
    if layout not in (Layout.Sparse, Layout.SparseBsc, *_COMPRESSED.values()):
        raise InvalidArgumentError(f"to_scipy takes a sparse tensor, not a {layout.name} one")
    has_blocks = layout in (Layout.SparseBsr, Layout.SparseBsc)
    if tensor.values().ndim != (3 if has_blocks else 1):
        raise InvalidArgumentError("SciPy has no batches, and no dense axes")
    if layout == Layout.SparseBsc:
        return to_scipy(tensor.to_layout(Layout.SparseBsr))
    values, indices = tensor.values().numpy(), tensor.indices().numpy().copy()
    if layout == Layout.Sparse:
        return scipy.sparse.coo_array((values, tuple(indices)), shape=tensor.shape)
    name = next(name for name, each in _COMPRESSED.items() if each == layout)
    arrays = (values, indices, tensor.offsets().numpy().copy())
    return getattr(scipy.sparse, f"{name}_array")(arrays, shape=tensor.shape)
