// The composites that tie branches and loops into a graph. `name` is that of the node they stand
// for.
#pragma once

#include <string>

#include "core/ir/graph.hpp"

namespace tercet::composites {

/// Reads a condition, and gives it as a constant bool.
Composite deciding(std::string name);
/// Its operands are that decision, the results of one branch, and those of the other.
Composite taking_branch(std::string name);
/// Gives its operands.
Composite passing_on(std::string name);

/// See Operation::Role.
Composite entering(std::string name, const Loop& loop);
Composite repeating(std::string name, const Loop& loop);

}  // namespace tercet::composites
