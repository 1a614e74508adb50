// The operators that a stage of a graph comes to, for one set of shapes.
#pragma once

#include <vector>

#include "core/graph/graph.hpp"
#include "core/graph/tape.hpp"
#include "scheduler/planning/host_values.hpp"

namespace tercet {

/// Shapes, axes and flags are far smaller than this.
inline constexpr std::int64_t kMostElementsOnHost = 256;

/// Whether a constant is too large to be a shape, a list of axes or the like.
inline bool is_weight(const Tensor& constant) { return constant.size() > kMostElementsOnHost; }

/// Its shape arithmetic is folded away.
struct Program {
  std::vector<TapeEntry> entries;
  std::vector<int> outputs;
  std::vector<HostRead> reads{};

  /// Null for an input or a constant.
  const TapeEntry::Call* call_at(std::size_t entry) const {
    return std::get_if<TapeEntry::Call>(&entries[entry].source);
  }
};

/// Whether its result is a view whatever the strides. A Reshape may have to copy.
bool is_always_view(const Operator& op);

/// A program with these entries as its outputs, and only what they depend on.
Program part_behind(const Program& program, std::vector<int> entries);

/// Whether a node's operators on this input of its are to be recorded rather than run, so that they
/// can be rewritten, and their results shared between plans.
bool is_to_be_recorded(const Node& node, int value, const Tensor& input);

}  // namespace tercet
