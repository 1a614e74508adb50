// A model's node as a composite.
#pragma once

#include <span>

#include "core/ir/composite.hpp"
#include "onnx/weights/model_file.hpp"
#include "onnx/wire/model_proto.hpp"

namespace tercet::onnx {

/// They do not refer to the node. A sparse tensor is made dense.
Attributes attributes_of(const NodeProto& node, ModelFile& file);

/// Throws if the default domain's `opset` is missing or too new.
void check_opset(std::int64_t opset);

struct ReadNode {
  Composite composite;       ///< Of the first step.
  DecompositionSteps steps;  ///< Which have checked its attributes.
};

/// `results` are the node's values. Throws Unsupported for an operator, opset or attribute that
/// Tercet lacks.
ReadNode read_node(const NodeProto& node, std::span<const int> results, std::int64_t opset,
                   ModelFile& file);

}  // namespace tercet::onnx
