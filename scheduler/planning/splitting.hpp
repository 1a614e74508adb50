// Cutting a graph in two where a node must read values that take real work to compute.
#pragma once

#include <vector>

#include "scheduler/planning/folding.hpp"

namespace tercet {

/// The head runs first. The tail takes the whole graph's inputs, then the head's outputs, and gives
/// the whole graph's outputs.
struct GraphHalves {
  struct Half {
    GraphState graph;
    std::vector<int> origins;  ///< Each node's number in the whole graph.
  };

  Half head;
  Half tail;
};

/// The tail starts with `node`.
GraphHalves split_before(const FoldedGraph& folded, int node);

}  // namespace tercet
