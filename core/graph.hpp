// The graph, as Graph::capture and the ONNX reader build it. It holds no concrete shapes.
#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "tercet/graph.hpp"

namespace tercet {

/// Values are numbered from 0. This stands for an optional input or output that is left out.
inline constexpr int kNoValue = -1;

/// A node's meaning, written with the public operator functions. The planner calls it with symbolic
/// tensors once shapes are known; what it derives from constants and shapes alone is computed on
/// the spot. It may read the values of an input, which then become part of the plan's key. An input
/// that is left out is undefined.
using Lowering = std::function<std::vector<Tensor>(const std::vector<Tensor>& inputs)>;

struct Node {
  std::string name;  ///< May be empty, or the same as another's.
  std::string op;
  std::vector<int> inputs;
  std::vector<int> outputs;
  Lowering lower;             ///< Null if Tercet cannot run the node.
  std::string unsupported{};  ///< Why not.
  /// Its operators on its first input reach the tape even if that is constant, for passes to match.
  bool is_never_folded = false;
};

struct GraphState {
  std::vector<ValueInfo> inputs;
  std::vector<ValueInfo> outputs;
  std::vector<int> input_values;
  std::vector<int> output_values;
  std::vector<std::pair<int, Tensor>> constants;  ///< On the CPU.
  std::vector<Node> nodes;                        ///< Each comes after those that it reads.
  int value_count = 0;

  /// The node's name, or "#N" for its position.
  std::string name_of(int node) const;
  /// For messages: `node "conv1" (Conv)`.
  std::string describe(int node) const;
};

}  // namespace tercet
