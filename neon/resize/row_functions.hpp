// The vector loops of a resize. A row is [columns, lanes], and dense.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "core/kernels/resampling.hpp"

namespace tercet::neon::resizing {

inline constexpr std::int64_t kShuffleBytes = 16;

/// Picks a vector's bytes from the kShuffleBytes that start at `offset`.
struct Shuffle {
  static constexpr std::uint8_t kZero = 0x80;

  std::array<std::uint8_t, kShuffleBytes> bytes{};
  std::array<std::byte, kShuffleBytes> weights{};  ///< Of the elements, where they are blended.
  std::int64_t offset = 0;
};

/// Makes each vector of a row of `bytes` from `per_vector` shuffles. The last vector overlaps the
/// one before it.
using ShuffleFunction = void (*)(const std::byte* from, const Shuffle* shuffles,
                                 std::int64_t per_vector, std::byte* to, std::int64_t bytes);
/// Copies the cell of `cell_bytes` at each offset.
using CopyCellsFunction = void (*)(const std::byte* from, std::span<const std::int64_t> offsets,
                                   std::byte* to, std::int64_t cell_bytes);

struct MoveFunctions {
  ShuffleFunction pick;
  CopyCellsFunction copy_cells;
};

MoveFunctions move_functions();

struct BlendFunctions {
  /// sums = weight * row, or that plus the sums so far.
  void (*add_row)(const std::byte* row, double weight, bool is_first, std::byte* sums,
                  std::int64_t length);
  ShuffleFunction blend_shuffled;
  /// Leaves alone the columns that have no tap.
  void (*blend_cells)(const std::byte* from, const AxisTaps& columns, std::int64_t lanes,
                      std::byte* to);
  /// For float32: rounds to whole numbers in place, ties to even.
  void (*round)(std::byte* values, std::int64_t length);
};

/// For float32 and float64.
BlendFunctions blend_functions(DataType type);

}  // namespace tercet::neon::resizing
