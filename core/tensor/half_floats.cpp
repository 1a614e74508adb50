// Scalar conversions of the 16-bit floats. Kernels have vector ones of their own.
#include <algorithm>
#include <bit>
#include <cmath>

#include "tercet/data_type.hpp"

namespace tercet {
namespace {

// Rounds once, straight from double, to a 16-bit format with this many fraction bits.
std::uint16_t round_to_16_bits(double value, int fraction_bits) {
  const int bias = (1 << (14 - fraction_bits)) - 1;
  const int infinity = (2 * bias + 1) << fraction_bits;
  const int sign = std::signbit(value) ? 0x8000 : 0;
  const double magnitude = std::abs(value);
  if (std::isnan(value)) return sign | infinity | 1 << (fraction_bits - 1);
  if (magnitude >= std::ldexp(2.0, bias)) return sign | infinity;

  const int exponent = std::max(std::ilogb(magnitude), 1 - bias);
  const int significand =
      static_cast<int>(std::rint(std::ldexp(magnitude, fraction_bits - exponent)));
  // The significand's leading bit, and any carry from rounding, add to the exponent field.
  return sign | (((exponent + bias - 1) << fraction_bits) + significand);
}

}  // namespace

Float16 Float16::from(double value) { return {round_to_16_bits(value, 10)}; }

BFloat16 BFloat16::from(double value) { return {round_to_16_bits(value, 7)}; }

Float16::operator float() const {
  const std::uint32_t sign = static_cast<std::uint32_t>(bits & 0x8000U) << 16;
  const std::uint32_t shifted = static_cast<std::uint32_t>(bits & 0x7FFFU) << 13;
  if ((bits & 0x7C00U) == 0x7C00U) return std::bit_cast<float>(sign | shifted | 0x7F800000U);
  return std::bit_cast<float>(sign | shifted) * 0x1p112F;  // The difference of the two biases.
}

BFloat16::operator float() const { return std::bit_cast<float>(std::uint32_t{bits} << 16); }

}  // namespace tercet
