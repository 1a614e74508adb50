// The value of an element's bits, rounding, and error in ULP. It shares no code with the library,
// so that a fault in the library's conversions cannot hide itself.
#pragma once

#include <cstdint>
#include <limits>
#include <string>

#include "tercet/data_type.hpp"

namespace tercet::conformance {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

/// One real number or bool, zero-extended.
using Bits = std::uint64_t;

/// Holds every value of every integer type.
using Integer = __int128;

/// A binary floating-point format.
struct FloatFormat {
  int fraction_bits;
  int exponent_bits;

  int max_exponent() const { return (1 << (exponent_bits - 1)) - 1; }
  int min_exponent() const { return 1 - max_exponent(); }  ///< Of normal numbers.
  Bits sign() const { return Bits{1} << (fraction_bits + exponent_bits); }
  Bits min_normal() const { return Bits{1} << fraction_bits; }
  Bits infinity() const { return sign() - min_normal(); }
  Bits quiet_nan() const { return infinity() | min_normal() >> 1; }
};

FloatFormat format_of(DataType float_type);

double to_real(DataType float_type, Bits bits);
/// A bool is 1 if its byte is not 0.
Integer to_integer(DataType type, Bits bits);

/// To a float, rounds once to nearest even. To an integer, truncates, saturates, and gives 0 for
/// NaN. To a bool, tests for not zero.
Bits from_real(DataType type, double value);
/// To a float, rounds once to nearest even. To an integer, wraps. To a bool, tests for not zero.
Bits from_integer(DataType type, Integer value);

/// The limits of an integer type or of bool.
Integer lowest(DataType type);
Integer highest(DataType type);

/// False for a type that is not a float.
bool is_nan(DataType type, Bits bits);
bool is_subnormal(DataType type, Bits bits);

/// How far `got` is from `exact`, in units of the type's spacing at `exact`, so that a correctly
/// rounded result has at most 0.5. Where `exact` overflows the type, infinity is correct; elsewhere
/// it counts as the next power of two. The error is infinite for a wrong sign, even on a zero, and
/// for missing a NaN, an infinity or a zero. For floats narrower than `exact`.
double ulp_error(DataType float_type, double got, double exact);

/// "1.5 (0x3fc00000)".
std::string describe(DataType type, Bits bits);

}  // namespace tercet::conformance
