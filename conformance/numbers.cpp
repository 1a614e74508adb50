#include "conformance/numbers.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "conformance/narrow_floats.hpp"
#include "core/base/fail.hpp"
#include "core/tensor/types.hpp"

namespace tercet::conformance {
namespace {

int width_of(DataType type) {
  if (!kNarrowIntegers.contains(type)) return 8 * static_cast<int>(size_of(type));
  return type == DataType::Int4 || type == DataType::Uint4 ? 4 : 2;
}

double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<Bits>(exponent + 1023) << 52);
}

// The exponent that sets the spacing of `format` around `value`.
int exponent_at(FloatFormat format, double value) {
  const int exponent = static_cast<int>(std::bit_cast<Bits>(value) >> 52 & 0x7FF) - 1023;
  return std::clamp(exponent, format.min_exponent(), format.max_exponent());
}

Bits round_to(FloatFormat format, double value) {
  if (std::isnan(value)) return format.quiet_nan();
  const Bits sign = std::signbit(value) ? format.sign() : 0;
  const double magnitude = std::abs(value);
  if (magnitude >= power_of_two(format.max_exponent() + 1)) return sign | format.infinity();

  const int exponent = exponent_at(format, magnitude);
  const double steps = magnitude * power_of_two(format.fraction_bits - exponent);
  const auto whole = static_cast<Bits>(steps);
  const double rest = steps - static_cast<double>(whole);
  const bool rounds_up = rest > 0.5 || (rest == 0.5 && whole % 2 == 1);
  const Bits lower_binades = (exponent - format.min_exponent()) * format.min_normal();
  return sign | (lower_binades + whole + (rounds_up ? 1 : 0));
}

// Bits that a double cannot hold are gathered into its last, so that rounding the result to a
// narrower float gives the same as rounding `value` itself.
double to_sticky_double(Integer value) {
  auto magnitude = static_cast<Bits>(value < 0 ? -value : value);
  constexpr Bits kLowBits = 0x7FF;
  if (magnitude >> 53 != 0 && (magnitude & kLowBits) != 0) {
    magnitude = (magnitude & ~kLowBits) | (kLowBits + 1);
  }
  return value < 0 ? -static_cast<double>(magnitude) : static_cast<double>(magnitude);
}

}  // namespace

FloatFormat format_of(DataType float_type) {
  switch (float_type) {
    case DataType::Double: return {52, 11};
    case DataType::Float: return {23, 8};
    case DataType::Float16: return {10, 5};
    case DataType::BFloat16: return {7, 8};
    default: reject("expected a float type, but got {}", float_type);
  }
}

double to_real(DataType float_type, Bits bits) {
  if (float_type == DataType::Double) return std::bit_cast<double>(bits);
  if (kNarrowFloats.contains(float_type)) return narrow_value(float_type, bits);
  const FloatFormat format = format_of(float_type);
  const Bits magnitude = bits & (format.sign() - 1);
  if (magnitude > format.infinity()) {
    // Complex functions copy the sign of a NaN to an infinite part.
    return std::copysign(std::numeric_limits<double>::quiet_NaN(), bits == magnitude ? 1.0 : -1.0);
  }

  const int lower_binades = std::max(static_cast<int>(magnitude >> format.fraction_bits) - 1, 0);
  const auto steps = static_cast<double>(magnitude - lower_binades * format.min_normal());
  const double value =
      magnitude == format.infinity()
          ? kInfinity
          : steps * power_of_two(format.min_exponent() + lower_binades - format.fraction_bits);
  return bits == magnitude ? value : -value;
}

Integer to_integer(DataType type, Bits bits) {
  if (type == DataType::Bool) return bits != 0 ? 1 : 0;
  const int unused = 64 - width_of(type);
  if (!kSignedIntegers.contains(type) && type != DataType::Int4 && type != DataType::Int2)
    return bits << unused >> unused;
  return static_cast<std::int64_t>(bits << unused) >> unused;
}

Bits from_real(DataType type, double value) {
  if (type == DataType::Double) return std::bit_cast<Bits>(value);
  if (kFloats.contains(type)) return round_to(format_of(type), value);
  if (type == DataType::Bool) return value != 0 ? 1 : 0;
  if (std::isnan(value)) return 0;
  const auto truncated = static_cast<Integer>(std::clamp(value, -0x1p65, 0x1p65));
  return from_integer(type, std::clamp(truncated, lowest(type), highest(type)));
}

Bits from_integer(DataType type, Integer value) {
  if (type == DataType::Double) return std::bit_cast<Bits>(static_cast<double>(value));
  if (kFloats.contains(type)) return round_to(format_of(type), to_sticky_double(value));
  if (type == DataType::Bool) return value != 0 ? 1 : 0;
  return static_cast<Bits>(value) & ~Bits{0} >> (64 - width_of(type));
}

Integer lowest(DataType type) { return kSignedIntegers.contains(type) ? -highest(type) - 1 : 0; }

Integer highest(DataType type) {
  if (type == DataType::Bool) return 1;
  return (Integer{1} << (width_of(type) - (kSignedIntegers.contains(type) ? 1 : 0))) - 1;
}

bool is_nan(DataType type, Bits bits) {
  return (kFloats | kNarrowFloats).contains(type) && std::isnan(to_real(type, bits));
}

bool is_subnormal(DataType type, Bits bits) {
  if (!kFloats.contains(type)) return false;
  const FloatFormat format = format_of(type);
  const Bits magnitude = bits & (format.sign() - 1);
  return magnitude != 0 && magnitude < format.min_normal();
}

double ulp_error(DataType float_type, double got, double exact) {
  if (std::isnan(got) || std::isnan(exact)) {
    return std::isnan(got) && std::isnan(exact) ? 0 : kInfinity;
  }
  if (std::signbit(got) != std::signbit(exact)) return kInfinity;
  if (std::isinf(exact) || exact == 0) return got == exact ? 0 : kInfinity;

  const FloatFormat format = format_of(float_type);
  if (std::isinf(got)) {
    if (round_to(format, std::abs(exact)) == format.infinity()) return 0;
    got = std::copysign(power_of_two(format.max_exponent() + 1), got);
  }
  return std::abs(got - exact) * power_of_two(format.fraction_bits - exponent_at(format, exact));
}

std::string describe(DataType type, Bits bits) {
  if (type == DataType::Double) return fmt::format("{} ({:#x})", to_real(type, bits), bits);
  if ((kFloats | kNarrowFloats).contains(type))
    return fmt::format("{:.9g} ({:#x})", to_real(type, bits), bits);
  if (!kSignedIntegers.contains(type)) return std::to_string(bits);
  return std::to_string(static_cast<std::int64_t>(to_integer(type, bits)));
}

}  // namespace tercet::conformance
