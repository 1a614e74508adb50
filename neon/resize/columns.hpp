// Resampling one dense row along its columns.
#pragma once

#include <vector>

#include "neon/resize/row_functions.hpp"

namespace tercet::neon::resizing {

/// Cells narrower than a vector are fetched by byte shuffles, of which enlarging needs one per tap.
/// Wider ones, and very long rows, go cell by cell, with vectors along the lanes.
class ColumnResampler {
 public:
  /// The rows have `extent` cells of `lanes` elements of `type`. `columns` must outlive this.
  ColumnResampler(const AxisTaps& columns, std::int64_t extent, std::int64_t lanes, DataType type,
                  bool moves_bits);

  /// The cells of the columns that have no tap hold anything afterwards.
  void run(const std::byte* from, std::byte* to) const;

 private:
  bool plan_shuffles(std::int64_t input_bytes);

  const AxisTaps* columns_;
  std::int64_t lanes_;
  std::int64_t cell_bytes_;
  bool moves_bits_;
  MoveFunctions moves_ = move_functions();
  BlendFunctions blends_;
  std::int64_t per_vector_ = 1;
  std::vector<Shuffle> shuffles_;
  std::vector<std::int64_t> offsets_;
};

}  // namespace tercet::neon::resizing
