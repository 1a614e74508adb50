// Attributes whose text names one of a few choices.
#pragma once

#include <initializer_list>
#include <string>
#include <utility>

#include "composites/operands.hpp"
#include "core/base/fail.hpp"

namespace tercet::composites {

/// The first choice is the default.
template <class T>
T read_choice(AttributeReader& node, std::string_view name,
              std::initializer_list<std::pair<std::string_view, T>> choices) {
  const std::string_view given = node.text(name).value_or(choices.begin()->first);
  std::string known;
  for (const auto& [text, value] : choices) {
    if (text == given) return value;
    known.append(known.empty() ? "" : ", ").append(text);
  }
  fail(ErrorCode::InvalidFile, "{} is {}; it must be one of {}", name, quote(given), known);
}

}  // namespace tercet::composites
