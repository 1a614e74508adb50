// The pass that needs no input shapes, and runs once for a session.
#pragma once

#include <utility>
#include <vector>

#include "core/backend.hpp"
#include "core/ir/constant_budget.hpp"
#include "core/ir/graph.hpp"

namespace tercet {

/// Null unless Tercet lacks the node.
inline const std::string* why_it_cannot_run(const Operation& node) {
  const Composite* composite = node.composite();
  return composite != nullptr && composite->definition == nullptr ? &composite->unsupported
                                                                  : nullptr;
}

/// Some of a graph's nodes, in order, and the constants that they and the outputs read.
struct FoldedGraph {
  const GraphState& graph;
  std::vector<int> nodes;
  std::vector<std::pair<int, Tensor>> constants;
};

/// Drops the nodes that no output needs, and computes those that depend on constants alone. Throws
/// if the graph has an unsupported node.
FoldedGraph fold_constants(const GraphState& graph, const BackendPtr& cpu);

/// Every node, as it is.
FoldedGraph whole_graph(const GraphState& graph, const BackendPtr& cpu);

/// The most elements in a node's result, views included. Merely reading more takes minutes.
inline constexpr std::int64_t kMaxResultElements = std::int64_t{1} << 34;

/// Records or runs an operator, or a composite's decomposition, and checks that it gives each
/// result that the node names.
std::vector<Tensor> apply_node(const Operation& node, const Inputs& inputs, const BackendPtr& cpu);

/// Whether a node's operators on this operand of its are to be recorded rather than run, so that
/// they can be rewritten, and their results shared between stages.
bool is_to_be_recorded(const Operation& node, int value, const Tensor& operand);

/// The values of a graph's tensors while its nodes are visited in turn. Each is released after its
/// last reader among `folded.nodes`, unless it is an output. The inputs start as unknown.
class NodeValues {
 public:
  /// Whether a node's branch is taken.
  enum class Reach { Taken, NotTaken, Undecided };

  NodeValues(const FoldedGraph& folded, BackendPtr cpu);

  /// Undefined if it is unknown, or lies in a branch that is not taken.
  const Tensor& operator[](int value) const { return values_[value]; }
  bool is_known(int value) const { return !is_unknown_[value]; }
  void set(int value, Tensor tensor);

  Reach reach_of(int node) const;
  bool has_inputs_of(int node) const;
  /// Whether it reads a constant that takes little memory, but long to go through.
  bool reads_vast_broadcast(int node) const;

  /// As apply_node(). If that throws, nothing has changed.
  void apply(int node);
  /// Leaves its outputs undefined.
  void skip(int node);
  /// Makes its outputs unknown, and keeps its inputs.
  void put_off(int node);

 private:
  void release_inputs_of(const Operation& node);

  const GraphState& graph_;
  BackendPtr cpu_;
  std::vector<Tensor> values_;
  std::vector<bool> is_unknown_;
  std::vector<int> readers_left_;
  ConstantBudget budget_;
};

}  // namespace tercet
