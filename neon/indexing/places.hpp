// Finding the elements that a gather reads or a scatter writes.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "core/backend.hpp"
#include "neon/boxes.hpp"

namespace tercet::neon {

/// Rows of equal length, each at an offset of its own. All is in elements.
struct Rows {
  std::span<const std::int64_t> starts;
  std::int64_t length;
  std::int64_t step;  ///< Within a row.
};

/// Where no index varies along the last axis, each run along it is one row, found once. Otherwise
/// each element is a row.
class Places {
 public:
  static constexpr std::int64_t kMostRows = 256;
  using Offsets = std::array<std::int64_t, kMostRows>;

  /// `spec` has the indices from input 1 on. `table` is what they point into.
  Places(const Indexing& indexing, const KernelSpec& spec, const View& table);

  const Dims& shape() const { return walk_.shape; }
  std::int64_t row_length() const { return has_rows_ ? shape().back() : 1; }

  /// Calls `visit(tile, rows)` for the tiles of `box`, in row-major order. Throws for the first
  /// index that is out of range, before its tile is visited.
  template <class Visit>
  void for_each(const Box& box, const Bindings& bindings, const Visit& visit) const {
    Offsets starts;
    for_each_tile(box, tile_for(box), [&](const Box& tile) {
      if (!locate(tile, bindings, starts)) raise_first_bad_index(tile, bindings);
      visit(tile, rows_at(tile, walk_, starts));
    });
  }

  /// The rows of a tile in a plain view of the same shape. They refer to `starts`.
  Rows rows_of(const Box& tile, const View& view, Offsets& starts) const;

 private:
  Dims tile_for(const Box& box) const;
  Dims row_counts(const Box& tile) const;
  Rows rows_at(const Box& tile, const View& view, const Offsets& starts) const;
  bool locate(const Box& tile, const Bindings& bindings, Offsets& starts) const;
  void raise_first_bad_index(const Box& tile, const Bindings& bindings) const;

  Indexing indexing_;
  View walk_;
  std::vector<View> indices_;
  bool has_rows_;
};

/// Some ten microseconds' worth of elements, in rows of that length.
std::int64_t indexing_grain(std::int64_t row_length, DataType type);

}  // namespace tercet::neon
