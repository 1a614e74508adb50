// Choosing the nodes of ONNX Runtime's graph that Tercet runs, in as few parts as can be.
#pragma once

#include <vector>

#include "provider/runtime.hpp"

namespace tercet::provider {

struct Partition {
  /// Each can become one node without making a cycle.
  std::vector<std::vector<const OrtNode*>> parts;
  /// For each node that stays with ONNX Runtime, which it is and why.
  std::vector<std::string> left_out;
};

Partition partition(const Ort::ConstGraph& graph);

}  // namespace tercet::provider
