// Dispatch from any DataType to its C++ type. It is apart from types.hpp because <complex> is
// heavy.
#pragma once

#include <complex>
#include <string>

#include "core/tensor/types.hpp"

namespace tercet {

/// Calls `visitor(std::type_identity<T>())` with the C++ type T that holds `type`.
template <class Visitor>
decltype(auto) visit_type(DataType type, Visitor&& visitor) {
  switch (type) {
    case DataType::Double: return visitor(std::type_identity<double>());
    case DataType::Complex64: return visitor(std::type_identity<std::complex<float>>());
    case DataType::Complex128: return visitor(std::type_identity<std::complex<double>>());
    case DataType::String: return visitor(std::type_identity<std::string>());
    default: return visit_vector_type(type, visitor);
  }
}

}  // namespace tercet
