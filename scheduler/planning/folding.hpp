// The part of planning that needs no input shapes, and is done once per session.
#pragma once

#include <utility>
#include <vector>

#include "core/backend.hpp"
#include "core/graph.hpp"

namespace tercet {

/// Some of a graph's nodes, in order, and the constants that they and the outputs read.
struct FoldedGraph {
  const GraphState& graph;
  std::vector<int> nodes;
  std::vector<std::pair<int, Tensor>> constants;
};

/// Drops the nodes that no output needs, and computes those that depend on constants alone. Throws
/// if the graph has an unsupported node.
FoldedGraph fold_constants(const GraphState& graph, const BackendPtr& cpu);

/// Those of `nodes` that the values `outputs` depend on. `needed` is set for all values among them.
std::vector<int> live_nodes(const GraphState& graph, const std::vector<int>& nodes,
                            const std::vector<int>& outputs, std::vector<bool>& needed);

/// Every node, as it is.
FoldedGraph whole_graph(const GraphState& graph, const BackendPtr& cpu);

/// The values of a graph's tensors while its nodes are lowered in turn. Each is released after its
/// last reader among `folded.nodes`, unless it is an output.
class NodeValues {
 public:
  explicit NodeValues(const FoldedGraph& folded);

  Tensor& operator[](int value) { return values_[value]; }

  bool has_inputs_of(int node) const;
  /// Calls the node's lowering.
  void lower(int node);

 private:
  const GraphState& graph_;
  std::vector<Tensor> values_;
  std::vector<int> readers_left_;
};

}  // namespace tercet
