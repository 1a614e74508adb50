// Small arrays, written out in a test.
#pragma once

#include <limits>
#include <vector>

#include "conformance/array.hpp"

namespace tercet::conformance {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

inline Array array_of(DataType type, const std::vector<double>& values) {
  Array x(TensorInfo{type, {std::ssize(values)}});
  for (std::int64_t i = 0; i < x.size(); ++i) x.set(i, from_real(type, values[i]));
  return x;
}

}  // namespace tercet::conformance
