// A scalar function of the standard library's as a function on float64 or complex arrays.
#pragma once

#include <algorithm>
#include <cmath>
#include <complex>

#include "neon/map/exact_functions.hpp"

namespace tercet::neon {

/// Complex64 is computed in double too, so no step before the last overflows or loses digits.
template <class T, class Result, class Function>
void map_in_double(const void* from, void* to, std::size_t count) {
  using Wide = std::conditional_t<detail::ComplexNumber<T>, std::complex<double>, double>;
  const T* const x = static_cast<const T*>(from);
  std::transform(x, x + count, static_cast<Result*>(to),
                 [](Wide value) { return static_cast<Result>(Function()(value)); });
}

/// Null unless `type` is float64, or a complex type that the function takes.
template <class Function>
UnaryFunction on_wide_type(DataType type, Function /*function*/) {
  if constexpr (std::invocable<Function, std::complex<double>>) {
    if (type == DataType::Complex64)
      return map_in_double<std::complex<float>, std::complex<float>, Function>;
    if (type == DataType::Complex128)
      return map_in_double<std::complex<double>, std::complex<double>, Function>;
  }
  return type == DataType::Double ? map_in_double<double, double, Function> : nullptr;
}

/// glibc's float64 reduction of a huge angle loses digits right beside a multiple of pi / 2, where
/// the result is tiny or vast.
template <class Function>
UnaryFunction on_wide_angles(DataType type, Function /*function*/) {
  return on_wide_type(type, []<class T>(T x) {
    const T result = Function()(x);
    if constexpr (std::same_as<T, double>) {
      if (std::abs(x) > 0x1p26 && (std::abs(result) < 0x1p-30 || std::abs(result) > 0x1p30))
        return static_cast<double>(Function()(static_cast<long double>(x)));
    }
    return result;
  });
}

}  // namespace tercet::neon
