// Formulas and guards as text, for a listing of a graph.
#pragma once

#include <string>
#include <vector>

#include "core/extents/shape.hpp"
#include "core/extents/symbol_table.hpp"

namespace tercet {

/// "384*s0*s1 + 1", "[s0, 12]", "float32[s0, 12]".
std::string formula_text(Extent extent);
std::string formula_text(std::span<const Extent> extents);
std::string formula_text(const SymbolicInfo& info);

/// "2 <= s0 <= 512", "s0 = 7", "s0 != 12". It leaves out those that the others imply, and the limit
/// on a tensor's size.
std::vector<std::string> guard_texts(const SymbolTable& table);

}  // namespace tercet
