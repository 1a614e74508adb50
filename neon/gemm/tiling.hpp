// How a product is computed: which loop, in what tiles, and how much depth at a time.
#pragma once

#include "neon/gemm/multiply.hpp"
#include "neon/gemm/product.hpp"
#include "neon/gemm/tiled_kernel.hpp"

namespace tercet::neon::gemm {

enum class Method : std::uint8_t {
  Packed,    ///< The right is packed block by block, and each block serves many rows.
  Streamed,  ///< Too few rows to repay packing: the right's rows are read where they lie.
  Dots,      ///< Too few columns to fill vectors, or few rows and a right that lies by columns.
};

struct Tiling {
  Tiling(const Product& product, DataType type, const Multiplier& multiplier);

  std::int64_t tile_count() const { return batches_ * row_tiles() * column_tiles(); }
  /// The fewest tiles that are worth handing to another thread.
  std::int64_t grain() const { return divide_up(kThreadWork, tile_work()); }
  Block tile(std::int64_t index) const;

  Method method;
  std::int64_t tile_rows = 0;
  std::int64_t tile_columns = 0;
  std::int64_t block_depth = 0;

 private:
  std::int64_t row_tiles() const { return divide_up(rows_, tile_rows); }
  std::int64_t column_tiles() const {
    return divide_up(body_columns_, tile_columns) + (body_columns_ < columns_ ? 1 : 0);
  }
  std::int64_t tile_work() const;

  std::int64_t batches_;
  std::int64_t rows_;
  std::int64_t columns_;
  std::int64_t depth_;
  // When streaming, the columns after the last whole vector are a tile of their own, which is
  // packed so that no load passes the end of a row.
  std::int64_t body_columns_;
};

}  // namespace tercet::neon::gemm
