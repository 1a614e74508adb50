#include "scheduler/running/planner.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "scheduler/planning/findings.hpp"
#include "scheduler/planning/repeats.hpp"
#include "scheduler/planning/store_fusion.hpp"
#include "scheduler/running/ports.hpp"

namespace tercet {

std::shared_ptr<const Plan> Planner::plan_for(std::span<const Tensor> inputs) {
  if (auto plan = find_plan(inputs)) return plan;
  const std::scoped_lock making(making_);
  if (auto plan = find_plan(inputs)) return plan;  // Another thread has just made it.
  weights_.prune();
  Cached made = make_plan(inputs);

  const std::scoped_lock lock(mutex_);
  cache_.push_front(std::move(made));
  if (cache_.size() > kMaxPlans) cache_.pop_back();
  return cache_.front().plan;
}

std::vector<NodeFinding> Planner::fallbacks() const {
  const std::scoped_lock lock(mutex_);
  return fallbacks_;
}

std::shared_ptr<const Plan> Planner::find_plan(std::span<const Tensor> inputs) {
  const auto serves = [&](const Cached& cached) {
    return std::equal(inputs.begin(), inputs.end(), cached.plan->input_views().begin(),
                      [&](const Tensor& input, const View& view) {
                        return planned_view(input, *settings_.targets.device) == view;
                      }) &&
           reads_hold(cached.program.entries, cached.program.reads, inputs, settings_.targets.cpu);
  };
  const std::scoped_lock lock(mutex_);
  const auto found = std::find_if(cache_.begin(), cache_.end(), serves);
  if (found == cache_.end()) return nullptr;
  cache_.splice(cache_.begin(), cache_, found);
  return found->plan;
}

Planner::Cached Planner::make_plan(std::span<const Tensor> inputs) {
  Program program = unfold_graph(folded_, inputs, settings_.targets.cpu);
  merge_repeats(program);
  const Backend& device = *settings_.targets.device;
  std::vector<View> views;
  views.reserve(inputs.size());
  for (const Tensor& input : inputs) views.push_back(planned_view(input, device));
  Schedule schedule = make_schedule(program, device, views, settings_.placement.pins);
  fuse_stores(schedule, device, settings_.placement.pins);
  place(schedule, settings_.placement, device, *settings_.targets.cpu);
  note_fallbacks(schedule);
  auto plan = std::make_shared<const Plan>(folded_.graph, std::move(schedule), std::move(views),
                                           settings_.targets, weights_);
  if (program.reads.empty()) program = {};  // It is kept only to check them.
  return {std::move(program), std::move(plan)};
}

void Planner::note_fallbacks(const Schedule& schedule) {
  const std::scoped_lock lock(mutex_);
  for (NodeFinding& finding : fallbacks_of(folded_.graph, schedule)) {
    if (settings_.strict) {
      fail(ErrorCode::Unsupported, "node {} ({}) cannot run on {}, and strict forbids the CPU: {}",
           quote(finding.node), finding.op, settings_.targets.device->info().name, finding.reason);
    }
    if (std::find(fallbacks_.begin(), fallbacks_.end(), finding) == fallbacks_.end()) {
      fallbacks_.push_back(std::move(finding));
    }
  }
}

}  // namespace tercet
