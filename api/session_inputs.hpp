// Matching a caller's tensors with what a graph declares.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "tercet/session.hpp"

namespace tercet {

/// Throws unless the graph takes these inputs. Returns them or, if as_input() changes one,
/// `reshaped`, which then holds them all.
const std::vector<Tensor>& checked_inputs(const Graph& graph, const std::vector<Tensor>& inputs,
                                          std::vector<Tensor>& reshaped);

/// What a run makes of one input, or throws. A sequence becomes one of the run's own.
Tensor as_input(const Graph& graph, const ValueInfo& declared, const Tensor& given);

/// Throws unless the graph's input `declared` can be such a tensor. Returns the shape that the
/// graph sees: a model's scalar may be given as a list of one, as in ONNX Runtime.
Dims shape_as_input(const Graph& graph, const ValueInfo& declared, const TensorInfo& given);

/// Throws if the graph has no such input.
std::size_t position_of(const std::string& input, const Graph& graph);

/// In the graph's order. One that is not given is undefined.
std::vector<Tensor> in_graph_order(const std::vector<NamedTensor>& inputs, const Graph& graph);

/// The graph's overridable weights that `inputs` name, in the graph's order.
template <class Input>
std::vector<std::string> weights_among(const std::vector<Input>& inputs, const Graph& graph) {
  std::vector<std::string> names;
  // The usual run, with just the inputs, looks at none of what may be hundreds of weights.
  if (std::ranges::equal(inputs, graph.inputs(), {}, &Input::name, &ValueInfo::name)) return names;
  for (const ValueInfo& weight : graph.overridable_weights()) {
    if (std::ranges::find(inputs, weight.name, &Input::name) != inputs.end())
      names.push_back(weight.name);
  }
  return names;
}

}  // namespace tercet
