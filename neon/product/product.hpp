// A batch of matrix products, to which matmul and convolution both come down.
#pragma once

#include <optional>
#include <string>

#include "neon/product/geometry.hpp"
#include "neon/product/output.hpp"
#include "neon/product/packer.hpp"

namespace tercet::neon::product {

/// For each image and group: bias + left [rows, depth] * right [depth, columns]. The groups'
/// columns lie side by side in the output.
struct Product {
  std::int64_t rows() const { return output.planes * output.lines * output.width; }
  std::int64_t columns() const { return output.columns / groups; }

  std::string family;  ///< For the kernel's name.
  OutputShape output{};
  std::int64_t groups = 1;
  std::int64_t depth = 1;

  Factor left{};  ///< With a batch for each image and group. It has no values if it is windows.
  std::optional<Geometry> windows{};
  Factor right{};
  std::int64_t right_batches = 1;  ///< After so many they repeat.
  bool packs_right_once = false;   ///< It is a constant, and worth that.

  Factor column_bias{};      ///< [right batches, 1, columns], if any.
  Factor row_bias{};         ///< Or else [batches, 1, rows].
  Factor row_zero_points{};  ///< Like those, for 8-bit factors.
  Factor column_zero_points{};
};

/// How the products of `spec` are to be summed.
Arithmetic arithmetic_of(const KernelSpec& spec);

/// One kernel, whose work items are tiles of the spec's output.
Routine prepare_product(const Product& product, const KernelSpec& spec);

}  // namespace tercet::neon::product
