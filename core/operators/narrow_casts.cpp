// Casts from and to the narrow types, as integer arithmetic on the bits. The formats differ only in
// constants, so a GPU compiles few programs for them.
#include <cmath>

#include "core/operators/families.hpp"
#include "core/operators/term.hpp"
#include "core/tensor/narrow_types.hpp"

namespace tercet::operators {
namespace {

// A float32 or float64, and its bits.
struct FloatBits {
  explicit FloatBits(Term x)
      : value(x),
        is_double(x.type() == DataType::Double),
        word(x.reinterpreted(is_double ? DataType::Uint64 : DataType::Uint32)),
        magnitude(word.apply(ElementOp::BitwiseAnd, word.bits(bits_of(-0.0) - 1))) {}

  int fraction_bits() const { return is_double ? 52 : 23; }
  std::uint64_t bias() const { return is_double ? 1023 : 127; }
  std::uint64_t bits_of(double number) const { return element_bits(value.type(), number); }
  Term is_below(double number) const {
    return magnitude.apply(ElementOp::Less, word.bits(bits_of(number)));
  }
  Term is_above(double number) const {
    return magnitude.apply(ElementOp::Greater, word.bits(bits_of(number)));
  }

  Term value;
  bool is_double;
  Term word;
  Term magnitude;
};

Term signed_float_code(const FloatBits& x, const Cast& op) {
  const NarrowFloat format = narrow_float(op.to);
  const std::uint64_t sign = 1U << (bits_in(op.to) - 1);
  const int dropped = x.fraction_bits() - format.fraction_bits;
  const Term is_odd = (x.magnitude >> dropped) & 1;
  const Term rounded = (x.magnitude + x.word.bits((1ULL << (dropped - 1)) - 1) + is_odd) >> dropped;
  const Term normal = rounded - x.word.bits((x.bias() - format.bias) << format.fraction_bits);
  const Term steps = x.magnitude.reinterpreted(x.value.type()) *
                     std::ldexp(1.0, format.bias - 1 + format.fraction_bits);
  Term code = x.is_below(std::ldexp(1.0, 1 - format.bias))
                  .picks(steps.apply(ElementOp::Round).as(x.word.type()), normal);
  code =
      (code > format.largest).picks(code.bits(op.saturate ? format.largest : format.beyond), code);
  code = x.is_above(HUGE_VAL).picks(code.bits(format.nan), code);

  const bool lacks_negative_zero = format.nan == sign && op.to != DataType::Float4E2M1;
  const Term takes_sign =
      x.word.apply(ElementOp::NotEqual, x.magnitude)
          .apply(ElementOp::And, code.apply(ElementOp::GreaterEqual, lacks_negative_zero ? 1 : 0));
  return takes_sign.picks(code.apply(ElementOp::BitwiseOr, code.bits(sign)), code);
}

// Code c stands for 2^(c - 127), and 255 for NaN. The sign is dropped.
Term exponent_code(const FloatBits& x, const Cast& op) {
  using enum ExponentRounding;
  constexpr double kLeast = 0x1p-127;
  constexpr std::uint64_t kNan = 255;
  const std::uint64_t binade = 1ULL << x.fraction_bits();
  const std::uint64_t carry = op.rounding == Up        ? binade - 1
                              : op.rounding == Nearest ? binade / 2
                                                       : 0;
  const Term normal =
      ((x.magnitude + x.word.bits(carry)) >> x.fraction_bits()) - x.word.bits(x.bias() - 127);
  // The least value is a subnormal float32, whose exponent field says nothing.
  const std::uint64_t first_of_code_one =
      op.rounding == Up ? x.bits_of(kLeast) + 1
                        : x.bits_of((op.rounding == Nearest ? 1.5 : 2) * kLeast);
  const Term small = x.magnitude.apply(ElementOp::GreaterEqual, x.word.bits(first_of_code_one));
  Term code = x.is_below(2 * kLeast).picks(small.as(x.word.type()), normal);
  code = code.at_most(op.saturate ? kNan - 1 : kNan);
  code = x.is_below(kLeast).picks(code.bits(op.saturate ? 0 : kNan), code);
  return x.is_above(HUGE_VAL).picks(code.bits(kNan), code);
}

Term encoded(Term x, const Cast& op) {
  if (kNarrowIntegers.contains(op.to)) {
    const bool is_whole = kIntegers.contains(x.type()) || x.type() == DataType::Bool;
    return (is_whole ? x : x.as(DataType::Int32)).as(DataType::Uint8) &
           ((1U << bits_in(op.to)) - 1);
  }
  const FloatBits source(
      x.as(real_type_of(x.type()) == DataType::Double ? DataType::Double : DataType::Float));
  return (op.to == DataType::Float8E8M0 ? exponent_code(source, op) : signed_float_code(source, op))
      .as(DataType::Uint8);
}

Term bits_of_signed_float(Term code, DataType type) {
  const NarrowFloat format = narrow_float(type);
  const int width = bits_in(type);
  const std::uint32_t sign = 1U << (width - 1);
  const auto bits_of = [&](double number) {
    return code.bits(element_bits(DataType::Float, number));
  };
  const Term magnitude = code & (sign - 1);
  const Term normal =
      (magnitude << (23 - format.fraction_bits)) + code.bits((127ULL - format.bias) << 23);
  const Term subnormal =
      magnitude.as(DataType::Float) * std::ldexp(1.0, 1 - format.bias - format.fraction_bits);
  Term bits = (magnitude < 1U << format.fraction_bits)
                  .picks(subnormal.reinterpreted(DataType::Uint32), normal);
  bits = (magnitude > format.largest).picks(bits_of(HUGE_VAL), bits);
  bits = bits.apply(ElementOp::BitwiseOr, (code & sign) << (32 - width));
  if (type == DataType::Float4E2M1) return bits;
  const Term is_nan =
      format.nan == sign
          ? code.apply(ElementOp::Equal, sign)
          : magnitude > (format.beyond == format.nan ? format.largest : format.beyond);
  return is_nan.picks(bits_of(NAN), bits);
}

Term bits_of_exponent(Term code) {
  const auto bits_of = [&](double number) {
    return code.bits(element_bits(DataType::Float, number));
  };
  return (code > 254).picks(bits_of(NAN), (code << 23).at_least(bits_of(0x1p-127)));
}

// As float32, int8 or uint8.
Term decoded(Term byte, DataType type) {
  if (kNarrowIntegers.contains(type)) {
    const int unused = 8 - bits_in(type);
    return (byte << unused).as(byte_type_of(type)) >> unused;
  }
  const Term code = byte.as(DataType::Uint32);
  return (type == DataType::Float8E8M0 ? bits_of_exponent(code) : bits_of_signed_float(code, type))
      .reinterpreted(DataType::Float);
}

}  // namespace

View as_stored(View view) {
  if (kNarrowTypes.contains(view.type)) view.type = DataType::Uint8;
  return view;
}

Launches lower_narrow_cast(const Cast& op, const View& x, const View& output) {
  const View stored = as_stored(x);
  Expression expression;
  Term value{&expression, expression.input(0, stored.type)};
  if (kNarrowTypes.contains(x.type)) value = decoded(value, x.type);
  value = kNarrowTypes.contains(op.to) ? encoded(value, op) : value.as(op.to);
  return only(map_launch(std::move(expression), value.value, {&stored, 1}, as_stored(output)));
}

Launches lower_narrow_dequantize(Views inputs, const View& output) {
  const DataType type = output.type == DataType::Double ? DataType::Double : DataType::Float;
  Expression expression;
  const auto number = [&](int input) {
    return decoded({&expression, expression.input(input, DataType::Uint8)}, inputs[0].type)
        .as(type);
  };
  const Term zero_point = number(2);
  const Term steps = number(0) - zero_point;
  const Term scale = Term{&expression, expression.input(1, output.type)}.as(type);
  const Term result = (steps * scale).as(output.type);
  const std::array stored{as_stored(inputs[0]), inputs[1], as_stored(inputs[2])};
  return only(map_launch(std::move(expression), result.value, stored, output));
}

}  // namespace tercet::operators
