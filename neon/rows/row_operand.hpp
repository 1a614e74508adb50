// The tiles of a view of any type and layout, as matrices that vector code can work on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "core/tensor/view.hpp"
#include "neon/convert.hpp"
#include "neon/rows/row_tiling.hpp"

namespace tercet::neon {

/// A tile's elements. By rows, `term_stride` is 1. By columns, `row_stride` is 1, and the last
/// vector of rows may be read and written whole.
struct RowMatrix {
  template <class T>
  T* row(std::int64_t number) const {
    return reinterpret_cast<T*>(data) + number * row_stride;
  }

  std::byte* data = nullptr;
  std::int64_t row_stride = 0;
  std::int64_t term_stride = 0;
};

/// Each `base` is the start of the view's buffer. Each `buffer` and `spare` has the tiling's
/// buffer_bytes(); `spare` is free again after the call.
class RowOperand {
 public:
  /// Matrices have the type `lanes`. A view of a narrower type is converted, and no other.
  RowOperand(const View& view, int term_rank, DataType lanes, bool by_columns);

  /// The tile where it lies if that suits, and else staged in `buffer`.
  RowMatrix read(std::byte* base, const RowTile& tile, std::byte* buffer, std::byte* spare) const;
  /// The same, but either stride is 0 where the view repeats.
  RowMatrix read_broadcast(std::byte* base, RowTile tile, std::byte* buffer,
                           std::byte* spare) const;

  /// Where to compute the tile, before write().
  RowMatrix place(std::byte* base, const RowTile& tile, std::byte* buffer) const;
  void write(const RowMatrix& results, std::byte* base, const RowTile& tile,
             std::byte* spare) const;

 private:
  std::optional<RowMatrix> contiguous_rows(std::byte* base, const RowTile& tile) const;
  RowMatrix staged(const RowTile& tile, std::byte* buffer) const;
  std::int64_t staged_size(const RowTile& tile) const;
  void copy(std::byte* base, const RowTile& tile, std::byte* buffer, bool is_read) const;

  View rows_;   // Has the view's offset.
  View terms_;  // Has none.
  std::int64_t element_size_;
  bool by_columns_;
  ConvertFunction to_lanes_ = nullptr;  // Null if the view has the lanes' bits.
  ConvertFunction from_lanes_ = nullptr;
};

}  // namespace tercet::neon
