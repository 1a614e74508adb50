// The vector loops of a resize. A row is [columns, lanes], and dense.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "core/resampling.hpp"

namespace tercet::neon::resizing {

inline constexpr std::int64_t kShuffleBytes = 16;

/// Picks a vector's bytes from the kShuffleBytes that start at `offset`.
struct Shuffle {
  static constexpr std::uint8_t kZero = 0x80;

  std::array<std::uint8_t, kShuffleBytes> bytes{};
  std::int64_t offset = 0;
};

/// One tap of each element of a vector.
struct WeighedShuffle {
  Shuffle shuffle;
  std::array<std::byte, kShuffleBytes> weights{};
};

/// Runs one shuffle per vector of a row of `bytes`. The last vector overlaps the one before it.
using PickFunction = void (*)(const std::byte* from, const Shuffle* shuffles, std::byte* to,
                              std::int64_t bytes);
/// Copies the cell of `cell_bytes` at each offset.
using CopyCellsFunction = void (*)(const std::byte* from, std::span<const std::int64_t> offsets,
                                   std::byte* to, std::int64_t cell_bytes);

struct MoveFunctions {
  PickFunction pick;
  CopyCellsFunction copy_cells;
};

MoveFunctions move_functions();

struct BlendFunctions {
  /// sums = weight * row, or that plus the sums so far.
  void (*add_row)(const std::byte* row, double weight, bool is_first, std::byte* sums,
                  std::int64_t length);
  /// As PickFunction, but each vector is the sum of `taps` weighed shuffles.
  void (*blend_shuffled)(const std::byte* from, const WeighedShuffle* shuffles, std::int64_t taps,
                         std::byte* to, std::int64_t bytes);
  /// Leaves alone the columns that have no tap.
  void (*blend_cells)(const std::byte* from, const AxisTaps& columns, std::int64_t lanes,
                      std::byte* to);
  /// For float32: rounds to whole numbers in place, ties to even.
  void (*round)(std::byte* values, std::int64_t length);
};

/// For float32 and float64.
BlendFunctions blend_functions(DataType type);

}  // namespace tercet::neon::resizing
