// The multiply-add loops of matmul and convolution, on blocks that are already in the cache.
#pragma once

#include <span>

#include "neon/gemm/matrix.hpp"
#include "tercet/data_type.hpp"

namespace tercet::neon::gemm {

/// result = start + left * right, where left is [rows, depth] with dense rows. `start` may be
/// `result`; otherwise its rows are dense or its column step is zero.
struct Multiplication {
  Source left;
  Source right;
  Source start;
  Target result;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t depth = 0;
  bool left_is_cold = true;  ///< Whether it is worth prefetching.
};

struct Multiplier {
  using Function = void (*)(const Multiplication&);

  /// For a `right` with dense rows, and whole vectors of columns. Each sum is one chain of fused
  /// multiply-adds in order of depth, so no blocking changes it.
  Function by_panels = nullptr;
  /// For a `right` with dense columns. Each sum is 64 bytes of interleaved chains on every target.
  Function by_dots = nullptr;

  std::int64_t lanes = 0;          ///< Of a vector.
  std::int64_t strip_rows = 0;     ///< by_panels holds this many rows of sums in registers,
  std::int64_t panel_columns = 0;  ///< and this many columns.
};

/// The type in which products of `type` are summed: float32, float64, uint32 or uint64. The low
/// bits of a wrapping sum depend neither on the sign nor on the width.
DataType sum_type(DataType type);

/// The loops for this machine, on elements of sum_type(type).
Multiplier multiplier(DataType type);

/// sums[i] = start + the sum over t of weights[t] * values[offsets[t] + i], one chain in order of
/// t, for each i below `count`, which is a multiple of kFilterUnit.
struct Filtering {
  const float* values = nullptr;
  std::span<const std::int32_t> offsets;
  const float* weights = nullptr;
  float start = 0;
  float* sums = nullptr;
  std::int64_t count = 0;
};

inline constexpr std::int64_t kFilterUnit = 16;

using FilterFunction = void (*)(const Filtering&);
FilterFunction filter_function();

}  // namespace tercet::neon::gemm
