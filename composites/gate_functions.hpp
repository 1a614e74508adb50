// The activation functions of a recurrent layer, from its attributes.
#pragma once

#include <initializer_list>
#include <string_view>
#include <vector>

#include "composites/operands.hpp"
#include "core/operators/lowered_operators.hpp"

namespace tercet::composites {

/// As many as `defaults` for each direction in turn.
std::vector<GateFunction> read_gate_functions(AttributeReader& node, int directions,
                                              std::initializer_list<std::string_view> defaults);

}  // namespace tercet::composites
