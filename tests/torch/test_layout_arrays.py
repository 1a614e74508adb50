"""The layouts have the same component arrays as SciPy's and PyTorch's."""

import numpy as np
import pytest
import scipy.sparse
import tercet
import torch
from tercet import Layout, Tensor

pytestmark = pytest.mark.parametrize("seed", range(200))

LAYOUTS = {
    "coo": Layout.Sparse,
    "csr": Layout.SparseCsr,
    "csc": Layout.SparseCsc,
    "bsr": Layout.SparseBsr,
    "bsc": Layout.SparseBsc,
}


def expect_arrays(ours, theirs):
    for name, array in zip(["offsets", "indices", "values"][-len(theirs) :], theirs, strict=True):
        got = getattr(ours, name)().numpy()
        assert got.shape == array.shape, name
        np.testing.assert_array_equal(got, array, name)


def from_arrays(name, arrays, shape):
    if name == "coo":
        return tercet.sparse_coo(*arrays, shape)
    return tercet.sparse_compressed(LAYOUTS[name], *arrays, shape)


def block_for(name, block):
    return tuple(block) if name in ("bsr", "bsc") else ()


def test_conversions_from_unsorted_coordinates_with_duplicates_match_scipy(seed):
    random = np.random.default_rng(seed)
    block = random.integers(1, 4, 2).tolist()
    shape = (block * random.integers(1, 9, 2)).tolist()
    count = random.integers(0, 60)
    indices = np.stack([random.integers(0, extent, count) for extent in shape])
    values = random.integers(1, 9, count).astype("f4")
    theirs = scipy.sparse.coo_array((values, indices), shape)
    ours = tercet.sparse_coo(indices, values, shape)
    for name in ["csr", "csc", "bsr", "csr", "csc"]:
        size = block_for(name, block)
        theirs = theirs.tobsr(size) if size else theirs.asformat(name)
        theirs.sort_indices()
        ours = ours.to_layout(LAYOUTS[name], block=size)
        arrays = [theirs.indptr, theirs.indices, theirs.data]
        expect_arrays(ours, arrays)
        np.testing.assert_array_equal(from_arrays(name, arrays, shape).numpy(), theirs.toarray())
    canonical = theirs.tocsr().tocoo()
    expect_arrays(ours.to_layout(Layout.Sparse), [np.stack(canonical.coords), canonical.data])


def arrays_of(x):
    if x.layout == torch.sparse_coo:
        parts = [x.indices()]
    elif x.layout in (torch.sparse_csr, torch.sparse_bsr):
        parts = [x.crow_indices(), x.col_indices()]
    else:
        parts = [x.ccol_indices(), x.row_indices()]
    return [part.numpy() for part in [*parts, x.values()]]


def test_batch_axes_and_dense_axes_match_torch(seed):
    random = np.random.default_rng(seed)
    block = random.integers(1, 4, 2).tolist()
    matrix = (block * random.integers(1, 5, 2)).tolist()
    batch, trailing = (random.integers(1, 4, random.integers(0, 3)).tolist() for _ in range(2))
    is_stored = random.random(matrix + [1] * len(trailing)) < 0.4
    dense = (random.integers(1, 9, batch + matrix + trailing) * is_stored).astype("f4")
    for name, layout in LAYOUTS.items():
        size = block_for(name, block)
        theirs = torch.from_numpy(dense).to_sparse(
            layout=getattr(torch, f"sparse_{name}"), blocksize=size or None, dense_dim=len(trailing)
        )
        arrays = arrays_of(theirs)
        expect_arrays(Tensor(dense).to_layout(layout, block=size, dense_rank=len(trailing)), arrays)
        np.testing.assert_array_equal(from_arrays(name, arrays, dense.shape).numpy(), dense)


def test_jagged_tensors_match_torch(seed):
    random = np.random.default_rng(seed)
    lengths = [*random.integers(0, 9, random.integers(1, 6)).tolist(), 3]
    rows = [torch.from_numpy(random.random((length, 2, 3), "f4")) for length in lengths]
    theirs = torch.nested.nested_tensor(rows, layout=torch.jagged)
    values, offsets = theirs.values().numpy(), theirs.offsets().numpy()
    padded = theirs.to_padded_tensor(-1.0).numpy()
    ours = tercet.jagged(values, offsets)
    np.testing.assert_array_equal(tercet.to_padded(ours, -1).numpy(), padded)
    unpadded = tercet.from_padded(padded, offsets)
    np.testing.assert_array_equal(unpadded.values().numpy(), values)
    np.testing.assert_array_equal(unpadded.offsets().numpy(), offsets)
    np.testing.assert_allclose(tercet.sum(ours, 1).numpy(), theirs.sum(1).numpy(), rtol=1e-5)
    shares = tercet.softmax(ours, 1).values().numpy()
    np.testing.assert_allclose(shares, theirs.softmax(1).values().numpy(), rtol=1e-5)
