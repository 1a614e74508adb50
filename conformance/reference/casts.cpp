// The reference for casts.
#include <strings.h>

#include <algorithm>
#include <bit>
#include <cfenv>
#include <cmath>
#include <cstdlib>

#include "conformance/narrow_floats.hpp"
#include "conformance/reference/families.hpp"
#include "core/base/fail.hpp"

namespace tercet::conformance {
namespace {

std::string trimmed(const std::string& text) {
  constexpr std::string_view kSpace = " \t\n\v\f\r";
  const std::size_t first = text.find_first_not_of(kSpace);
  if (first == std::string::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) + 1 - first);
}

// Empty unless all of `text` is a number.
template <class Real>
std::optional<Real> read(Real (*parse)(const char*, char**), const std::string& text,
                         int rounding) {
  char* end = nullptr;
  std::fesetround(rounding);
  const Real value = parse(text.c_str(), &end);
  std::fesetround(FE_TONEAREST);
  if (text.empty() || end != text.c_str() + text.size()) return std::nullopt;
  return value;
}

// Of the two doubles around the number, the odd one: it is a tie of no narrower float, and not 0.
double read_sticky(const std::string& text) {
  const double below = read(std::strtod, text, FE_DOWNWARD).value_or(0);
  return std::bit_cast<Bits>(below) % 2 == 1 ? below
                                             : read(std::strtod, text, FE_UPWARD).value_or(0);
}

// A long double holds every integer of 64 bits.
Bits read_integer(DataType type, const std::string& text) {
  const Precise value = read(std::strtold, text, FE_TOWARDZERO).value_or(0);
  if (std::isnan(value)) return 0;
  const auto truncated = static_cast<Integer>(std::clamp(value, -0x1p65L, 0x1p65L));
  return from_integer(type, std::clamp(truncated, lowest(type), highest(type)));
}

Expected cast_from_text(const Array& x, DataType to) {
  Expected expected{Array(TensorInfo{to, x.shape()})};
  for (std::int64_t i = 0; i < x.size(); ++i) {
    const std::optional<Bits> bits = from_text(to, x.text(i));
    if (!bits) reject("expected a number, but got {}", x.describe(i));
    expected.values.set(i, *bits);
  }
  return expected;
}

Expected cast_to_text(const Array& x) {
  Expected expected{Array(TensorInfo{DataType::String, x.shape()})};
  if (kFloats.contains(x.type())) expected.rule = Rule::ReadsBack;
  for (std::int64_t i = 0; i < x.size(); ++i) {
    expected.values.text(i) = kFloats.contains(x.type())   ? fmt::format("{}", x.real(i))
                              : x.type() != DataType::Bool ? x.describe(i)
                              : x.bits(i) != 0             ? "True"
                                                           : "False";
  }
  return expected;
}

Bits cast_real(const Array& x, std::int64_t index, const Cast& op) {
  const bool is_float = (kFloats | kNarrowFloats).contains(x.type());
  if (kNarrowFloats.contains(op.to))
    return rounded_to_narrow(op, is_float ? x.real(index) : static_cast<float>(x.integer(index)));
  if (!is_float) return from_integer(op.to, x.integer(index));
  if (!kNarrowIntegers.contains(op.to)) return from_real(op.to, x.real(index));
  return from_integer(op.to, from_real(DataType::Int32, x.real(index)));
}

Array cast_reals(const Array& x, const Cast& op) {
  Array values(TensorInfo{op.to, x.shape()});
  for (std::int64_t i = 0; i < x.size(); ++i) values.set(i, cast_real(x, i, op));
  return values;
}

Array cast_numbers(const Array& x, const Cast& op) {
  const DataType to = op.to;
  const TensorInfo info{to, x.shape()};
  Array parts = cast_reals(x.parts(), {real_type_of(to), op.saturate, op.rounding});
  if (kComplex.contains(x.type()) == kComplex.contains(to)) {
    return Array::from_parts(info, std::move(parts));
  }
  Array values = Array(info).parts();
  for (std::int64_t i = 0; i < x.size(); ++i) {
    if (kComplex.contains(to)) {
      values.set(2 * i, parts.bits(i));
    } else {
      values.set(i, parts.bits(2 * i) | (to == DataType::Bool ? parts.bits(2 * i + 1) : 0));
    }
  }
  return Array::from_parts(info, std::move(values));
}

}  // namespace

std::optional<Bits> from_text(DataType type, const std::string& text) {
  const std::string word = trimmed(text);
  if (type == DataType::Bool && strcasecmp(word.c_str(), "true") == 0) return 1;
  if (type == DataType::Bool && strcasecmp(word.c_str(), "false") == 0) return 0;
  const std::optional<double> nearest = read(std::strtod, word, FE_TONEAREST);
  if (!nearest) return std::nullopt;
  if (kIntegers.contains(type)) return read_integer(type, word);
  return from_real(type, type == DataType::Double ? *nearest : read_sticky(word));
}

Expected evaluate(const Cast& op, const Inputs& inputs) {
  const Array& x = inputs[0];
  if (op.to == x.type()) return moved(x);
  if (x.type() == DataType::String) return cast_from_text(x, op.to);
  return op.to == DataType::String ? cast_to_text(x) : Expected{cast_numbers(x, op)};
}

Expected evaluate(const CastBits& op, const Inputs& inputs) {
  Array values(TensorInfo{op.to, inputs[0].shape()});
  for (std::int64_t i = 0; i < values.size(); ++i) values.copy_element(i, inputs[0], i);
  return {std::move(values), Rule::SameBits};
}

}  // namespace tercet::conformance
