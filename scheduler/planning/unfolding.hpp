// Some of a graph's nodes, and the shapes that they are given, become a tape of operators.
#pragma once

#include <utility>
#include <vector>

#include "scheduler/planning/program.hpp"
#include "scheduler/planning/regions.hpp"
#include "scheduler/planning/run_values.hpp"

namespace tercet {

/// Nodes of a region that follow each other, and run as one plan. A stage ends before a loop, and
/// before a node that reads a value which takes real work: that is for the device, not the planner.
struct Stage {
  enum class End : std::uint8_t { OfRegion, AtLoop, AtRead };

  End end = End::OfRegion;
  Position next{};

  // These are values of the graph.
  std::vector<int> inputs{};   ///< Of its program, like the outputs.
  std::vector<int> outputs{};  ///< At the end of the graph, they are the graph's own.
  std::vector<int> absent{};   ///< It holds only while these are.
  std::vector<std::pair<int, Tensor>> known{};  ///< And while these have such contents.
  std::vector<int> expired{};                   ///< Inputs that nothing needs after it.

  // What later stages get without any kernel.
  std::vector<std::pair<int, Tensor>> constants{};
  std::vector<std::pair<int, int>> passed_on{};  ///< A value, and the input that it is.
  /// A broadcast is handed over as the tensor behind it, to which these views are applied in turn.
  std::vector<std::pair<int, Operator>> views{};

  /// The arithmetic between its results and the read that ends it is for the host. This program
  /// takes the stage's inputs and then its outputs, and gives these values.
  Program for_host{};
  std::vector<int> host_values{};

  bool ends_graph() const { return end == End::OfRegion && next.loop == kNoLoop; }
};

struct UnfoldedStage {
  Stage stage;
  Program program;
};

/// Calls the nodes' lowerings on symbolic tensors, from `start` on. An error names its node.
UnfoldedStage unfold_stage(const Regions& regions, Position start, const RunValues& values,
                           const BackendPtr& cpu);

}  // namespace tercet
