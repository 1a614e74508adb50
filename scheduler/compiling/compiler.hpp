// The passes in their order: from a graph's nodes to a compiled stage.
#pragma once

#include <map>
#include <mutex>
#include <set>
#include <span>
#include <unordered_set>
#include <vector>

#include "scheduler/compiling/compiled_stage.hpp"
#include "scheduler/passes/derived_weights.hpp"
#include "scheduler/settings.hpp"

namespace tercet {

/// Only fallbacks() may be called beside another method.
class Compiler {
 public:
  /// Both must outlive the compiler.
  Compiler(const Regions& regions, const RunSettings& settings);

  /// The stage that begins at `start`. It serves `example`, and all requests that are like it.
  CompiledStagePtr compile(Position start, const RunValues& example);

  /// From now on, these nodes are kept in float32. Returns those that were not kept so already.
  std::vector<int> keep_wide(const std::vector<int>& nodes);

  int compiled_count() const { return compiled_count_; }
  std::vector<NodeFinding> fallbacks() const;

 private:
  struct Scheduled {
    Program program;  // After the passes.
    Program per_shape;
    Schedule schedule;
  };

  void rewrite(Program& program, const Backend& device);
  Scheduled schedule_on(const Backend& device, Program program, const Signature& signature);
  Scheduled best_schedule(Program program, const Signature& signature);
  void watch_for_overflow(Schedule& schedule) const;
  std::vector<BufferPtr> derived_constants(const CompiledStage& compiled,
                                           const Schedule& schedule) const;
  void note_fallbacks(std::vector<NodeFinding> findings);

  const Regions& regions_;
  const GraphState& graph_;
  const RunSettings& settings_;
  std::unordered_set<const Buffer*> graphs_constants_;
  std::map<Position, InputHistory> histories_;
  std::set<int> wide_nodes_;
  DerivedWeights derived_;
  int compiled_count_ = 0;

  mutable std::mutex fallbacks_mutex_;
  std::vector<NodeFinding> fallbacks_;
};

}  // namespace tercet
