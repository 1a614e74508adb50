// Small arrays, written out in a test.
#pragma once

#include <limits>
#include <vector>

#include "conformance/array.hpp"
#include "core/tensor/types.hpp"

namespace tercet::conformance {

inline Array array_of(DataType type, const std::vector<double>& values) {
  Array x(TensorInfo{type, {std::ssize(values)}});
  for (std::int64_t i = 0; i < x.size(); ++i) x.set(i, from_real(type, values[i]));
  return x;
}

/// From real and imaginary parts in turn.
inline Array complex_of(DataType type, const std::vector<double>& parts) {
  return Array::from_parts({type, {std::ssize(parts) / 2}}, array_of(real_type_of(type), parts));
}

inline Array strings_of(const std::vector<std::string>& texts) {
  return Array(Tensor::from(texts, {std::ssize(texts)}));
}

}  // namespace tercet::conformance
