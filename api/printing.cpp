#include <ostream>

#include "api/layouts/structure.hpp"
#include "core/base/fail.hpp"
#include "core/base/number_text.hpp"
#include "core/tensor/container.hpp"
#include "core/tensor/handles.hpp"
#include "core/tensor/visit_type.hpp"
#include "tercet/functions.hpp"

namespace tercet {
namespace {

constexpr std::int64_t kMostShownWhole = 64;
constexpr std::size_t kMostCharacters = 2000;  // Many short axes leave nothing to elide.
constexpr std::int64_t kShownAtEachEnd = 3;

std::string format_element(const Tensor& element) {
  if (kNarrowTypes.contains(element.type()))
    return format_element(
        cast(element, kNarrowFloats.contains(element.type()) ? DataType::Float : DataType::Int32));
  return visit_type(element.type(), [&]<class T>(std::type_identity<T>) {
    const T value = element.to_vector<T>()[0];
    if constexpr (std::is_integral_v<T>) {
      return fmt::format("{}", value);
    } else if constexpr (std::is_same_v<T, std::string>) {
      return quote(value);
    } else if constexpr (detail::ComplexNumber<T>) {
      const std::string imaginary = float_text(value.imag());
      return fmt::format("{}{}{}j", float_text(value.real()), imaginary[0] == '-' ? "" : "+",
                         imaginary);
    } else {
      return float_text(value);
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

std::string text_of_sequence(const Tensor& sequence) {
  std::string text;
  for (const Tensor& item : items_in(sequence)) {
    if (text.size() > kMostCharacters) {
      text += ", ...";
      break;
    }
    text += (text.empty() ? "" : ", ") + to_string(item);
  }
  return fmt::format("a sequence of {} ({})", items_in(sequence).size(), text);
}

}  // namespace

std::string to_string(const Tensor& tensor) {
  if (!tensor.defined()) return "undefined";
  if (tensor.is_none()) return "none";
  if (tensor.is_sequence()) return text_of_sequence(tensor);
  std::string text = to_string(tensor.info());
  if (layouts::is_symbolic(tensor)) return text;
  if (tensor.layout() != Layout::Strided) {
    const layouts::Pattern& pattern = layouts::pattern_of(tensor);
    if (pattern.offsets.defined()) text += ", offsets " + to_string(pattern.offsets);
    if (pattern.indices.defined()) text += ", indices " + to_string(pattern.indices);
    return text + ", values " + to_string(tensor.values());
  }
  if (tensor.size() == 0) return text;
  text += ' ';
  append_values(tensor.to(Device()), tensor.size() > kMostShownWhole, text);
  return text;
}

std::ostream& operator<<(std::ostream& stream, const Tensor& tensor) {
  return stream << to_string(tensor);
}

}  // namespace tercet
