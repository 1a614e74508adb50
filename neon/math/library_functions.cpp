#include "neon/math/library_functions.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <limits>

#include "neon/math/float_functions.hpp"
#include "neon/math/wide_map.hpp"

namespace tercet::neon {
namespace {

using enum ElementOp;

// Complex64 is computed in this too, so no step before the last overflows or loses digits.
using Complex = std::complex<double>;
using Limits = std::numeric_limits<double>;

constexpr Complex kNaN(Limits::quiet_NaN(), Limits::quiet_NaN());

double larger_part(Complex z) { return std::max(std::abs(z.real()), std::abs(z.imag())); }

// Smith's method. As in NumPy, no infinity is recovered from a NaN.
template <class T>
Complex divide_in(std::complex<T> a, std::complex<T> b) {
  using Z = std::complex<T>;
  if (std::abs(b.real()) >= std::abs(b.imag())) {
    const T ratio = b.imag() / b.real();
    return Complex(Z(a.real() + a.imag() * ratio, a.imag() - a.real() * ratio) /
                   (b.real() + b.imag() * ratio));
  }
  const T ratio = b.real() / b.imag();
  return Complex(Z(a.real() * ratio + a.imag(), a.imag() * ratio - a.real()) /
                 (b.imag() + b.real() * ratio));
}

// Long double is slow, but has the range in which no step overflows or is subnormal.
Complex divide(Complex a, Complex b) {
  const auto is_extreme = [](double size) {
    return size > 0x1p900 || (size > 0 && size < 0x1p-900);
  };
  if (b == 0.0) return a / 0.0;
  return is_extreme(larger_part(a)) || is_extreme(larger_part(b)) ? divide_in<long double>(a, b)
                                                                  : divide_in<double>(a, b);
}

// The -0 gives zero parts the signs that NumPy's have.
Complex reciprocal(Complex z) { return z == 0.0 ? kNaN : divide({1, -0.0}, z); }

// The library lets a signalling NaN outweigh an infinity.
double modulus(Complex z) {
  return std::isinf(z.real()) || std::isinf(z.imag()) ? Limits::infinity() : std::abs(z);
}

// z / |z|, with NumPy's results for zero and the infinities.
Complex sign(Complex z) {
  if (std::isinf(z.real())) return std::isinf(z.imag()) ? kNaN : std::copysign(1.0, z.real());
  if (std::isinf(z.imag())) return {0, std::copysign(1.0, z.imag())};
  if (z == 0.0) return 0;
  // Keeps |z| from overflowing, and from being subnormal.
  const double size = larger_part(z);
  z *= size > 0x1p1000 ? 0.5 : size < 0x1p-1000 ? 0x1p100 : 1;
  return z / std::abs(z);
}

template <class T>
void divide_arrays(const void* a, const void* b, void* to, std::size_t count) {
  const T* const dividends = static_cast<const T*>(a);
  std::transform(dividends, dividends + count, static_cast<const T*>(b), static_cast<T*>(to),
                 [](Complex x, Complex y) { return static_cast<T>(divide(x, y)); });
}

void power_arrays(const void* a, const void* b, void* to, std::size_t count) {
  const auto* const bases = static_cast<const double*>(a);
  // The library gives NaN for x^0 and 1^y if the other operand is a signalling NaN.
  std::transform(bases, bases + count, static_cast<const double*>(b), static_cast<double*>(to),
                 [](double x, double y) { return x == 1 || y == 0 ? 1 : std::pow(x, y); });
}

template <class T>
UnaryFunction complex_function(ElementOp op) {
  switch (op) {
    case Sqrt: return map_in_double<T, T, decltype([](Complex z) { return std::sqrt(z); })>;
    case Recip: return map_in_double<T, T, decltype([](Complex z) { return reciprocal(z); })>;
    case Sign: return map_in_double<T, T, decltype([](Complex z) { return sign(z); })>;
    case Abs:
      return map_in_double<T, typename T::value_type,
                           decltype([](Complex z) { return modulus(z); })>;
    default: return nullptr;
  }
}

}  // namespace

UnaryFunction library_unary_function(ElementOp op, DataType type) {
  if (const UnaryFunction elementary = wide_elementary_function(op, type)) return elementary;
  if (type == DataType::Complex64) return complex_function<std::complex<float>>(op);
  return type == DataType::Complex128 ? complex_function<Complex>(op) : nullptr;
}

BinaryFunction library_binary_function(ElementOp op, DataType type) {
  if (op == Power && type == DataType::Double) return power_arrays;
  if (op != Divide || !kComplex.contains(type)) return nullptr;
  return type == DataType::Complex64 ? divide_arrays<std::complex<float>> : divide_arrays<Complex>;
}

}  // namespace tercet::neon
