// One row times a panel. A product's micro-kernel has too few sums in flight for that.
#pragma once

#include <cstddef>
#include <cstdint>

#include "tercet/data_type.hpp"

namespace tercet::neon::recurrence {

struct OneRowKernel {
  static constexpr std::int64_t kPanelVectors = 8;

  std::int64_t lanes;
  /// Adds `row` times a dense panel of `depth` rows of `vectors` to `sums`, term after term.
  void (*add)(const std::byte* row, const std::byte* panel, std::int64_t depth,
              std::int64_t vectors, std::byte* sums);
};

/// For float32 or float64.
OneRowKernel one_row_kernel(DataType type);

}  // namespace tercet::neon::recurrence
