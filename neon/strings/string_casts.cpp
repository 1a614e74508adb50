#include "neon/strings/string_casts.hpp"

#include <limits>

#include "core/base/number_text.hpp"
#include "neon/strings/decimal.hpp"
#include "neon/visit_real_type.hpp"

namespace tercet::neon {
namespace {

template <class T>
std::string write(const void* element) {
  if constexpr (std::same_as<T, bool>) {
    return *static_cast<const std::uint8_t*>(element) != 0 ? "True" : "False";
  } else if constexpr (std::integral<T>) {
    return std::to_string(*static_cast<const T*>(element));
  } else {
    return float_text(*static_cast<const T*>(element));
  }
}

template <class T>
T value_of(const Decimal& number) {
  if constexpr (std::same_as<T, bool>) {
    return !number.is_zero();
  } else if constexpr (std::integral<T>) {
    using Limits = std::numeric_limits<T>;
    return static_cast<T>(number.to_integer(Limits::min(), Limits::max()));
  } else if constexpr (std::same_as<T, double>) {
    return number.nearest();
  } else if constexpr (std::same_as<T, float>) {
    return static_cast<float>(number.for_narrowing());
  } else {
    return T::from(number.for_narrowing());
  }
}

template <class T>
bool read(std::string_view text, void* element) {
  const std::optional<Decimal> number =
      std::same_as<T, bool> ? Decimal::parse_truth(text) : Decimal::parse(text);
  if (number) *static_cast<T*>(element) = value_of<T>(*number);
  return number.has_value();
}

}  // namespace

TextWriter text_writer(DataType type) {
  return visit_real_type(type, []<class T>(std::type_identity<T>) { return &write<T>; });
}

TextReader text_reader(DataType type) {
  return visit_real_type(type, []<class T>(std::type_identity<T>) { return &read<T>; });
}

}  // namespace tercet::neon
