// How a tensor's elements are stored. docs/layouts.md has each layout's arrays.
#pragma once

#include <cstdint>
#include <string_view>

#include "tercet/data_type.hpp"
#include "tercet/dims.hpp"

#pragma GCC visibility push(default)
namespace tercet {

/// Names and numbers are PyTorch's.
enum class Layout {
  Strided = 0,
  Sparse = 1,  ///< Coordinates (COO).
  SparseCsr = 2,
  Mkldnn = 3,  ///< Blocks of channels, as the convolution kernels use.
  SparseCsc = 4,
  SparseBsr = 5,
  SparseBsc = 6,
  Jagged = 7,
  NumOptions = 8,  ///< The count, which grows if a layout is added.
};

/// "SparseCsr".
std::string_view to_string(Layout layout);
/// Takes to_string()'s names, or PyTorch's Python ones: "sparse_csr", "torch.sparse_coo".
Layout parse_layout(std::string_view name);

/// The extent that a jagged tensor's shape gives for axis 1.
inline constexpr std::int64_t kRagged = -1;

/// What a layout leaves open.
struct LayoutOptions {
  /// The rows and columns of a block of SparseBsr or SparseBsc, or Mkldnn's one width: 4, 8 or 16.
  Dims block{};
  DataType index_type = DataType::Undefined;  ///< Int32 or Int64.
  int dense_rank = 0;  ///< Of a sparse tensor: how many last axes each stored value spans.

  friend bool operator==(const LayoutOptions&, const LayoutOptions&) = default;
};

}  // namespace tercet
#pragma GCC visibility pop
