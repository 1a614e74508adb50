// A batch of products of 8-bit matrices, to which the integer matmul and convolution come down.
#pragma once

#include <optional>
#include <string_view>

#include "neon/gemm/product.hpp"

namespace tercet::neon::integer {

/// What a factor has besides its values.
struct Side {
  int input = 0;
  gemm::OperandPtr zero_points;  ///< [batches, 1, its rows or columns]
  /// If it is to be packed once: the number of batches after which they repeat.
  std::optional<std::int64_t> constant_batches{};
  bool has_channel_words = false;  ///< See FactorSpec.
};

/// One kernel, named for `family` and its instruction, whose work items are tiles of the output.
Routine prepare_product(std::string_view family, gemm::Product product, Side left, Side right,
                        const KernelSpec& spec);

}  // namespace tercet::neon::integer
