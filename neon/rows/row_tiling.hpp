// How the families that work on whole rows cut up their work. Rows, and the terms of a row, are
// numbered in row-major order. A long row is cut into chunks that follow from its length and
// layout alone, so no result depends on windows or threads.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "core/backend.hpp"

namespace tercet::neon {

/// The most lanes of 32 bits in any target's vector.
inline constexpr std::int64_t kMostLanes = 16;

struct RowTile {
  Window rows;
  Window terms;
  std::int64_t chunk = 0;
};

/// The distance between the terms of a tile that is staged by columns. It holds whole vectors, and
/// an odd number of cache lines, which spreads a column over all cache sets.
constexpr std::int64_t column_pitch(std::int64_t rows) {
  return (rows + kMostLanes - 1) / kMostLanes * kMostLanes | kMostLanes;
}

struct RowTiling {
  /// For `x`, whose last `term_rank` axes make a row. Vectors span whichever suits its layout.
  static RowTiling of(const View& x, int term_rank);
  /// Vectors span terms, however short the rows are.
  static RowTiling by_rows(std::int64_t rows, std::int64_t length);

  Window terms_of(std::int64_t chunk) const { return Window{0, length}.split(chunk, chunks); }
  /// The room for a value per row, in which the vectors of a tile of several chunks fit whole.
  std::int64_t padded_rows() const { return by_columns ? column_pitch(rows) : rows; }
  /// Of a buffer that stages any tile. A multiple of the alignment of scratch memory.
  std::int64_t buffer_bytes(DataType lanes) const;

  std::int64_t rows = 1;
  std::int64_t length = 1;
  /// Vectors span rows, and tiles begin at multiples of kMostLanes if there are several chunks.
  /// Otherwise they span terms, and of() gives no chunk fewer than kMostLanes.
  bool by_columns = false;
  std::int64_t tile_rows = 1;
  std::int64_t chunks = 1;
};

using TileWork = std::function<void(const Bindings&, const RowTile&, std::byte* scratch)>;

/// A kernel that does `work` on every tile, in any order.
std::unique_ptr<DeviceKernel> make_tile_kernel(std::string name, const RowTiling& tiling,
                                               std::size_t scratch_bytes, TileWork work);

/// A kernel whose items are rows, each of which costs as much as `terms` terms. The tiles that
/// `work` is given have all the terms.
std::unique_ptr<DeviceKernel> make_row_kernel(std::string name, const RowTiling& tiling,
                                              std::int64_t terms, std::size_t scratch_bytes,
                                              TileWork work);

}  // namespace tercet::neon
