// How a product is computed: which loop, in what tiles, and how much depth at a time.
#pragma once

#include "neon/gemm/multiply.hpp"
#include "neon/gemm/product.hpp"
#include "neon/gemm/tiled_kernel.hpp"

namespace tercet::neon::gemm {

enum class Method : std::uint8_t {
  Packed,     ///< The right is packed block by block, and each block serves many rows.
  Prepacked,  ///< The right is a constant, which the session has packed into panels.
  Streamed,   ///< Too few rows to repay packing: the right's rows are read where they lie.
  Dots,       ///< Too few columns to fill vectors, or few rows and a right that lies by columns.
};

/// Along one axis, a tile's extent is a multiple of `unit` and about `most` at most. A work item's
/// is that, halved while there are too few items and it is above `least`.
struct Extents {
  std::int64_t unit;
  std::int64_t least;
  std::int64_t most;
};

struct Blocking {
  Extents rows;
  Extents columns;
  std::int64_t depth;
};

/// Work items are small enough to keep several threads busy. A thread that gets neighbouring items
/// computes them as one larger tile, which packs less and suits the caches better.
struct Tiling {
  Tiling(const Product& product, DataType type, const Multiplier& multiplier);
  /// For Method::Packed, with loops that have a blocking of their own.
  Tiling(const Product& product, const Blocking& blocking);

  std::int64_t item_count() const { return batches_ * items_down() * items_across(); }
  /// The fewest items that are worth handing to another thread.
  std::int64_t grain() const { return divide_up(kThreadWork, item_work()); }
  /// Removes the items of one tile from the start of `window`.
  Block take_tile(Window& window) const;

  Method method;
  std::int64_t tile_rows = 0;  ///< At most, like the next two.
  std::int64_t tile_columns = 0;
  std::int64_t block_depth = 0;

 private:
  void cut(const Blocking& blocking);
  std::int64_t items_down() const { return divide_up(rows_, item_rows_); }
  std::int64_t body_items() const { return divide_up(body_columns_, item_columns_); }
  std::int64_t items_across() const { return body_items() + (body_columns_ < columns_ ? 1 : 0); }
  std::int64_t item_work() const;

  std::int64_t batches_;
  std::int64_t rows_;
  std::int64_t columns_;
  std::int64_t depth_;
  // When streaming, the columns after the last whole vector are an item of their own, which is
  // packed so that no load passes the end of a row.
  std::int64_t body_columns_;
  std::int64_t item_rows_ = 0;
  std::int64_t item_columns_ = 0;
};

}  // namespace tercet::neon::gemm
