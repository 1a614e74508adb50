// The graph, as Graph::capture and the ONNX reader build it. It holds no concrete shapes.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "core/base/internals.hpp"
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

/// Stands for the graph itself, where the number of a loop is expected.
inline constexpr int kNoLoop = -1;

/// ONNX's Loop and Scan. The nodes of its body lie in the same graph as all others, and may read
/// any value from around it. It ends at its limit, at a false condition, or after the last rows.
struct Loop {
  /// A value that each trip hands to the next.
  struct Carried {
    int first;
    int current;  ///< In the body, like `next`.
    int next;
    int last;
  };
  /// A tensor around the loop, of which each trip reads or gives one row.
  struct Rows {
    int whole;
    int row;
    std::int64_t axis = 0;  ///< Of the whole.
    bool is_backward = false;
    TensorInfo declared_row{};  ///< For a result with no rows. Its type may be Undefined.
  };

  int trip_limit = kNoValue;
  int first_condition = kNoValue;
  int next_condition = kNoValue;
  int trip = kNoValue;  ///< The body's counter, from 0.
  Dims trip_shape{};
  std::vector<Carried> carried{};
  std::vector<Rows> scanned{};
  std::vector<Rows> stacked{};

  /// What it takes from around it, but for what the body reads.
  std::vector<int> operands() const;
  /// What it gives its body, and what it gets back.
  std::vector<int> parameters() const;
  std::vector<int> results() const;
};

struct Node {
  /// A model's node may become two, of which the second is Whole or Repeats.
  enum class Role : std::uint8_t {
    Whole,
    Decides,  ///< Reads a condition, and gives it as a constant bool.
    Counts,   ///< Gives a count that the next node reads. The host never does this node's work.
    // The lowerings of these two stand for one trip, and serve only to check a graph.
    Enters,   ///< Reads a loop's operands, and gives its parameters.
    Repeats,  ///< Reads those operands and the body's results, and gives the loop's outputs.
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
  int enclosing_loop = kNoLoop;
  int repeated_loop = kNoLoop;

  bool is_first_of_two() const { return role != Role::Whole && role != Role::Repeats; }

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
  std::vector<Loop> loops;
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
  /// `output "y"`, or `the result of node "conv1" (Conv)`.
  std::string describe_value(int value) const;
};

}  // namespace tercet
