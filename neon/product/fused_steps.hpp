// Sharing out a product's fused map: its first steps go to the micro-kernel, and the rest to a map.
#pragma once

#include <optional>
#include <vector>

#include "neon/product/kernels/table.hpp"

namespace tercet::neon::product {

/// What a driver and its kernel can do with their sums.
struct Abilities {
  DataType sums;
  Finishing finishing = Finishing::Nothing;
  /// The largest int32 bias that the sums can start from. Negative if they can start from none.
  std::int64_t most_integer_bias = -1;
};

/// An operand of a step, for an output that is [images, rows, columns] with adjacent columns.
struct StepOperand {
  std::optional<std::size_t> input{};  ///< Of the bindings.
  std::vector<std::byte> numbers{};    ///< Or else one for each column.
  std::int64_t offset = 0;             ///< In bytes, like the steps.
  std::int64_t image_step = 0;
  std::int64_t row_step = 0;
};

/// See Epilogue.
struct FusedSteps {
  Epilogue::Result result = Epilogue::Result::Sums;
  DataType type;  ///< That the kernel stores.
  std::optional<StepOperand> integer_bias{};
  std::optional<StepOperand> scale{};
  std::optional<StepOperand> shift{};
  std::optional<StepOperand> addend{};
  std::optional<std::uint64_t> low{};  ///< The bits of a number, like `high`.
  std::optional<std::uint64_t> high{};
  ByteRounding rounding{};
  /// From what the kernel stores, which is its Input 0, to the output.
  FusedMap rest{};
};

/// Gives its Input 0 as it is.
FusedMap identity_map(DataType type, std::int64_t size);

/// `shape` is the output's, as [images, rows, columns].
FusedSteps share_out_steps(const KernelSpec& spec, const Dims& shape, const Abilities& abilities);

}  // namespace tercet::neon::product
