// Cutting a graph in two where a node must read values that take real work to compute.
#pragma once

#include <set>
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

/// The head gives the results of the nodes `first`. The tail repeats the views and the shape
/// arithmetic that it shares with the head, so that they stay free.
GraphHalves split_off(const FoldedGraph& folded, const std::set<int>& first);

}  // namespace tercet
