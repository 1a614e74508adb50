// Cutting a product into work items.
#pragma once

#include "neon/product/product.hpp"
#include "neon/product/right_factor.hpp"

namespace tercet::neon::product {

/// Items are small enough to keep several threads busy. A thread that gets neighbours with the same
/// rows computes them as one tile.
class Tiling {
 public:
  Tiling(const Product& product, const Scheme& scheme);

  const TileExtents& extents() const { return extents_; }
  std::int64_t item_count() const;
  /// The fewest items that are worth handing to another thread.
  std::int64_t grain() const { return divide_up(kThreadWork, item_work()); }

  struct Item {
    Tile rows;  ///< Its image counts the groups too, and it has no columns.
    Range panels;
  };
  /// Removes the items of one tile from the start of `window`.
  Item take(Window& window) const;

 private:
  void fit_rows(std::int64_t most);
  std::int64_t item_work() const;

  OutputShape shape_;
  std::int64_t batches_;
  std::int64_t depth_;
  std::int64_t strip_rows_;
  ColumnPanels panels_;
  std::int64_t tile_panels_;
  std::int64_t item_panels_;
  TileExtents extents_;
  std::int64_t tiles_down_ = 1;
  std::int64_t tiles_along_ = 1;
};

}  // namespace tercet::neon::product
