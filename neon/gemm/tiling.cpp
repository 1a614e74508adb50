#include "neon/gemm/tiling.hpp"

namespace tercet::neon::gemm {
namespace {

constexpr std::int64_t kFewLines = 4;
constexpr std::int64_t kMinDotDepth = 16;
constexpr std::int64_t kMaxStreamedRows = 12;

// A tile's extent along one axis is a multiple of `unit`, and starts from about `most`. To make
// work for more threads it is halved while it is above `least`.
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

// Dots round differently from the others, so that choice does not look at the vector target.
Method choose_method(const Product& product, DataType type, const Multiplier& multiplier) {
  const bool few_rows_by_columns = product.rows <= kFewLines && product.right->has_dense_columns();
  if ((product.columns <= kFewLines || few_rows_by_columns) && product.depth >= kMinDotDepth) {
    return Method::Dots;
  }
  const bool can_stream = product.right->has_dense_rows() && product.columns >= multiplier.lanes &&
                          size_of(type) == size_of(sum_type(type));
  return can_stream && product.rows <= kMaxStreamedRows ? Method::Streamed : Method::Packed;
}

Blocking blocking_for(Method method, const Multiplier& multiplier) {
  const std::int64_t strip = multiplier.strip_rows;
  const std::int64_t panel = multiplier.panel_columns;
  // Dots are folded after each block, so their depth is the same on every target.
  if (method == Method::Dots) return {{4, 8, 32}, {4, 8, 32}, 1024};
  // Few long rows at a time, which the hardware prefetcher can follow.
  if (method == Method::Streamed)
    return {{1, kMaxStreamedRows, kMaxStreamedRows}, {panel, 128, 512}, 32};
  // A panel of the right fits the first-level cache, and all three blocks fit the second: 1 MB
  // beside AVX-512, and 512 KB on a Cortex-A76.
  if (multiplier.lanes > 8) return {{strip, 48, 384}, {panel, 64, 256}, 160};
  return {{strip, 48, 180}, {panel, 32, 128}, 256};
}

}  // namespace

Tiling::Tiling(const Product& product, DataType type, const Multiplier& multiplier)
    : method(choose_method(product, type, multiplier)),
      batches_(product.batches),
      rows_(product.rows),
      columns_(product.columns),
      depth_(product.depth),
      body_columns_(method == Method::Streamed ? columns_ - columns_ % multiplier.lanes
                                               : columns_) {
  const Blocking blocking = blocking_for(method, multiplier);
  tile_rows = std::min(rows_, even_part(rows_, blocking.rows.most, blocking.rows.unit));
  tile_columns = std::min(body_columns_,
                          even_part(body_columns_, blocking.columns.most, blocking.columns.unit));
  block_depth = std::min(depth_, even_part(depth_, blocking.depth, kMinDotDepth));

  const auto halve = [this](std::int64_t& extent, const Extents& extents, std::int64_t tiles) {
    while (tile_count() < tiles && extent > extents.least && tile_work() > kThreadWork) {
      extent = round_up(divide_up(extent, 2), extents.unit);
    }
  };
  // Narrower tiles cost little. Shorter ones pack the right more often, so they come second.
  halve(tile_columns, blocking.columns, 16);
  halve(tile_rows, blocking.rows, 8);
}

Block Tiling::tile(std::int64_t index) const {
  const std::int64_t across = column_tiles();
  const std::int64_t down = row_tiles();
  const std::int64_t band = index / across;
  const std::int64_t column = index % across;
  const Range columns = column * tile_columns < body_columns_
                            ? part(column, tile_columns, body_columns_)
                            : Range{body_columns_, columns_ - body_columns_};
  return {band / down, part(band % down, tile_rows, rows_), columns};
}

// Loading an operand's element from memory takes about as long as several multiply-adds.
std::int64_t Tiling::tile_work() const {
  return (tile_rows * tile_columns + 4 * (tile_rows + tile_columns)) * depth_;
}

}  // namespace tercet::neon::gemm
