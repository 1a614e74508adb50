// The activation functions of a recurrent layer, from its attributes.
#pragma once

#include <initializer_list>
#include <string_view>
#include <vector>

#include "core/operators/lowered_operators.hpp"
#include "onnx/operators/node_reader.hpp"

namespace tercet::onnx {

/// As many as `defaults` for each direction in turn.
std::vector<GateFunction> read_gate_functions(NodeReader& node, int directions,
                                              std::initializer_list<std::string_view> defaults);

}  // namespace tercet::onnx
