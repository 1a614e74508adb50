#include "core/base/number_text.hpp"

#include <array>
#include <charconv>
#include <cmath>

namespace tercet {
namespace {

template <class T, class... Precision>
std::string to_text(T value, std::chars_format format, Precision... precision) {
  std::array<char, 48> text{};
  return {text.data(), std::to_chars(text.begin(), text.end(), value, format, precision...).ptr};
}

// `shortest` has the digits to show. NumPy writes an exponent from `exponent_from` on, where a
// plain number would end in zeros that mean nothing.
template <class T>
std::string lay_out(T shortest, double exact, double exponent_from) {
  if (std::isnan(exact)) return "nan";
  const double magnitude = std::abs(exact);
  if (magnitude != 0 && (magnitude < 1e-4 || magnitude >= exponent_from)) {
    return to_text(shortest, std::chars_format::scientific);
  }
  const std::string plain = to_text(shortest, std::chars_format::fixed);
  return plain.find('.') == std::string::npos ? plain + ".0" : plain;
}

template <class Half>
std::string half_text(Half value) {
  constexpr int kEnoughDigits = 5;
  const double exact = static_cast<float>(value);
  double shortest = exact;
  const auto reads_back = [&](double near, int digits) {
    const std::string text = to_text(near, std::chars_format::scientific, digits - 1);
    std::from_chars(text.data(), text.data() + text.size(), shortest);
    return Half::from(shortest).bits == value.bits;
  };
  for (int digits = 1; digits <= kEnoughDigits && std::isfinite(exact); ++digits) {
    // At a power of two the gap above is the wider, so the farther decimal may be the one that
    // fits.
    const double above = static_cast<float>(Half{static_cast<std::uint16_t>(value.bits + 1)});
    if (reads_back(exact, digits) || reads_back(exact + (above - exact) / 4, digits)) break;
  }
  return lay_out(shortest, exact, 1e3);
}

}  // namespace

std::string float_text(double value) { return lay_out(value, value, 1e16); }
std::string float_text(float value) { return lay_out(value, value, 1e6); }
std::string float_text(Float16 value) { return half_text(value); }
std::string float_text(BFloat16 value) { return half_text(value); }

}  // namespace tercet
