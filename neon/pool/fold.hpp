// The vector loops of a pool, each along one axis of its window.
#pragma once

#include <cstddef>
#include <cstdint>

#include "tercet/data_type.hpp"

namespace tercet::neon::pooling {

/// `to[row * to_step + i]` combines `from[row * from_step + i * spacing + tap * tap_step]` over the
/// taps in order, and is the identity if there are none. Steps are in elements.
struct Fold {
  const std::byte* from = nullptr;
  std::byte* to = nullptr;
  std::int64_t rows = 1;
  std::int64_t length = 0;
  std::int64_t from_step = 0;
  std::int64_t to_step = 0;
  std::int64_t taps = 0;
  std::int64_t tap_step = 0;
  std::int64_t spacing = 1;  ///< At 2, the element after a row's last is read too, and dropped.
};

struct FoldFunctions {
  void (*fold)(const Fold& fold) = nullptr;
  /// For sums: to[i] = sums[i] / (counts[i] * factor). The arrays lie apart.
  void (*divide)(const std::byte* sums, const std::byte* counts, std::int64_t factor, std::byte* to,
                 std::int64_t length) = nullptr;
};

/// For float32 and float64.
FoldFunctions sum_functions(DataType type);
/// For those, int8, uint8, and float16 as half_functions.hpp takes it.
FoldFunctions max_functions(DataType type);

}  // namespace tercet::neon::pooling
