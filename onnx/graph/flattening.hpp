// A model's nodes, with those of its subgraphs and functions, become one list.
#pragma once

#include <string>

#include "core/ir/graph.hpp"
#include "onnx/graph/local_functions.hpp"
#include "onnx/graph/node_reading.hpp"
#include "onnx/graph/packed_weights.hpp"
#include "onnx/graph/scope.hpp"
#include "onnx/weights/model_file.hpp"

namespace tercet::onnx {

/// Appends nodes and constants to a graph. What Tercet lacks becomes a node that cannot run, so
/// that all of it can be listed at once.
class Flattener {
 public:
  Flattener(const ModelProto& model, ModelFile& file, GraphState& graph)
      : functions_(model), opset_(model.opset), file_(file), graph_(graph) {}

  void add_weights(const GraphProto& proto, Scope& scope);
  /// Of the main graph, whose weights and inputs `scope` holds.
  void add_nodes(const GraphProto& proto, Scope& scope) { add_nodes(proto, {scope, opset_}); }
  /// Once the graph has its outputs too.
  void finish() { packed_weights_.feed_lookups(graph_); }

 private:
  // Where a node lies.
  struct Place {
    Scope& scope;
    std::int64_t opset;
    Branch branch{};
    const FunctionCall* call = nullptr;
    std::string call_path{};  // Goes before the name of each node.
    std::string path{};       // Goes before the position of a node that has no name.
    int loop = kNoLoop;
  };

  void add_nodes(const GraphProto& proto, const Place& place);
  void add_node(NodeProto proto, const Operation& declared, const Place& place);
  void add_operator(Operation node, ReadNode read);
  void add_call(const FunctionCall& call, const Operation& node, const Place& place);
  void add_if(const NodeProto& proto, Operation node, const Place& place);
  /// Throws Unsupported for one that is not known.
  void expect_loop_attributes(const NodeProto& proto, std::int64_t opset) const;
  void add_loop(const NodeProto& proto, const Operation& node, const Place& place);
  void add_scan(const NodeProto& proto, const Operation& node, const Place& place);
  /// Gives the loop its parameters, and has `add_body` give it its results.
  void add_repeated(Loop loop, Operation node, const Place& place,
                    const std::function<void(Loop&, const Place&)>& add_body);
  // In expansions.cpp.
  void add_sequence_map(const NodeProto& proto, const Operation& node, const Composite& first,
                        const Place& place);
  void add_linear_attention(const Operation& node, const Composite& first, const Place& place);
  void add_flex_attention(const NodeProto& proto, const Operation& node, const Composite& first,
                          const Place& place);
  /// Returns `results`.
  std::vector<int> add_part(Operation node, const Place& place, Composite part,
                            std::vector<int> operands, std::vector<int> results);

  void add_unsupported(const NodeProto& proto, const Operation& node, const Place& place);
  /// Returns the values of its outputs.
  std::vector<int> add_subgraph(const AttributeProto& attribute, const Operation& owner,
                                std::span<const int> inputs, Branch branch, const Place& outer);
  std::vector<int> new_values(std::size_t count);

  LocalFunctions functions_;
  PackedWeights packed_weights_;
  std::int64_t opset_;
  ModelFile& file_;
  GraphState& graph_;
};

/// Of an operation that cannot run.
inline Composite lacking(std::string name, std::string why) {
  return {.name = std::move(name), .unsupported = std::move(why)};
}

/// Runs `action`. If that throws Unsupported, it returns the message; otherwise nothing.
template <class Action>
std::string why_unsupported(const Action& action) {
  try {
    action();
    return {};
  } catch (const Error& error) {
    if (error.code() != ErrorCode::Unsupported) throw;
    return error.what();
  }
}

}  // namespace tercet::onnx
