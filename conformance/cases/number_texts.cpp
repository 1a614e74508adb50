#include "conformance/cases/number_texts.hpp"

#include <array>
#include <cstdio>

#include "core/base/fail.hpp"
#include "core/tensor/types.hpp"

namespace tercet::conformance {
namespace {

using Texts = std::vector<std::string>;

void add_both_signs(Texts& texts, const std::string& magnitude) {
  texts.insert(texts.end(), {magnitude, "-" + magnitude});
}

// A tie in all its digits, and decimals so near it on each side that a wider float would lose them.
void add_tie(Texts& texts, long double tie) {
  std::array<char, 800> buffer{};  // A tie of float64 has at most 768 digits.
  std::snprintf(buffer.data(), buffer.size(), "%.780Le", tie);
  const std::string text = buffer.data();
  const std::string exponent = text.substr(text.find('e'));
  std::string digits = text.substr(0, text.find('e'));
  digits.erase(digits.find_last_not_of('0') + 1);

  add_both_signs(texts, digits + "0" + exponent);
  add_both_signs(texts, digits + std::string(40, '0') + "1" + exponent);
  --digits[digits.find_last_not_of('.')];
  add_both_signs(texts, digits + std::string(40, '9') + exponent);
}

void add_float_ties(Texts& texts, DataType to) {
  const FloatFormat format = format_of(to);
  std::vector<Bits> uppers{1, 2, format.min_normal(), from_real(to, 1), from_real(to, 1) + 1};
  Random random(to_string(to));
  while (uppers.size() < 40) uppers.push_back(1 + random.bits() % (format.infinity() - 1));
  const auto value = [&](Bits bits) -> long double { return to_real(to, bits); };
  for (const Bits upper : uppers) add_tie(texts, (value(upper - 1) + value(upper)) / 2);
  const Bits largest = format.infinity() - 1;
  add_tie(texts, value(largest) + (value(largest) - value(largest - 1)) / 2);
}

void add_integer_limits(Texts& texts) {
  for (const int bit : {7, 8, 15, 16, 24, 31, 32, 53, 63, 64}) {
    for (const int nudge : {-2, -1, 0, 1}) {
      const Integer value = (Integer{1} << bit) + nudge;
      for (const char* ending : {"", ".0", ".5", ".99999999999999999999999", "0e-1", "e0"}) {
        add_both_signs(texts, fmt::format("{}{}", value, ending));
      }
    }
  }
}

std::string random_digits(Random& random, std::int64_t most) {
  std::string digits(1 + random.below(most), '0');
  for (char& digit : digits) digit = static_cast<char>('0' + random.below(10));
  return digits;
}

std::string random_decimal(Random& random) {
  std::string text = std::array{"", "-", "+"}[random.below(3)];
  const std::int64_t most_digits = random.one_in(2) ? 3 : 20;
  text += random_digits(random, most_digits);
  if (random.one_in(2)) text += "." + random_digits(random, 5);
  if (random.one_in(2)) return text;
  const std::int64_t reach = std::array{5, 45, 330}[random.below(3)];
  return fmt::format("{}e{}", text, random.below(2 * reach) - reach);
}

}  // namespace

Texts edge_texts(DataType to) {
  Texts texts{"+1", "+0.5e+1", "+inf", " 7", "7 ", "\t-2.5\r\n", " nan "};
  for (const char* magnitude : {"0",        "0.0",
                                "0e999",    "007",
                                "1.",       ".5",
                                "0.9",      "1.5",
                                "2.5",      "1E2",
                                "1e-2",     "12.5e1",
                                "1e19",     "1e20",
                                "1e999",    "1e-999",
                                "inf",      "INF",
                                "Infinity", "nan",
                                "NaN",      "1e99999999999999999999"}) {
    add_both_signs(texts, magnitude);
  }
  if (to == DataType::Bool) texts.insert(texts.end(), {"true", "True", "false", "False"});
  if (kFloats.contains(to)) add_float_ties(texts, to);
  add_integer_limits(texts);
  return texts;
}

Fill any_decimals() {
  return [](Array& x, Random& random) {
    for (std::int64_t i = 0; i < x.size(); ++i) x.text(i) = random_decimal(random);
  };
}

}  // namespace tercet::conformance
