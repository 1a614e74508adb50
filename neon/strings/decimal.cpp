#include "neon/strings/decimal.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <limits>
#include <tuple>

namespace tercet::neon {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr std::uint64_t kLargest = std::numeric_limits<std::uint64_t>::max();

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kSpace = " \t\n\v\f\r";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

// `word` is in lower-case letters.
bool spells(std::string_view text, std::string_view word) {
  return std::ranges::equal(text, word, [](char c, char letter) { return (c | 0x20) == letter; });
}

// The take functions remove what they find from the start of `text`.
bool take_one_of(std::string_view& text, std::string_view characters) {
  if (text.empty() || characters.find(text.front()) == std::string_view::npos) return false;
  text.remove_prefix(1);
  return true;
}

// True for a minus.
bool take_sign(std::string_view& text) { return !take_one_of(text, "+") && take_one_of(text, "-"); }

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits;
}

// Of digits alone.
std::uint64_t saturated_value(std::string_view digits) {
  std::uint64_t value = kLargest;
  std::from_chars(digits.data(), digits.data() + digits.size(), value);
  return value;
}

std::optional<std::int64_t> take_exponent(std::string_view& text) {
  constexpr std::uint64_t kBeyondAnyText = std::uint64_t{1} << 60;
  if (!take_one_of(text, "eE")) return 0;
  const bool is_negative = take_sign(text);
  const std::string_view digits = take_digits(text);
  if (digits.empty()) return std::nullopt;
  const auto size = static_cast<std::int64_t>(std::min(saturated_value(digits), kBeyondAnyText));
  return is_negative ? -size : size;
}

}  // namespace

std::optional<Decimal> Decimal::parse(std::string_view text) {
  text = trimmed(text);
  Decimal number;
  number.is_negative_ = take_sign(text);
  if (spells(text, "inf") || spells(text, "infinity")) {
    number.kind_ = Kind::Infinite;
  } else if (spells(text, "nan")) {
    number.kind_ = Kind::NaN;
  } else if (!number.read_finite(text)) {
    return std::nullopt;
  }
  return number;
}

std::optional<Decimal> Decimal::parse_truth(std::string_view text) {
  text = trimmed(text);
  return parse(spells(text, "true") ? "1" : spells(text, "false") ? "0" : text);
}

bool Decimal::read_finite(std::string_view text) {
  const std::string_view whole = take_digits(text);
  const std::string_view fraction = take_one_of(text, ".") ? take_digits(text) : "";
  const std::optional<std::int64_t> scale = take_exponent(text);
  if (!scale || !text.empty() || (whole.empty() && fraction.empty())) return false;

  digits_.append(whole).append(fraction);
  digits_.erase(0, digits_.find_first_not_of('0'));
  exponent_ = digits_.empty() ? 0 : *scale + std::ssize(digits_) - std::ssize(fraction);
  digits_.erase(digits_.find_last_not_of('0') + 1);
  return true;
}

double Decimal::nearest() const {
  double magnitude = kind_ == Kind::NaN ? std::numeric_limits<double>::quiet_NaN() : kInfinity;
  if (kind_ == Kind::Finite) {
    if (exponent_ <= 0) magnitude = 0;  // What is out of range leaves `magnitude` as it is.
    const std::string text = "0." + digits_ + "e" + std::to_string(exponent_);
    std::from_chars(text.data(), text.data() + text.size(), magnitude);
  }
  return is_negative_ ? -magnitude : magnitude;
}

// Only a float64 that is a tie in the narrower type can mislead. It is moved one step towards the
// number, unless it is the number.
double Decimal::for_narrowing() const {
  constexpr std::uint64_t kClearInEveryTie = (1U << (53 - 25)) - 1;
  const double value = nearest();
  if (!std::isnormal(value) || (std::bit_cast<std::uint64_t>(value) & kClearInEveryTie) != 0) {
    return value;
  }
  const std::strong_ordering order = compare_magnitude(value);
  if (std::is_eq(order)) return value;
  return std::nextafter(value, std::is_lt(order) ? 0 : std::copysign(kInfinity, value));
}

// Neither is zero.
std::strong_ordering Decimal::compare_magnitude(double value) const {
  constexpr int kExactDigits = 120;  // Enough for every tie between two float32 values.
  std::array<char, kExactDigits + 16> text;
  const char* const end = std::to_chars(text.data(), text.data() + text.size(), std::abs(value),
                                        std::chars_format::scientific, kExactDigits)
                              .ptr;
  Decimal other;
  other.read_finite({text.data(), end});
  return std::tie(exponent_, digits_) <=> std::tie(other.exponent_, other.digits_);
}

// Of the magnitude, saturated.
std::uint64_t Decimal::whole_part() const {
  constexpr std::int64_t kMostDigits = 20;
  if (kind_ == Kind::Infinite || exponent_ > kMostDigits) return kLargest;
  if (exponent_ <= 0) return 0;
  std::string whole = digits_;
  whole.resize(exponent_, '0');
  return saturated_value(whole);
}

std::uint64_t Decimal::to_integer(std::int64_t least, std::uint64_t most) const {
  if (!is_negative_) return std::min(whole_part(), most);
  return -std::min(whole_part(), -static_cast<std::uint64_t>(least));
}

}  // namespace tercet::neon
