// The values that a run holds between its stages.
#pragma once

#include <span>
#include <vector>

#include "core/ir/graph.hpp"

namespace tercet {

/// A value from a branch that was not taken is absent. Its memory serves run after run.
class RunValues {
 public:
  /// Holds the graph's inputs, from a state in which it holds nothing.
  void start(const GraphState& graph, std::span<const Tensor> inputs);
  void release();

  /// Undefined if it is absent.
  const Tensor& operator[](int value) const { return values_[value].tensor; }
  /// Whether it is small, and follows from shapes and constants alone. Planning may compute on it.
  bool is_known(int value) const { return values_[value].is_known; }

  /// An undefined tensor makes it absent. Numbers beyond the graph's are for Stage::containers.
  void set(int value, Tensor tensor, bool is_known = false);

 private:
  struct Value {
    Tensor tensor;
    bool is_known = false;
  };

  std::vector<Value> values_;
};

}  // namespace tercet
