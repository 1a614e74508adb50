// ONNX asks for nodes in running order, but graph editors do not all keep it.
#pragma once

#include "core/ir/graph.hpp"

namespace tercet::onnx {

/// Puts each node after those that it reads, and otherwise keeps the order. Throws for a cycle.
void sort_nodes(GraphState& graph);

}  // namespace tercet::onnx
