// The order in which a graph's nodes run, and how long each value is needed.
#pragma once

#include <compare>
#include <vector>

#include "scheduler/compiling/folding.hpp"

namespace tercet {

/// The graph itself, or the body of a loop.
struct Region {
  /// In running order. A loop within it is only its Repeats node.
  std::vector<int> nodes;
  std::vector<int> captures;  ///< The values from around it that it reads, but for constants.
};

/// A place among the nodes of a region, or its end.
struct Position {
  int loop = kNoLoop;
  int place = 0;

  friend auto operator<=>(const Position&, const Position&) = default;
};

class Regions {
 public:
  explicit Regions(const FoldedGraph& folded);

  const GraphState& graph() const { return graph_; }
  const Region& of(int loop) const { return regions_[loop - kNoLoop]; }

  /// Undefined unless the value was folded.
  const Tensor& constant(int value) const { return values_[value].constant; }
  std::size_t constant_bytes() const { return constant_bytes_; }

  /// The node that gives the value, if it reads only constants but was not folded. It is in no
  /// region: each stage that needs it decomposes it, and so sees a weight where there is one.
  int floating_node(int value) const { return values_[value].floating_node; }

  /// Whether anything reads the value from `position` on, as the next trip of a loop may.
  bool is_needed_from(Position position, int value) const;

 private:
  struct Value {
    Tensor constant;
    int floating_node = kNoOperation;
    Position last_read{kNoLoop, -1};  // In the region that defines it.
  };

  bool is_fixed(int value) const;
  void add_to_regions(const std::vector<int>& nodes);
  void note_reads();

  const GraphState& graph_;
  std::vector<Region> regions_;
  std::vector<Value> values_;
  std::size_t constant_bytes_ = 0;
};

}  // namespace tercet
