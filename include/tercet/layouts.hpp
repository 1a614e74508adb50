// Sparse, jagged and channel-blocked tensors. docs/layouts.md says which operators take them.
#pragma once

#include <cstdint>
#include <optional>

#include "tercet/functions.hpp"

#pragma GCC visibility push(default)
namespace tercet {

// These share the arrays that they are given, which must be on one device. Indices and offsets are
// int32 or int64. They are checked here, once, and must not change afterwards; values may.

/// Indices [sparse axes, n] and values [n, dense axes...], in any order. Duplicates add up.
Tensor sparse_coo(const Tensor& indices, const Tensor& values, const Dims& shape);

/// For SparseCsr: offsets [batch..., rows + 1], column indices [batch..., n] that rise within each
/// row, and values [batch..., n, dense axes...]. SparseCsc swaps rows and columns. SparseBsr and
/// SparseBsc count in blocks, and have values [batch..., n, block rows, block columns, dense...].
Tensor sparse_compressed(Layout layout, const Tensor& offsets, const Tensor& indices,
                         const Tensor& values, const Dims& shape);

/// Row i is values[offsets[i] : offsets[i + 1]]. The shape is [rows, kRagged, values' other axes].
Tensor jagged(const Tensor& values, const Tensor& offsets);

/// A Mkldnn tensor [N, channels, ...] over values [N, blocks, ..., width], which have channel c at
/// [c / width, ..., c % width], and zeros past the last.
Tensor channel_blocked(const Tensor& values, std::int64_t channels);

/// The same elements in another layout, on the same device. The result may share x's memory. A
/// block or index type that is left out is x's own, or else int64 and the device's width of
/// channels. Only a Strided x can be given dense axes; any other keeps its own. A jagged tensor is
/// padded with zeros to its longest row. No conversion between sparse layouts goes through a dense
/// tensor.
Tensor to_layout(const Tensor& x, Layout layout, const LayoutOptions& options = {});

/// A tensor with `model`'s indices, and the elements that a strided `x` has there.
Tensor to_layout_of(const Tensor& x, const Tensor& model);

/// A Sparse tensor with sorted indices and no duplicates. Any other tensor is returned as it is.
Tensor coalesce(const Tensor& x);

/// A jagged tensor's rows, padded or cut to `length`, or padded to the longest.
Tensor to_padded(const Tensor& x, const TensorOrScalar& padding = 0,
                 std::optional<std::int64_t> length = {});

/// The start of each row of `padded`, as long as `offsets` say.
Tensor from_padded(const Tensor& padded, const Tensor& offsets);

}  // namespace tercet
#pragma GCC visibility pop
