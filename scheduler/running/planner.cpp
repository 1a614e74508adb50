#include "scheduler/running/planner.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "core/fail.hpp"
#include "scheduler/planning/findings.hpp"
#include "scheduler/planning/repeats.hpp"
#include "scheduler/planning/store_fusion.hpp"
#include "scheduler/rewriting/passes.hpp"
#include "scheduler/running/ports.hpp"

namespace tercet {

std::shared_ptr<const Plan> Planner::plan_for(std::span<const Tensor> inputs) {
  if (auto plan = find_plan(inputs)) return plan;
  const std::scoped_lock making(making_);
  if (auto plan = find_plan(inputs)) return plan;  // Another thread has just made it.
  weights_.prune();
  auto made = std::make_shared<const Cached>(make_plan(inputs));

  const std::scoped_lock lock(mutex_);
  cache_.push_front(std::move(made));
  if (cache_.size() > kMaxPlans) cache_.pop_back();
  return cache_.front()->plan;
}

std::vector<NodeFinding> Planner::fallbacks() const {
  const std::scoped_lock lock(mutex_);
  return fallbacks_;
}

std::shared_ptr<const Plan> Planner::find_plan(std::span<const Tensor> inputs) {
  const auto fits = [&](const Tensor& input, const View& view) {
    return planned_view(input, *settings_.targets.device) == view;
  };
  const auto use = [&](const std::shared_ptr<const Cached>& cached) {
    const auto place = std::find(cache_.begin(), cache_.end(), cached);
    if (place != cache_.end()) cache_.splice(cache_.begin(), cache_, place);
    return cached->plan;
  };
  std::vector<std::shared_ptr<const Cached>> candidates;
  std::unique_lock lock(mutex_);
  for (const auto& cached : cache_) {
    if (!std::equal(inputs.begin(), inputs.end(), cached->plan->input_views().begin(), fits))
      continue;
    if (cached->program.reads.empty()) return use(cached);
    candidates.push_back(cached);
  }
  lock.unlock();  // Reading values may wait for a GPU.
  for (const auto& cached : candidates) {
    if (!reads_hold(cached->program.entries, cached->program.reads, inputs, settings_.targets.cpu))
      continue;
    lock.lock();
    return use(cached);
  }
  return nullptr;
}

Program Planner::program_for(std::span<const Tensor> inputs) {
  Program program = unfold_graph(folded_, inputs, settings_.targets.cpu);
  const std::scoped_lock making(making_);
  rewrite(program);
  return program;
}

void Planner::rewrite(Program& program) {
  const auto& [device, cpu] = settings_.targets;
  use_integer_products(program);
  if (folded_.graph.is_model) widen_float16_totals(program);
  if (settings_.precision == Precision::Float16) store_in_float16(program, cpu);
  // A GPU does as well with the CPU's wider blocks, but not the other way round.
  block_channels(program, {.block = (settings_.placement.costs ? cpu : device)->channel_block(),
                           .may_use_gpu = !device->is_host()});
  derived_.fold(program, cpu);
  merge_repeats(program, settings_.placement.pins);
}

Planner::Cached Planner::make_plan(std::span<const Tensor> inputs) {
  Program program = unfold_graph(folded_, inputs, settings_.targets.cpu, settings_.splits_left > 0);
  note_fallbacks(host_work_in(program));
  Program unfolded = program.reads.empty() ? Program() : program;  // Only to check its reads by.
  rewrite(program);
  const Backend& device = *settings_.targets.device;
  std::vector<View> views;
  views.reserve(inputs.size());
  for (const Tensor& input : inputs) views.push_back(planned_view(input, device));
  const FusionRules rules{device, *settings_.targets.cpu, settings_.placement.costs.has_value(),
                          settings_.placement.pins, settings_.placement.avoided};
  Schedule schedule = make_schedule(program, rules, views);
  fuse_stores(schedule, rules);
  place(schedule, settings_.placement, device);
  note_fallbacks(fallbacks_of(folded_.graph, schedule));
  auto plan = std::make_shared<const Plan>(folded_.graph, std::move(schedule), std::move(views),
                                           settings_.targets, weights_);
  return {std::move(unfolded), std::move(plan)};
}

// As for a task, it is a fallback only if the GPU was asked for.
std::vector<NodeFinding> Planner::host_work_in(const Program& program) const {
  std::vector<NodeFinding> findings;
  if (settings_.targets.device->is_host()) return findings;
  const PlacementPolicy& policy = settings_.placement;
  for (const int node : program.done_on_host) {
    const auto pin = policy.pins.find(node);
    if (pin != policy.pins.end() ? pin->second == kHost : policy.costs.has_value()) continue;
    findings.push_back(
        {NodeFinding::Kind::FallsBack, folded_.graph.name_of(node), folded_.graph.nodes[node].op,
         "a shape or a branch depends on its result, and the graph cannot be split again"});
  }
  return findings;
}

void Planner::note_fallbacks(std::vector<NodeFinding> findings) {
  if (findings.empty()) return;
  const std::scoped_lock lock(mutex_);
  const auto key_of = [](const NodeFinding& each) {
    return std::array{each.node, each.op, each.reason};
  };
  std::set<std::array<std::string, 3>> known;
  for (const NodeFinding& finding : fallbacks_) known.insert(key_of(finding));
  for (NodeFinding& finding : findings) {
    if (settings_.strict) {
      fail(ErrorCode::Unsupported, "node {} ({}) cannot run on {}, and strict forbids the CPU: {}",
           quote(finding.node), finding.op, settings_.targets.device->info().name, finding.reason);
    }
    if (known.insert(key_of(finding)).second) fallbacks_.push_back(std::move(finding));
  }
}

}  // namespace tercet
