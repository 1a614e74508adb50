#include "conformance/narrow_floats.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/tensor/types.hpp"

namespace tercet::conformance {
namespace {

bool has_one_zero(DataType type) {
  return type == DataType::Float8E4M3FNUZ || type == DataType::Float8E5M2FNUZ;
}

Bits sign_bit(DataType type) { return type == DataType::Float4E2M1 ? 8 : 128; }

// As if no code had a special meaning.
double plain_magnitude(DataType type, Bits code) {
  if (type == DataType::Float8E8M0) return std::ldexp(1.0, static_cast<int>(code) - 127);
  const int exponent_bits = type == DataType::Float4E2M1 ? 2
                            : type == DataType::Float8E4M3FN || type == DataType::Float8E4M3FNUZ
                                ? 4
                                : 5;
  const Bits steps = sign_bit(type) >> exponent_bits;
  const int bias = (1 << (exponent_bits - 1)) - (has_one_zero(type) ? 0 : 1);
  const auto exponent = static_cast<int>(code / steps);
  const double fraction = static_cast<double>(code % steps) / static_cast<double>(steps);
  return exponent == 0 ? std::ldexp(fraction, 1 - bias) : std::ldexp(1 + fraction, exponent - bias);
}

Bits rounded_exponent(const Cast& op, double magnitude) {
  constexpr Bits kNan = 255;
  const std::vector<double>& all = narrow_magnitudes(op.to);
  if (std::isnan(magnitude)) return kNan;
  if (magnitude < all[0]) return op.saturate ? 0 : kNan;
  const auto below = std::ranges::upper_bound(all, magnitude) - 1;
  const bool rounds_up =
      op.rounding == ExponentRounding::Up
          ? magnitude > *below
          : op.rounding == ExponentRounding::Nearest && magnitude >= 1.5 * *below;
  return std::min<Bits>(below - all.begin() + (rounds_up ? 1 : 0), op.saturate ? kNan - 1 : kNan);
}

}  // namespace

double narrow_value(DataType type, Bits bits) {
  if (type == DataType::Float8E8M0) return bits == 255 ? kNaN : plain_magnitude(type, bits);
  const Bits code = bits % sign_bit(type);
  const double sign = (bits & sign_bit(type)) != 0 ? -1 : 1;
  if ((has_one_zero(type) && bits == 128) || (type == DataType::Float8E4M3FN && code == 127) ||
      (type == DataType::Float8E5M2 && code > 124))
    return kNaN;
  return sign *
         (type == DataType::Float8E5M2 && code == 124 ? kInfinity : plain_magnitude(type, code));
}

const std::vector<double>& narrow_magnitudes(DataType type) {
  static const auto by_type = [] {
    std::map<DataType, std::vector<double>> tables;
    for (const DataType each : kNarrowFloats.members()) {
      std::vector<double>& values = tables[each];
      do {
        values.push_back(plain_magnitude(each, values.size()));
      } while (values.back() == narrow_value(each, values.size() - 1));
    }
    return tables;
  }();
  return by_type.at(type);
}

Bits rounded_to_narrow(const Cast& op, double value) {
  const double magnitude = std::abs(value);
  if (op.to == DataType::Float8E8M0) return rounded_exponent(op, magnitude);
  if (std::isnan(value))
    return has_one_zero(op.to) || op.to == DataType::Float4E2M1 ? sign_bit(op.to) : 127;
  const std::vector<double>& all = narrow_magnitudes(op.to);
  const Bits beyond = all.size() - 1;
  Bits code = std::ranges::upper_bound(all, magnitude) - all.begin() - 1;
  if (code < beyond) {
    const double middle = (all[code] + all[code + 1]) / 2;
    if (magnitude > middle || (magnitude == middle && code % 2 == 1)) ++code;
  }
  if (code == beyond && (op.saturate || op.to == DataType::Float4E2M1)) --code;
  return std::signbit(value) && (code != 0 || !has_one_zero(op.to)) ? code | sign_bit(op.to) : code;
}

}  // namespace tercet::conformance
