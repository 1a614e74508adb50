// Resampling one dense row along its columns.
#pragma once

#include <vector>

#include "neon/resize/row_functions.hpp"

namespace tercet::neon::resizing {

/// Where the inputs of each 16 bytes of output lie within 16 bytes, as when enlarging, one shuffle
/// per tap finds them. Otherwise it goes cell by cell, with vectors along the lanes.
class ColumnResampler {
 public:
  /// The rows have `extent` cells of `lanes` elements of `type`. `columns` must outlive this.
  ColumnResampler(const AxisTaps& columns, std::int64_t extent, std::int64_t lanes, DataType type,
                  bool moves_bits);

  /// The cells of the columns that have no tap hold anything afterwards.
  void run(const std::byte* from, std::byte* to) const;

 private:
  bool plan_shuffles(std::int64_t input_bytes, DataType type);

  const AxisTaps* columns_;
  std::int64_t lanes_;
  std::int64_t cell_bytes_;
  bool moves_bits_;
  MoveFunctions moves_ = move_functions();
  BlendFunctions blends_;
  std::vector<Shuffle> picks_;
  std::vector<WeighedShuffle> weighed_;
  std::vector<std::int64_t> offsets_;
};

}  // namespace tercet::neon::resizing
