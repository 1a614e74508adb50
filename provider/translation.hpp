// Describing ONNX Runtime's nodes as the importer's own messages, so that one set of definitions
// serves files and the provider.
#pragma once

#include <span>

#include "provider/runtime.hpp"
#include "tercet/graph.hpp"

namespace tercet::provider {

using Values = std::vector<Ort::ConstValueInfo>;

/// What a node reads, its subgraphs included, and what it gives. None is left out or null.
Values values_read_by(const Ort::ConstNode& node);
Values values_given_by(const Ort::ConstNode& node);

/// Whether it is a tensor that a fused node's inputs and outputs can carry as it is.
bool can_cross(const Ort::ConstValueInfo& value);

/// The nodes of `part`, with the inputs and outputs of the node that stands for them. It has its
/// own copy of the weights.
Graph import_part(const Ort::ConstGraph& part, const Ort::ConstNode& fused);

/// Empty if Tercet runs the node. `graph` gives its opset.
std::string why_left_out(const Ort::ConstGraph& graph, const Ort::ConstNode& node);

}  // namespace tercet::provider
