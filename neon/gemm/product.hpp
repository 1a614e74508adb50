// A batch of matrix products, to which matmul and convolution both come down.
#pragma once

#include <string_view>

#include "neon/gemm/operand.hpp"

namespace tercet::neon::gemm {

/// output [batches, rows, columns] = bias [rows, 1] + left [rows, depth] * right [depth, columns].
struct Product {
  std::int64_t batches = 1;
  std::int64_t rows = 1;
  std::int64_t columns = 1;
  std::int64_t depth = 1;
  OperandPtr left{};
  OperandPtr right{};
  OperandPtr bias{};  ///< Optional.
  /// Each sum must be one chain of multiply-adds in order of depth, even where another is faster.
  bool sums_in_order = false;
  /// `right` reads input 1, which is constant, and is worth packing once.
  bool packs_right_once = false;
};

/// One kernel, named for `family`, whose work items are tiles of the spec's output.
Routine prepare_product(std::string_view family, Product product, const KernelSpec& spec);

}  // namespace tercet::neon::gemm
