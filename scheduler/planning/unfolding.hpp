// A graph and its input shapes become a tape of operators.
#pragma once

#include <set>
#include <span>
#include <vector>

#include "core/tape.hpp"
#include "scheduler/planning/folding.hpp"
#include "scheduler/planning/host_values.hpp"

namespace tercet {

/// Whether a constant is too large to be a shape, a list of axes or the like.
bool is_weight(const Tensor& constant);

/// A graph with its shape arithmetic folded away.
struct Program {
  std::vector<TapeEntry> entries;
  std::vector<int> outputs;
  std::vector<HostRead> reads{};
  std::set<int>
      done_on_host{};  ///< Nodes whose work for the device the host does, for those reads.

  /// Null for an input or a constant.
  const TapeEntry::Call* call_at(std::size_t entry) const {
    return std::get_if<TapeEntry::Call>(&entries[entry].source);
  }
};

/// Calls the nodes' lowerings one at a time, on symbolic tensors.
class Unfolder {
 public:
  /// An input whose type is Undefined stays unknown.
  Unfolder(const FoldedGraph& folded, std::span<const TensorInfo> inputs, Tape::Reader reader);

  NodeValues& values() { return values_; }

  /// The node's inputs must be known. If it throws, its outputs are unknown.
  void unfold(int node);

  /// Has the node's operators on its weights recorded rather than run, so that they can be
  /// rewritten, and their results shared between plans.
  void lift_weights_of(int node);

  /// The program's outputs are those of the graph's outputs that are known.
  Program finish();

 private:
  const GraphState& graph_;
  std::shared_ptr<Tape> tape_;
  NodeValues values_;
};

/// A node reads values that earlier nodes compute from large tensors. That is work for the device,
/// not for the planner, so it must run first, as a plan of its own. `nodes` do all the large work
/// that waits for no such value, so that a new value does not have it planned again.
struct SplitNeeded : std::exception {
  explicit SplitNeeded(std::set<int> nodes) : nodes(std::move(nodes)) {}

  std::set<int> nodes;
};

/// An error names its node. Throws SplitNeeded only if it `may_split`; otherwise the host does that
/// work.
Program unfold_graph(const FoldedGraph& folded, std::span<const Tensor> inputs,
                     const BackendPtr& cpu, bool may_split = false);

}  // namespace tercet
