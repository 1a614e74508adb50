"""PyTorch's tensors in the Python module. scripts/check_layouts.sh runs these, as PyTorch is large."""

import numpy as np
import pytest
import tercet
import torch
from tercet import Layout

DENSE = torch.arange(24.0).reshape(4, 6) * (torch.arange(6) % 3 != 0)
TYPES = [torch.float32, torch.bfloat16, torch.float16, torch.int64, torch.bool, torch.complex64]


@pytest.mark.parametrize("dtype", TYPES)
def test_tensors_pass_in_and_out_without_a_copy(dtype):
    whole = DENSE.to(dtype)
    for x in (whole, whole.T, whole[1:, ::2], whole[:1].expand(3, 6), whole[1, 1]):
        for back in (torch.from_dlpack(tercet.Tensor(x)), tercet.to_torch(tercet.from_torch(x))):
            assert (back.data_ptr(), back.stride(), back.dtype) == (x.data_ptr(), x.stride(), dtype)
            assert torch.equal(back, x)


def test_flags_and_reversed_views_keep_their_values():
    z = torch.tensor([1 + 2j, 3 - 4j])
    assert tercet.Tensor(z.conj()).numpy().tolist() == [1 - 2j, 3 + 4j]
    assert tercet.Tensor(z.conj().imag).numpy().tolist() == [-2, 4]
    assert tercet.neg(torch.ones(1, requires_grad=True)).numpy().tolist() == [-1]
    assert torch.from_dlpack(tercet.Tensor(np.arange(3)[::-1])).tolist() == [2, 1, 0]
    assert torch.equal(tercet.to_torch(tercet.Tensor(DENSE).to("vulkan")), DENSE)


@pytest.mark.parametrize(
    ("layout", "theirs"),
    [
        (Layout.Sparse, DENSE.to_sparse()),
        (Layout.Sparse, DENSE.to_sparse(1)),
        (Layout.SparseCsr, DENSE.to_sparse_csr()),
        (Layout.SparseCsr, torch.stack([DENSE, -DENSE]).to_sparse_csr()),
        (Layout.SparseCsc, DENSE.to_sparse_csc()),
        (Layout.SparseBsr, DENSE.to_sparse_bsr((2, 3))),
        (Layout.SparseBsc, DENSE.to_sparse_bsc((2, 3))),
        (Layout.Mkldnn, DENSE.reshape(1, 4, 2, 3).to_mkldnn()),
    ],
)
def test_each_layout_converts_both_ways(layout, theirs):
    ours = tercet.from_torch(theirs)
    assert ours.layout == layout
    assert np.array_equal(ours.numpy(), theirs.to_dense().numpy())
    back = tercet.to_torch(ours * 2)
    assert back.layout == theirs.layout
    assert torch.equal(back.to_dense(), 2 * theirs.to_dense())


def test_jagged_tensors_convert_both_ways():
    whole = torch.nested.nested_tensor([DENSE[:1], DENSE[1:]], layout=torch.jagged)
    starts, lengths = torch.tensor([0, 1]), torch.tensor([1, 3])
    gapped = torch.nested.narrow(torch.stack([DENSE, DENSE]), 1, starts, lengths, torch.jagged)
    for theirs in (whole, gapped):
        ours = tercet.from_torch(theirs)
        assert ours.offsets().numpy().tolist() == [0, 1, 4]
        rows = tercet.to_torch(-ours).unbind()
        assert [row.tolist() for row in rows] == [(-DENSE[:1]).tolist(), (-DENSE[1:]).tolist()]
