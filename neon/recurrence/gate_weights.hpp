// A recurrence's weights in panels, and their products with some rows.
#pragma once

#include "core/kernels/recurrent_step.hpp"
#include "neon/product/kernels/table.hpp"
#include "neon/recurrence/one_row.hpp"

namespace tercet::neon::recurrence {

using product::Range;

/// Units are worked on in blocks of this many, and rows in chunks.
inline constexpr std::int64_t kBlockUnits = 128;
inline constexpr std::int64_t kChunkRows = 30;

/// The packed form is by block, then by gate, then by panel. A block's units are padded with zeros
/// to whole vectors.
class GateWeights {
 public:
  GateWeights(const RecurrenceShape& shape, const View& weights);

  std::int64_t blocks() const { return product::divide_up(units_, kBlockUnits); }
  Range units_of(std::int64_t block) const { return product::parts(block, 1, kBlockUnits, units_); }

  std::size_t packed_bytes() const { return round_up(units_) * gates_ * units_ * size_; }
  std::string form() const;
  /// `from` is the start of the weights' buffer, and may be unaligned.
  void pack(const std::byte* from, std::int64_t block, std::byte* packed) const;

  struct Product {
    const std::byte* packed;
    std::int64_t block;
    int gate;
    const std::byte* rows;  ///< Dense, with a value for each unit.
    std::int64_t row_count;
    std::byte* sums;  ///< kBlockUnits for each row.
  };
  void add(const Product& product) const;

 private:
  std::int64_t round_up(std::int64_t units) const { return product::round_up(units, lanes_); }

  // Calls `visit(columns, offset)` for each panel: its padded columns within the block, and where
  // it is packed.
  template <class Visit>
  void for_each_panel(std::int64_t block, int gate, const Visit& visit) const;

  View view_;
  std::int64_t units_;
  int gates_;
  std::int64_t size_;
  bool has_one_row_;
  OneRowKernel one_row_;
  const product::ProductKernel* kernel_;
  std::int64_t lanes_;
  std::int64_t panel_columns_;
  std::array<std::int64_t, kChunkRows> row_offsets_{};
};

}  // namespace tercet::neon::recurrence
