// A program as text, for `tercet check --print-graph`.
#pragma once

#include <span>
#include <string>

#include "core/ir/graph.hpp"

namespace tercet {

/// A line for each operation, and for each other value where it is first needed:
/// `%2 = add(%0, %1) : float32[s0, 3]  # "bias"`. `inputs` are the graph's values that the
/// program's inputs stand for.
std::string text_of(const Program& program, const GraphState& graph, std::span<const int> inputs);

/// `  # "first", "second"`, or nothing.
std::string comment_on(const GraphState& graph, std::span<const int> nodes);

/// "a, b, c".
template <class Items, class TextOf>
std::string comma_separated(const Items& items, const TextOf& text_of_item) {
  std::string text;
  for (const auto& item : items) text.append(text.empty() ? "" : ", ").append(text_of_item(item));
  return text;
}

}  // namespace tercet
