// The vector code for the running totals of a tile.
#pragma once

#include <cstddef>
#include <cstdint>

#include "neon/rows/row_operand.hpp"

namespace tercet::neon {

struct ScanTile {
  std::int64_t rows = 0;
  std::int64_t terms = 0;
  bool exclusive = false;
  RowMatrix x{};
  RowMatrix y{};
  std::byte* carries = nullptr;  ///< A value for each row. Null if the tile has whole rows.
};

struct Scanner {
  /// Writes the sum of each row to `carries`.
  void (*total)(const ScanTile&);
  /// Writes the running totals, which start from `carries`, to `y`.
  void (*scan)(const ScanTile&);
  /// Replaces each of `count` carries, `stride` apart, with the sum of those before it.
  void (*accumulate)(std::byte* carries, std::int64_t count, std::int64_t stride);
};

/// For float32, float64, uint32 or uint64.
Scanner find_scanner(DataType lanes, bool by_columns);

}  // namespace tercet::neon
