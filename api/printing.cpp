#include <fmt/format.h>

#include <charconv>
#include <ostream>

#include "core/fail.hpp"
#include "core/handles.hpp"
#include "core/types.hpp"
#include "tercet/functions.hpp"

namespace tercet {
namespace {

constexpr std::int64_t kMostShownWhole = 64;
constexpr std::size_t kMostCharacters = 2000;  // Many short axes leave nothing to elide.
constexpr std::int64_t kShownAtEachEnd = 3;

// The shortest decimal that reads back as the same 16-bit value.
template <class Half>
std::string format_half(Half value) {
  const auto wide = static_cast<float>(value);
  for (int digits = 1; digits < 6; ++digits) {
    const std::string decimal = fmt::format("{:.{}g}", wide, digits);
    double rounded = 0;
    std::from_chars(decimal.data(), decimal.data() + decimal.size(), rounded);
    if (Half::from(rounded).bits == value.bits) return fmt::format("{}", rounded);
  }
  return fmt::format("{}", wide);
}

std::string format_element(const Tensor& element) {
  return visit_type(element.type(), [&]<class T>(std::type_identity<T>) {
    const T value = element.to_vector<T>()[0];
    if constexpr (std::is_arithmetic_v<T>) {
      return fmt::format("{}", value);
    } else {
      return format_half(value);
    }
  });
}

void append_values(const Tensor& tensor, bool elide, std::string& text) {
  if (tensor.rank() == 0) {
    text += format_element(tensor);
    return;
  }
  const std::int64_t extent = tensor.shape()[0];
  text += '[';
  for (std::int64_t index = 0; index < extent; ++index) {
    if (index > 0) text += ", ";
    if (elide && text.size() > kMostCharacters) {
      text += "...";
      break;
    }
    if (elide && index == kShownAtEachEnd && extent > 2 * kShownAtEachEnd) {
      text += "..., ";
      index = extent - kShownAtEachEnd;
    }
    append_values(squeeze(slice(tensor, 0, index, index + 1), {0}), elide, text);
  }
  text += ']';
}

}  // namespace

std::string to_string(const Tensor& tensor) {
  if (!tensor.defined()) return "undefined";
  std::string text = to_string(tensor.info());
  if (Internal::state(tensor).tape || tensor.size() == 0) return text;
  text += ' ';
  append_values(tensor.to(Device()), tensor.size() > kMostShownWhole, text);
  return text;
}

std::ostream& operator<<(std::ostream& stream, const Tensor& tensor) {
  return stream << to_string(tensor);
}

}  // namespace tercet
