#include "composites/fft.hpp"

#include <bit>
#include <cmath>
#include <complex>
#include <numbers>

#include "composites/operands.hpp"

namespace tercet::composites {
namespace {

// A product with a matrix of this side costs no more than the passes of a further stage.
constexpr std::int64_t kLargestRadix = 64;

// exp(-2 pi i turns / n), exact on the axes.
std::complex<double> root_of_unity(std::int64_t turns, std::int64_t n) {
  const std::int64_t quarters = 4 * (turns % n);
  std::complex<double> root = std::polar(
      1.0, -std::numbers::pi / 2 * static_cast<double>(quarters % n) / static_cast<double>(n));
  for (std::int64_t i = 0; i < quarters / n; ++i) root = {root.imag(), -root.real()};
  return root;
}

// The factor that leaves the fewest stages, all about as large. It is 1 if none is small enough.
std::int64_t radix_of(std::int64_t n) {
  const double stages = std::ceil(std::log(n) / std::log(kLargestRadix));
  const double even = std::pow(n, 1 / stages);
  std::int64_t radix = 1;
  for (std::int64_t each = 2; each <= kLargestRadix; ++each) {
    const auto distance = [&](std::int64_t factor) {
      return std::abs(std::log(static_cast<double>(factor) / even));
    };
    if (n % each == 0 && (radix == 1 || distance(each) <= distance(radix))) radix = each;
  }
  return radix;
}

Tensor complex_product(const Tensor& x, const Tensor& factors) {
  const Tensor signs = as_type(Tensor::from({-1.0F, 1.0F}, {2}), x.type());
  return x * slice(factors, -1, 0, 1) +
         slice(x, -1, -1, INT64_MIN, -1) * (slice(factors, -1, 1, 2) * signs);
}

class Transform {
 public:
  Transform(DataType type, bool is_inverse) : type_(type), is_inverse_(is_inverse) {}

  Tensor of(const Tensor& x, std::int64_t bins) const {
    const std::int64_t n = shape_of(x)[1].pinned();
    if (n <= kLargestRadix) return by_matrix(x, bins);
    const std::int64_t radix = radix_of(n);
    return slice(radix > 1 ? by_stages(x, n, radix) : by_convolution(x, n), 1, 0, bins);
  }

 private:
  std::complex<double> root(std::int64_t turns, std::int64_t n) const {
    return is_inverse_ ? std::conj(root_of_unity(turns, n)) : root_of_unity(turns, n);
  }

  // [rows, columns, 2], of entry(row, column).
  template <class Entry>
  Tensor table(std::int64_t rows, std::int64_t columns, const Entry& entry) const {
    Tensor values = Tensor::empty({DataType::Double, {rows, columns, 2}});
    const std::span<double> parts = values.data<double>();
    for (std::int64_t i = 0; i < rows * columns; ++i) {
      const std::complex<double> value = entry(i / columns, i % columns);
      parts[2 * i] = value.real();
      parts[2 * i + 1] = value.imag();
    }
    return as_type(values, type_);
  }

  Tensor by_matrix(const Tensor& x, std::int64_t bins) const {
    const Extent rows = shape_of(x)[0];
    const std::int64_t n = shape_of(x)[1].pinned();
    const std::int64_t parts = shape_of(x)[2].pinned();
    const Tensor matrix = table(n * parts, bins, [&](std::int64_t row, std::int64_t bin) {
      const std::complex<double> factor = root(row / parts * bin, n);
      return row % parts == 0 ? factor : std::complex(-factor.imag(), factor.real());
    });
    return reshape(matmul(reshape(x, {rows, n * parts}), reshape(matrix, {n * parts, 2 * bins})),
                   {rows, bins, 2});
  }

  // Cooley and Tukey's: transforms of `radix` elements that lie far apart, and then of the rest.
  Tensor by_stages(const Tensor& x, std::int64_t n, std::int64_t radix) const {
    const Extent rows = shape_of(x)[0];
    const Extent parts = shape_of(x)[2];
    const std::int64_t rest = n / radix;
    const auto swapped = [&](const Tensor& values, const Shape& shape) {
      return transpose(reshape(values, shape), {0, 2, 1, 3});
    };
    const Tensor first = by_matrix(
        reshape(swapped(x, {rows, radix, rest, parts}), {rows * rest, radix, parts}), radix);
    const Tensor twiddles = table(
        radix, rest, [&](std::int64_t bin, std::int64_t place) { return root(bin * place, n); });
    const Tensor turned = complex_product(swapped(first, {rows, rest, radix, 2}), twiddles);
    const Tensor second = of(reshape(turned, {rows * radix, rest, 2}), rest);
    return reshape(swapped(second, {rows, radix, rest, 2}), {rows, n, 2});
  }

  // Bluestein's, for large prime factors: a circular convolution with a chirp, over a power of two.
  Tensor by_convolution(const Tensor& x, std::int64_t n) const {
    const auto length =
        static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(2 * n - 1)));
    const Tensor chirp =
        table(1, n, [&](std::int64_t /*row*/, std::int64_t i) { return root(i * i, 2 * n); });
    const Tensor filter = table(1, length, [&](std::int64_t /*row*/, std::int64_t i) {
      const std::int64_t distance = std::min(i, length - i);
      return distance < n
                 ? std::conj(root(distance * distance, 2 * n)) / static_cast<double>(length)
                 : 0.0;
    });
    const Transform forward(type_, false);
    const Tensor modulated = shape_of(x)[2] == 1 ? x * chirp : complex_product(x, chirp);
    const Tensor spectrum = forward.of(pad(modulated, {{0, 0, 0}, {0, length - n, 0}}), length);
    return complex_product(
        Transform(type_, true).of(complex_product(spectrum, forward.of(filter, length)), n), chirp);
  }

  DataType type_;
  bool is_inverse_;
};

}  // namespace

Tensor fourier_transform(const Tensor& x, std::int64_t bins, bool is_inverse) {
  return Transform(x.type(), is_inverse).of(x, bins);
}

}  // namespace tercet::composites
