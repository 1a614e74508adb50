// Weights of fewer than 8 bits stay as the file has them. Each is the result of a node that unpacks
// its bytes.
#pragma once

#include <map>

#include "core/ir/graph.hpp"
#include "onnx/weights/model_file.hpp"

namespace tercet::onnx {

class PackedWeights {
 public:
  /// False if the tensor is of another type.
  bool try_to_add(std::string_view message, int value, ModelFile& file, GraphState& graph);

  /// Once all nodes are there, gives each GatherBlockQuantized the bytes themselves.
  void feed_lookups(GraphState& graph) const;

 private:
  struct Weight {
    int bytes;
    TensorInfo info;
  };

  std::map<int, Weight> by_value_;
};

}  // namespace tercet::onnx
