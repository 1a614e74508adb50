#include "shaders/limits/optional_features.hpp"

#include <algorithm>
#include <array>
#include <cctype>

namespace tercet {
namespace {

constexpr auto kOptionalTypes =
    std::to_array<std::string_view>({"double", "dvec", "float64_t", "int8_t", "uint8_t", "int16_t",
                                     "uint16_t", "int64_t", "uint64_t", "i64vec", "u64vec"});

// OpenCL C reads 0.5 as a double, where the device has doubles, and as a float on a Mali.
bool is_double_literal(std::string_view word) {
  const bool is_hexadecimal = word.starts_with("0x");
  const bool is_float = word.find_first_of(is_hexadecimal ? "pP" : ".eE") != std::string_view::npos;
  return std::isdigit(word[0]) != 0 && is_float && !word.ends_with('f');
}

bool is_undeclared(std::string_view word, DeviceKind kind, const GpuCapabilities& uses) {
  const std::string_view without_width = word.substr(0, word.find_last_not_of("0123456789") + 1);
  const bool has_halves = uses.float16_storage || uses.float16_arithmetic;
  if (without_width == "half" || without_width == "f16vec" || word == "float16_t")
    return !has_halves;
  if (word == "extension" || word == "EXTENSION")
    return !has_halves && !uses.dot_products && !uses.subgroups;
  if (word.starts_with("subgroup") || word.starts_with("sub_group")) return !uses.subgroups;
  return std::ranges::find(kOptionalTypes, without_width) != kOptionalTypes.end() ||
         (kind == DeviceKind::OpenCl && is_double_literal(word));
}

// Of the name or number at the start of `text`. Zero if something else is there.
std::size_t word_length(std::string_view text) {
  const bool is_number = std::isdigit(static_cast<unsigned char>(text[0])) != 0;
  std::size_t length = 0;
  for (char previous = ' '; length < text.size(); previous = text[length++]) {
    const char c = text[length];
    const bool is_exponents_sign = (c == '-' || c == '+') && (previous == 'e' || previous == 'p');
    const bool continues = std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' ||
                           (is_number && (c == '.' || is_exponents_sign));
    if (!continues) break;
  }
  return length;
}

}  // namespace

std::string_view first_undeclared_feature(const GpuProgramSource& source, DeviceKind kind) {
  std::string_view text = source.text;
  while (!text.empty()) {
    const std::size_t length = word_length(text);
    if (length > 0 && is_undeclared(text.substr(0, length), kind, source.uses))
      return text.substr(0, length);
    text.remove_prefix(text.starts_with("//") ? std::min(text.find('\n'), text.size())
                                              : std::max<std::size_t>(length, 1));
  }
  return {};
}

}  // namespace tercet
