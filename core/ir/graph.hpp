// A graph, as Graph::capture and the ONNX reader build it: a program, its loops, and what it
// declares.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "core/base/internals.hpp"
#include "core/ir/program.hpp"
#include "tercet/graph.hpp"

namespace tercet {

class Structure;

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

  /// The order of operands().
  enum Operand : std::uint8_t { kTripLimit, kFirstCondition, kFirstCarried };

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
  Program program;  ///< Its constants are on the CPU.
  std::vector<Loop> loops;
  std::vector<ValueInfo> overridable_weights;  ///< Constants that the model also lists as inputs.
  std::vector<int> overridable_values;
  /// It was imported, and follows ONNX Runtime where that is more lenient than the operators are. A
  /// captured graph gives just what its direct calls would.
  bool is_model = false;
  ModelMetadata metadata{};
  std::shared_ptr<const GraphBoundary> boundary{};
  /// If any node is random: a uint32[4] that no node gives, and that differs in each run and trip.
  /// It is two keys, of which only the first depends on the session's seed.
  int random_state = kNoValue;

  const Operation& node(int number) const { return program.operations[number]; }
  int node_count() const { return static_cast<int>(program.operations.size()); }
  int value_count() const { return static_cast<int>(program.values.size()); }

  /// Its source is yet to be set.
  int add_value();
  void add_input(int value);
  /// Once the operations are in order, makes them the sources of their results.
  void link_results();

  /// The node's name, or "#N" for its position.
  std::string name_of(int number) const;
  /// For messages: `node "conv1" (Conv)`.
  std::string describe(int number) const;
  /// `output "y"`, or `the result of node "conv1" (Conv)`.
  std::string describe_value(int value) const;
};

}  // namespace tercet
