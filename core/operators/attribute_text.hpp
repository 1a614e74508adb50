// An operator's attributes as text.
#pragma once

#include <string>

#include "core/operators/symbolic_operator.hpp"

namespace tercet {

/// All that its name and its result's type and shape leave open, but for defaults: "axis=1,
/// step=2".
std::string attribute_text(const SymbolicOperator& op);

}  // namespace tercet
