// Throwing errors with formatted messages.
#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <utility>

#include "tercet/error.hpp"
#include "tercet/tensor.hpp"

namespace tercet {

template <class... Args>
[[noreturn]] void fail(ErrorCode code, fmt::format_string<Args...> format, Args&&... args) {
  throw Error(code, fmt::format(format, std::forward<Args>(args)...));
}

/// fail() with ErrorCode::InvalidArgument.
template <class... Args>
[[noreturn]] void reject(fmt::format_string<Args...> format, Args&&... args) {
  fail(ErrorCode::InvalidArgument, format, std::forward<Args>(args)...);
}

/// Runs `action`, and puts "`context()`: " before the message of an Error that it throws.
template <class Context, class Action>
decltype(auto) in_context(const Context& context, const Action& action) {
  try {
    return action();
  } catch (const Error& error) {
    fail(error.code(), "{}: {}", context(), error.what());
  }
}

/// The status that `check` returns, or the Error that it throws.
template <class Check>
Status as_status(const Check& check) {
  try {
    return check();
  } catch (const Error& error) {
    return {error.code(), error.what()};
  }
}

/// A user's text in quotes, with control characters escaped, so that a message stays one line.
std::string quote(std::string_view text);

/// quote() without the quotes.
std::string escape(std::string_view text);

/// Takes no format specification, and so needs only fmt's light header.
template <class T>
struct ToStringFormatter {
  constexpr auto parse(fmt::format_parse_context& context) { return context.begin(); }
  auto format(const T& value, fmt::format_context& context) const {
    return fmt::format_to(context.out(), "{}", to_string(value));
  }
};

}  // namespace tercet

template <>
struct fmt::formatter<tercet::DataType> : tercet::ToStringFormatter<tercet::DataType> {};
template <>
struct fmt::formatter<tercet::Dims> : tercet::ToStringFormatter<tercet::Dims> {};
template <>
struct fmt::formatter<tercet::Layout> : tercet::ToStringFormatter<tercet::Layout> {};
template <>
struct fmt::formatter<tercet::TensorInfo> : tercet::ToStringFormatter<tercet::TensorInfo> {};
