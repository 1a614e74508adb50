#include "neon/math/library_functions.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <limits>

namespace tercet::neon {
namespace {

using enum ElementOp;

// Complex64 is computed in this too, so no step before the last overflows or loses digits.
using Complex = std::complex<double>;
using Limits = std::numeric_limits<double>;

constexpr Complex kNaN(Limits::quiet_NaN(), Limits::quiet_NaN());

// The exponent is never positive, so a very negative x does not overflow on its way to a result
// near zero.
double sigmoid(double x) {
  const double small = std::exp(-std::abs(x));
  return (x < 0 ? small : 1) / (1 + small);
}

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

template <ElementOp kOp, class T>
auto evaluate(T x) {
  if constexpr (kOp == Exp) return std::exp(x);
  if constexpr (kOp == Log) return std::log(x);
  if constexpr (kOp == Sin) return std::sin(x);
  if constexpr (kOp == Cos) return std::cos(x);
  if constexpr (kOp == Tan) return std::tan(x);
  if constexpr (kOp == Sinh) return std::sinh(x);
  if constexpr (kOp == Cosh) return std::cosh(x);
  if constexpr (kOp == Tanh) return std::tanh(x);
  if constexpr (kOp == Asin) return std::asin(x);
  if constexpr (kOp == Acos) return std::acos(x);
  if constexpr (kOp == Atan) return std::atan(x);
  if constexpr (kOp == Asinh) return std::asinh(x);
  if constexpr (kOp == Acosh) return std::acosh(x);
  if constexpr (kOp == Atanh) return std::atanh(x);
  if constexpr (kOp == Erf) return std::erf(x);
  if constexpr (kOp == Sigmoid) return sigmoid(x);
  if constexpr (kOp == Sqrt) return std::sqrt(x);
  if constexpr (kOp == Recip) return reciprocal(x);
  if constexpr (kOp == Abs) return modulus(x);
  if constexpr (kOp == Sign) return sign(x);
}

// glibc's float64 reduction of a huge angle loses digits right beside a multiple of pi / 2, where
// the result is tiny or vast.
template <ElementOp kOp, class T>
auto evaluate_accurately(T x) {
  const auto result = evaluate<kOp>(x);
  if constexpr (std::same_as<T, double> && (kOp == Sin || kOp == Cos || kOp == Tan)) {
    if (std::abs(x) > 0x1p26 && (std::abs(result) < 0x1p-30 || std::abs(result) > 0x1p30)) {
      return static_cast<double>(evaluate<kOp, long double>(x));
    }
  }
  return result;
}

template <ElementOp kOp, class T, class Result = T>
void map_array(const void* from, void* to, std::size_t count) {
  using Wide = std::conditional_t<detail::ComplexNumber<T>, Complex, double>;
  const T* const x = static_cast<const T*>(from);
  std::transform(x, x + count, static_cast<Result*>(to),
                 [](Wide value) { return static_cast<Result>(evaluate_accurately<kOp>(value)); });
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
UnaryFunction function_for(ElementOp op) {
  if constexpr (detail::ComplexNumber<T>) {
    if (op == Sqrt) return map_array<Sqrt, T>;
    if (op == Recip) return map_array<Recip, T>;
    if (op == Abs) return map_array<Abs, T, typename T::value_type>;
    if (op == Sign) return map_array<Sign, T>;
  } else {
    if (op == Erf) return map_array<Erf, T>;
    if (op == Sigmoid) return map_array<Sigmoid, T>;
  }
  switch (op) {
    case Exp: return map_array<Exp, T>;
    case Log: return map_array<Log, T>;
    case Sin: return map_array<Sin, T>;
    case Cos: return map_array<Cos, T>;
    case Tan: return map_array<Tan, T>;
    case Sinh: return map_array<Sinh, T>;
    case Cosh: return map_array<Cosh, T>;
    case Tanh: return map_array<Tanh, T>;
    case Asin: return map_array<Asin, T>;
    case Acos: return map_array<Acos, T>;
    case Atan: return map_array<Atan, T>;
    case Asinh: return map_array<Asinh, T>;
    case Acosh: return map_array<Acosh, T>;
    case Atanh: return map_array<Atanh, T>;
    default: return nullptr;
  }
}

}  // namespace

UnaryFunction library_unary_function(ElementOp op, DataType type) {
  switch (type) {
    case DataType::Double: return function_for<double>(op);
    case DataType::Complex64: return function_for<std::complex<float>>(op);
    case DataType::Complex128: return function_for<Complex>(op);
    default: return nullptr;
  }
}

BinaryFunction library_binary_function(ElementOp op, DataType type) {
  if (op == Power && type == DataType::Double) return power_arrays;
  if (op != Divide || !kComplex.contains(type)) return nullptr;
  return type == DataType::Complex64 ? divide_arrays<std::complex<float>> : divide_arrays<Complex>;
}

}  // namespace tercet::neon
