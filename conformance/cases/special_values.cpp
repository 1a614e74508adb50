#include "conformance/cases/special_values.hpp"

#include <algorithm>

#include "core/tensor/types.hpp"

namespace tercet::conformance {
namespace {

// Adds a float, the two on each side of it, and their negatives.
void add_float_neighbourhood(std::vector<Bits>& values, DataType type, double magnitude) {
  const Bits centre = from_real(type, magnitude);
  for (Bits bits = centre - 2; bits <= centre + 2; ++bits) {
    values.insert(values.end(), {bits, bits | format_of(type).sign()});
  }
}

// Adds an integer, the one on each side of it, and their negatives, all wrapped.
void add_neighbourhood(std::vector<Bits>& values, DataType type, Integer centre) {
  for (Integer value = centre - 1; value <= centre + 1; ++value) {
    values.insert(values.end(), {from_integer(type, value), from_integer(type, -value)});
  }
}

std::vector<Bits> special_floats(DataType type) {
  const FloatFormat format = format_of(type);
  const Bits one = from_real(type, 1);
  const Bits signalling_nan = format.infinity() + 1;
  std::vector<Bits> values;
  for (const Bits magnitude :
       {Bits{0}, Bits{1}, format.min_normal() - 1, format.min_normal(), from_real(type, 0.5),
        one - 1, one, one + 1, from_real(type, 3), format.infinity() - format.min_normal(),
        format.infinity() - 1, format.infinity(), signalling_nan, format.quiet_nan(),
        format.sign() - 1}) {
    values.insert(values.end(), {magnitude, magnitude | format.sign()});
  }
  return values;
}

std::vector<Bits> special_integers(DataType type) {
  std::vector<Bits> values;
  for (const int bit : {0, 2, 7, 8, 15, 16, 24, 31, 32, 33, 40, 53, 63}) {
    add_neighbourhood(values, type, Integer{1} << bit);
  }
  std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
  return values;
}

// Around the midpoints of neighbouring narrower floats, from the smallest subnormal to overflow.
void add_float_ties(std::vector<Bits>& values, DataType from, DataType to) {
  const Bits infinity = format_of(to).infinity();
  const auto add_tie_below = [&](Bits bits) {
    const double below = to_real(to, bits - 1);
    const double gap = bits == infinity ? below - to_real(to, bits - 2) : to_real(to, bits) - below;
    add_float_neighbourhood(values, from, below + gap / 2);
  };
  const Bits stride = to == DataType::Float ? 1'000'003 : 7;
  for (Bits bits = 1; bits < infinity; bits += bits < 8 ? 1 : stride) add_tie_below(bits);
  add_tie_below(format_of(to).min_normal());
  add_tie_below(infinity);
}

// One more or less than a tie is lost on the way through a wider float, which then rounds twice.
void add_integer_ties(std::vector<Bits>& values, DataType from, DataType to) {
  const Integer leading = format_of(to).min_normal();
  for (Integer half_step = 1; 2 * leading * half_step <= highest(from); half_step *= 2) {
    for (const Integer significand : {leading, leading + 1, 2 * leading - 2, 2 * leading - 1}) {
      add_neighbourhood(values, from, (2 * significand + 1) * half_step);
    }
  }
}

}  // namespace

std::vector<Bits> special_values(DataType type) {
  if (kComplex.contains(type)) return special_values(real_type_of(type));
  if (type == DataType::Bool) return {0, 1, 2, 0x80, 0xFF};
  std::vector<Bits> values = kFloats.contains(type) ? special_floats(type) : special_integers(type);
  if (values.size() % 2 == 0) values.push_back(from_integer(type, 7));
  return values;
}

std::vector<Bits> function_edges(DataType type) {
  std::vector<Bits> values = special_values(type);
  // clang-format off
  for (const double edge : {
           0.5, 1.0, 1.5, 2.0, 2.5, 3.5, 0x1p22 + 0.5, 0x1p23 - 0.5, 0x1p23, 0x1p24,  // Ties.
           0x1p31, 0x1p32, 0x1p63, 0x1p64,  // Beyond the integers; x * x overflows.
           0x1p-12, 0x1p-24, 0x1p-63, 0x1p-75,  // f(x) rounds to x; x * x underflows.
           0x1p-128, 0x1p-127, 0x1p126, 0x1p127,  // 1 / x overflows, or is subnormal.
           88.72284, 89.415985, 87.33655, 103.27893, 103.97208, 200.0,  // The ends of exp, cosh.
           3.9192059, 9.010913, 17.32868,  // erf, tanh and sigmoid round to 1.
           0.70710678, 1.4142135, 0.78539816, 1.5707963, 3.1415927, 4.712389, 6.2831853,
           16367173 * 0x1p72}) {  // The float32 that is nearest to a multiple of pi / 2.
    add_float_neighbourhood(values, type, edge);
  }
  if (type == DataType::Float) return values;
  for (const double edge : {
           0x1p51 + 0.5, 0x1p52 - 0.5, 0x1p52, 0x1p53, 0x1p512, 0x1p-27, 0x1p-538, 0x1p-1024, 0x1p1023,
           709.782712893384, 710.4758600739439, 708.3964185322641, 720.0, 745.1332191019411,
           5.9215871957945, 19.0615474653985, 37.42994775023705, 1.5707963267948966,
           6381956970095103 * 0x1p797}) {
    add_float_neighbourhood(values, type, edge);
  }
  // clang-format on
  return values;
}

std::vector<Bits> cast_edges(DataType from, DataType to) {
  std::vector<Bits> values = special_values(from);
  if (!kFloats.contains(from)) {
    for (int bit = 0; bit < 64; ++bit) add_neighbourhood(values, from, Integer{1} << bit);
    if (kFloats.contains(to)) add_integer_ties(values, from, to);
  } else if (kFloats.contains(to) && size_of(to) < size_of(from)) {
    add_float_ties(values, from, to);
  } else {
    for (int bit = 0; bit <= 65; ++bit) {
      const auto power = static_cast<double>(Integer{1} << bit);
      for (const double nudge : {-0.5, 0.0, 0.5, 1.0})
        add_float_neighbourhood(values, from, power + nudge);
    }
  }
  return values;
}

}  // namespace tercet::conformance
