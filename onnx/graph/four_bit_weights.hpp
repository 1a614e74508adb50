// Weights of int4 and uint4, which are no element types of Tercet's. They serve only the operators
// that dequantise them.
#pragma once

#include <map>

#include "core/ir/graph.hpp"
#include "onnx/weights/model_file.hpp"

namespace tercet::onnx {

class FourBitWeights {
 public:
  /// If the tensor is of such a type, makes `value` the result of a node that unpacks its bytes.
  bool try_to_add(std::string_view message, int value, ModelFile& file, GraphState& graph);

  /// Once all nodes are there: a lookup gets the bytes themselves, and a weight that any other kind
  /// of node reads becomes one that is not supported.
  void settle_readers(GraphState& graph) const;

 private:
  struct Weight {
    int node;
    int bytes;
    Dims shape;
    bool is_signed;
  };

  std::map<int, Weight> by_value_;
};

}  // namespace tercet::onnx
