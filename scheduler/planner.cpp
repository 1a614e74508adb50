#include "scheduler/planner.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "scheduler/planning/findings.hpp"

namespace tercet {

Planner::Planner(const GraphState& graph, Targets targets, bool strict)
    : graph_(graph), targets_(std::move(targets)), strict_(strict) {
  for (int node = 0; node < std::ssize(graph.nodes); ++node) {
    if (graph.nodes[node].lower) continue;
    fail(ErrorCode::Unsupported, "{}: {}", graph.describe(node), graph.nodes[node].unsupported);
  }
}

std::shared_ptr<const Plan> Planner::plan_for(std::span<const Tensor> inputs) {
  const std::vector<TensorInfo> infos = infos_of(inputs);
  const std::scoped_lock lock(mutex_);
  const auto found = std::find_if(cache_.begin(), cache_.end(), [&](const Cached& cached) {
    return cached.inputs == infos &&
           reads_hold(cached.program.entries, cached.program.reads, inputs, targets_.cpu);
  });
  if (found != cache_.end()) {
    cache_.splice(cache_.begin(), cache_, found);
  } else {
    cache_.push_front(make_plan(inputs));
    if (cache_.size() > kMaxPlans) cache_.pop_back();
    weights_.prune();
  }
  return cache_.front().plan;
}

std::vector<NodeFinding> Planner::fallbacks() const {
  const std::scoped_lock lock(mutex_);
  return fallbacks_;
}

Planner::Cached Planner::make_plan(std::span<const Tensor> inputs) {
  Program program = unfold_graph(graph_, inputs, targets_.cpu);
  Schedule schedule = make_schedule(program, *targets_.device);
  note_fallbacks(schedule);
  auto plan = std::make_shared<const Plan>(graph_, std::move(schedule), targets_, weights_);
  if (program.reads.empty()) program = {};  // It is kept only to check them.
  return {infos_of(inputs), std::move(program), std::move(plan)};
}

void Planner::note_fallbacks(const Schedule& schedule) {
  for (NodeFinding& finding : fallbacks_of(graph_, schedule)) {
    if (strict_) {
      fail(ErrorCode::Unsupported, "node {} ({}) cannot run on {}, and strict forbids the CPU: {}",
           quote(finding.node), finding.op, targets_.device->info().name, finding.reason);
    }
    if (std::find(fallbacks_.begin(), fallbacks_.end(), finding) == fallbacks_.end()) {
      fallbacks_.push_back(std::move(finding));
    }
  }
}

}  // namespace tercet
