// Testing one box against all that were kept, a vector of them at a time.
#pragma once

#include <array>
#include <cstddef>
#include <span>

namespace tercet::neon::suppression {

template <class Number>
struct BoxOf {
  std::array<Number, 2> low;
  std::array<Number, 2> high;
  Number area;
};

using Rectangle = BoxOf<float>;

/// As many boxes as the widest vector has lanes. A place that is all zeros overlaps nothing.
inline constexpr std::size_t kGroupSize = 16;
using Group = BoxOf<std::array<float, kGroupSize>>;

using OverlapFunction = bool (*)(const Rectangle& box, std::span<const Group> kept,
                                 float threshold);

/// Whether the intersection over union with any kept box is above the threshold.
OverlapFunction overlap_function();

}  // namespace tercet::neon::suppression
