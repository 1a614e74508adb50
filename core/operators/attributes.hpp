// An operator's attributes as text.
#pragma once

#include <string>

#include "tercet/operators.hpp"

namespace tercet {

/// All that its name and its result's type and shape leave open, but for defaults: "axis=1,
/// step=2".
std::string attributes_of(const Operator& op);

}  // namespace tercet
