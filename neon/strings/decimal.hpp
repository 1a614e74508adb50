// Numbers read from text, whatever the locale.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tercet::neon {

/// A number exactly as it was written, so that each conversion rounds only once.
class Decimal {
 public:
  /// Takes plain and scientific notation, and "inf", "infinity" and "nan" in any case; each with an
  /// optional sign, and white space around it.
  static std::optional<Decimal> parse(std::string_view text);
  /// parse(), and "true" as 1 and "false" as 0, in any case.
  static std::optional<Decimal> parse_truth(std::string_view text);

  bool is_zero() const { return kind_ == Kind::Finite && digits_.empty(); }

  /// The nearest float64.
  double nearest() const;
  /// A float64 that rounds to any narrower float as this number does.
  double for_narrowing() const;
  /// Truncated and held within [least, most], in two's complement. NaN gives 0.
  std::uint64_t to_integer(std::int64_t least, std::uint64_t most) const;

 private:
  enum class Kind : std::uint8_t { Finite, Infinite, NaN };

  bool read_finite(std::string_view text);
  std::strong_ordering compare_magnitude(double value) const;
  std::uint64_t whole_part() const;

  Kind kind_ = Kind::Finite;
  bool is_negative_ = false;
  // The magnitude is 0.digits times 10 to the exponent. No zero leads or ends the digits.
  std::string digits_;
  std::int64_t exponent_ = 0;
};

}  // namespace tercet::neon
