// Dispatch over the types whose elements are single lanes of the CPU's vectors.
#pragma once

#include "core/tensor/types.hpp"

namespace tercet::neon {

/// visit_vector_type(), and float64 too.
template <class Visitor>
decltype(auto) visit_real_type(DataType type, Visitor&& visitor) {
  if (type == DataType::Double) return visitor(std::type_identity<double>());
  return visit_vector_type(type, visitor);
}

}  // namespace tercet::neon
