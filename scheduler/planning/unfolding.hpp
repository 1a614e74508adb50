// The first step of planning: a graph and its input shapes become a tape of operators.
#pragma once

#include <span>
#include <vector>

#include "core/graph.hpp"
#include "core/tape.hpp"
#include "scheduler/planning/host_values.hpp"

namespace tercet {

/// A graph with its constants and shape arithmetic folded away.
struct Program {
  std::vector<TapeEntry> entries;
  std::vector<int> outputs;
  std::vector<HostRead> reads{};
};

/// Calls the nodes' lowerings one at a time, on symbolic tensors.
class Unfolder {
 public:
  /// An input whose type is Undefined stays unknown.
  Unfolder(const GraphState& graph, std::span<const TensorInfo> inputs, const BackendPtr& cpu,
           Tape::Reader reader);

  /// False if an input is unknown, or comes from a node that was not unfolded.
  bool can_unfold(int node) const;
  void unfold(int node);

  /// The program's outputs are those of the graph's outputs that are known.
  Program finish();

 private:
  const GraphState& graph_;
  std::shared_ptr<Tape> tape_;
  std::vector<Tensor> values_;
};

/// The whole of a graph whose nodes are all supported. An error names its node.
Program unfold_graph(const GraphState& graph, std::span<const Tensor> inputs,
                     const BackendPtr& cpu);

}  // namespace tercet
