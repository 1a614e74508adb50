#include "neon/gemm/tiling.hpp"

namespace tercet::neon::gemm {
namespace {

constexpr std::int64_t kFewLines = 4;
constexpr std::int64_t kMinDotDepth = 16;
constexpr std::int64_t kMaxStreamedRows = 12;

// Dots round differently from the others, so that choice does not look at the vector target.
Method choose_method(const Product& product, DataType type, const Multiplier& multiplier) {
  const bool few_rows_by_columns = product.rows <= kFewLines && product.right->has_dense_columns();
  const bool suits_dots = product.columns <= kFewLines || few_rows_by_columns;
  if (suits_dots && product.depth >= kMinDotDepth && !product.sums_in_order) return Method::Dots;
  if (product.packs_right_once) return Method::Prepacked;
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
    return {{1, kMaxStreamedRows, kMaxStreamedRows}, {panel, 128, 2048}, 16};
  // Each panel is read from end to end, so only the left and the sums need to stay in the cache.
  if (method == Method::Prepacked) return {{strip, 48, 96}, {panel, panel, 256}, 512};
  // All three blocks fit the second-level cache: 1 MB beside AVX-512, 512 KB on a Cortex-A76.
  if (multiplier.lanes > 8) return {{strip, 48, 384}, {panel, 64, 256}, 256};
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
  cut(blocking_for(method, multiplier));
}

Tiling::Tiling(const Product& product, const Blocking& blocking)
    : method(Method::Packed),
      batches_(product.batches),
      rows_(product.rows),
      columns_(product.columns),
      depth_(product.depth),
      body_columns_(columns_) {
  cut(blocking);
}

void Tiling::cut(const Blocking& blocking) {
  tile_rows = std::min(rows_, even_part(rows_, blocking.rows.most, blocking.rows.unit));
  tile_columns = std::min(body_columns_,
                          even_part(body_columns_, blocking.columns.most, blocking.columns.unit));
  block_depth = std::min(depth_, even_part(depth_, blocking.depth, kMinDotDepth));

  const auto halve = [this](std::int64_t& extent, const Extents& extents, std::int64_t tiles) {
    while (item_count() < tiles && extent > extents.least && item_work() > kThreadWork) {
      extent = round_up(divide_up(extent, 2), extents.unit);
    }
  };
  // Narrower items cost little. Shorter ones pack the right more often, so they come second.
  item_rows_ = tile_rows;
  item_columns_ = tile_columns;
  halve(item_columns_, blocking.columns, 16);
  halve(item_rows_, blocking.rows, 8);
  tile_rows = round_up(tile_rows, item_rows_);
  tile_columns = round_up(tile_columns, item_columns_);
}

Block Tiling::take_tile(Window& window) const {
  const std::int64_t across = items_across();
  const std::int64_t batch = window.begin / across / items_down();
  const std::int64_t band = window.begin / across % items_down();
  const std::int64_t item = window.begin % across;
  if (item == body_items()) {
    ++window.begin;
    return {batch, parts(band, 1, item_rows_, rows_), {body_columns_, columns_ - body_columns_}};
  }
  const std::int64_t items =
      std::min({window.size(), body_items() - item, tile_columns / item_columns_});
  const std::int64_t bands =
      items < across
          ? 1
          : std::min({window.size() / across, items_down() - band, tile_rows / item_rows_});
  window.begin += bands * items;
  return {batch, parts(band, bands, item_rows_, rows_),
          parts(item, items, item_columns_, body_columns_)};
}

// Loading an operand's element from memory takes about as long as several multiply-adds.
std::int64_t Tiling::item_work() const {
  return (item_rows_ * item_columns_ + 4 * (item_rows_ + item_columns_)) * depth_;
}

}  // namespace tercet::neon::gemm
