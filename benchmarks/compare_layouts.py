"""Checks that Tercet's layouts have the same component arrays as SciPy's and PyTorch's."""

# PyTorch is not among the packages that the tests install.
# mypy: disable-error-code="import-not-found, import-untyped"

import itertools
from collections.abc import Sequence

import numpy as np
import scipy.sparse
import torch
from tensor_bridge import Array, Layout, Tensor, call

SEEDS = 200
TORCH_LAYOUTS = {
    Layout.COO: torch.sparse_coo,
    Layout.CSR: torch.sparse_csr,
    Layout.CSC: torch.sparse_csc,
    Layout.BSR: torch.sparse_bsr,
    Layout.BSC: torch.sparse_bsc,
}


def expect_arrays(ours: Tensor, theirs: Sequence[Array]) -> None:
    for name, array in zip(["offsets", "indices", "values"][-len(theirs) :], theirs, strict=True):
        got = call(name, ours).numpy()
        assert got.shape == array.shape, (name, got.shape, array.shape)
        np.testing.assert_array_equal(got, array, name)


def from_arrays(layout: Layout, arrays: Sequence[Array], shape: Sequence[int]) -> Tensor:
    if layout == Layout.COO:
        return call("sparse_coo", *arrays, *shape)
    return call("sparse_compressed", *arrays, layout, *shape)


def block_for(layout: Layout, block: Sequence[int]) -> tuple[int, ...]:
    return tuple(block) if layout in (Layout.BSR, Layout.BSC) else ()


def compare_with_scipy(random: np.random.Generator) -> None:
    """From unsorted coordinates with duplicates, and on from each result."""
    block = random.integers(1, 4, 2).tolist()
    shape = (block * random.integers(1, 9, 2)).tolist()
    count = random.integers(0, 60)
    indices = np.stack([random.integers(0, extent, count) for extent in shape])
    values = random.integers(1, 9, count).astype("f4")
    theirs = scipy.sparse.coo_array((values, indices), shape)
    ours = call("sparse_coo", indices, values, *shape)
    for layout in [Layout.CSR, Layout.CSC, Layout.BSR, Layout.CSR, Layout.CSC]:
        size = block_for(layout, block)
        theirs = theirs.tobsr(size) if size else theirs.asformat(layout.name.lower())
        theirs.sort_indices()
        ours = call("to_layout", ours, layout, 0, *size)
        arrays = [theirs.indptr, theirs.indices, theirs.data]
        expect_arrays(ours, arrays)
        dense = call("to_layout", from_arrays(layout, arrays, shape), Layout.STRIDED, 0)
        np.testing.assert_array_equal(dense.numpy(), theirs.toarray())
    canonical = theirs.tocsr().tocoo()
    expect_arrays(
        call("to_layout", ours, Layout.COO, 0), [np.stack(canonical.coords), canonical.data]
    )


def arrays_of(x: torch.Tensor) -> list[Array]:
    if x.layout == torch.sparse_coo:
        parts = [x.indices()]
    elif x.layout in (torch.sparse_csr, torch.sparse_bsr):
        parts = [x.crow_indices(), x.col_indices()]
    else:
        parts = [x.ccol_indices(), x.row_indices()]
    return [part.numpy() for part in [*parts, x.values()]]


def compare_with_torch_sparse(random: np.random.Generator) -> None:
    """With batch axes and dense axes."""
    block = random.integers(1, 4, 2).tolist()
    matrix = (block * random.integers(1, 5, 2)).tolist()
    batch, trailing = (random.integers(1, 4, random.integers(0, 3)).tolist() for _ in range(2))
    is_stored = random.random(matrix + [1] * len(trailing)) < 0.4
    dense = (random.integers(1, 9, batch + matrix + trailing) * is_stored).astype("f4")
    for layout, name in TORCH_LAYOUTS.items():
        size = block_for(layout, block)
        options = {"blocksize": size or None, "dense_dim": len(trailing)}
        arrays = arrays_of(torch.from_numpy(dense).to_sparse(layout=name, **options))
        expect_arrays(call("to_layout", dense, layout, len(trailing), *size), arrays)
        back = call("to_layout", from_arrays(layout, arrays, dense.shape), Layout.STRIDED, 0)
        np.testing.assert_array_equal(back.numpy(), dense)


def compare_with_torch_jagged(random: np.random.Generator) -> None:
    lengths = [*random.integers(0, 9, random.integers(1, 6)).tolist(), 3]
    rows = [torch.from_numpy(random.random((length, 2, 3), "f4")) for length in lengths]
    theirs = torch.nested.nested_tensor(rows, layout=torch.jagged)
    values, offsets = theirs.values().numpy(), theirs.offsets().numpy()
    padded = theirs.to_padded_tensor(-1.0).numpy()
    ours = call("jagged", values, offsets)
    np.testing.assert_array_equal(call("to_padded", ours, -1).numpy(), padded)
    unpadded = call("from_padded", padded, offsets)
    np.testing.assert_array_equal(call("values", unpadded).numpy(), values)
    np.testing.assert_array_equal(call("offsets", unpadded).numpy(), offsets)
    np.testing.assert_allclose(call("sum", ours, 1).numpy(), theirs.sum(1).numpy(), rtol=1e-5)
    shares = call("values", call("softmax", ours, 1)).numpy()
    np.testing.assert_allclose(shares, theirs.softmax(1).values().numpy(), rtol=1e-5)


def main() -> None:
    checks = [compare_with_scipy, compare_with_torch_sparse, compare_with_torch_jagged]
    for check, seed in itertools.product(checks, range(SEEDS)):
        check(np.random.default_rng(seed))
    print(f"SciPy {scipy.__version__} and PyTorch {torch.__version__} agree on {SEEDS} seeds.")


if __name__ == "__main__":
    main()
