// The graph, as Graph::capture and the ONNX reader build it. It holds no concrete shapes.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "core/internals.hpp"
#include "tercet/graph.hpp"

namespace tercet {

class Structure;

/// Values are numbered from 0. This stands for an optional input or output that is left out.
inline constexpr int kNoValue = -1;

/// A node's meaning, written with the public operator functions. The planner calls it with symbolic
/// tensors once shapes are known; what it derives from constants and shapes alone is computed on
/// the spot. It may read the values of an input, which then become part of the plan's key. An input
/// that is left out is undefined.
using Lowering = std::function<std::vector<Tensor>(const std::vector<Tensor>& inputs)>;

/// One side of an If. The nodes of all branches lie in one graph, and a plan skips those that are
/// not taken. Their outputs are then undefined.
struct Branch {
  int decision = kNoValue;  ///< The output of a Decides node, or none outside all branches.
  bool side = false;
};

struct Node {
  /// A model's node may become two, of which the second is Whole.
  enum class Role : std::uint8_t {
    Whole,
    Decides,  ///< Reads a condition, and gives it as a constant bool.
    Counts,   ///< Gives a count that the next node reads. The host never does this node's work.
  };

  std::string name;  ///< May be empty, or the same as another's.
  std::string op;
  std::vector<int> inputs;
  std::vector<int> outputs;
  Lowering lower;             ///< Null if Tercet cannot run the node.
  std::string unsupported{};  ///< Why not.
  /// Its operators on its first input reach the tape even if that is constant, for passes to match.
  bool is_never_folded = false;
  Role role = Role::Whole;
  Branch branch{};

  /// Calls `visit` with each value that must be known first.
  template <class Visitor>
  void for_each_read(const Visitor& visit) const {
    for (const int value : inputs) {
      if (value != kNoValue) visit(value);
    }
    if (branch.decision != kNoValue) visit(branch.decision);
  }
};

/// For a graph that takes or gives tensors of other layouts than Strided. Its nodes see only their
/// values, and index arrays that are further inputs.
struct GraphBoundary {
  struct Crossing {
    std::vector<Tensor> inputs;                             ///< For the nodes.
    std::vector<std::shared_ptr<const Structure>> outputs;  ///< Null for a Strided one.
  };

  std::vector<ValueInfo> inputs;  ///< As the caller sees them.
  std::vector<ValueInfo> outputs;
  std::vector<TensorInfo> examples;  ///< Of the nodes' inputs.
  std::function<Crossing(const std::vector<Tensor>&)> cross;
};

struct detail::GraphState {
  std::vector<ValueInfo> inputs;
  std::vector<ValueInfo> outputs;
  std::vector<int> input_values;
  std::vector<int> output_values;
  std::vector<std::pair<int, Tensor>> constants;  ///< On the CPU.
  std::vector<Node> nodes;                        ///< Each comes after those that it reads.
  int value_count = 0;
  std::vector<ValueInfo> overridable_weights;  ///< Constants that the model also lists as inputs.
  std::vector<int> overridable_values;
  /// It was imported, and follows ONNX Runtime where that is more lenient than the operators are. A
  /// captured graph gives just what its direct calls would.
  bool is_model = false;
  std::shared_ptr<const GraphBoundary> boundary{};

  /// The node's name, or "#N" for its position.
  std::string name_of(int node) const;
  /// For messages: `node "conv1" (Conv)`.
  std::string describe(int node) const;
};

}  // namespace tercet
