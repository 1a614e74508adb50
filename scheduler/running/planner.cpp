#include "scheduler/running/planner.hpp"

#include <algorithm>

#include "core/base/fail.hpp"
#include "core/trace/recorder.hpp"

namespace tercet {
namespace {

PlanCache::Budget budget_for(const Regions& regions) {
  constexpr std::size_t kMebibyte = std::size_t{1} << 20;
  return {.for_new_shapes = std::max(2 * kMebibyte, regions.constant_bytes() / 16),
          .for_recurring_shapes = std::max(64 * kMebibyte, regions.constant_bytes() / 4)};
}

}  // namespace

Planner::Planner(const Regions& regions, RunSettings settings)
    : regions_(regions),
      settings_(std::move(settings)),
      compiler_(regions, settings_),
      cache_(budget_for(regions)) {}

PlanPtr Planner::plan_for(Position start, const RunValues& values) {
  if (PlanPtr plan = cache_.find(start, values)) return plan;
  // Another thread may compile the stage while this one tries those that there are.
  for (int newest_tried = -1;;) {
    const std::vector<PlanPtr> candidates = cache_.latest_of_each(start);
    for (const PlanPtr& earlier : candidates) {
      if (earlier->compiled()->serial <= newest_tried) break;
      if (PlanPtr plan = plan_like(*earlier, start, values)) return plan;
    }
    if (!candidates.empty())
      newest_tried = std::max(newest_tried, candidates[0]->compiled()->serial);
    if (PlanPtr plan = compile_and_plan(start, values, newest_tried)) return plan;
  }
}

// An operator that the host computes may reject this request's extents. Compiling gives that error
// with its node.
std::optional<ExtentValues> Planner::extents_for(const CompiledStage& compiled,
                                                 const RunValues& values) const try {
  return compiled.stage.extents_for(values, *compiled.symbols, *settings_.targets.device,
                                    settings_.targets.cpu);
} catch (const Error& error) {
  if (error.code() != ErrorCode::Unsupported && error.code() != ErrorCode::InvalidArgument) throw;
  return std::nullopt;
}

// A fused kernel may be refused at other extents. Compiling for this request then finds another
// way.
PlanPtr Planner::plan_like(const Plan& earlier, Position start, const RunValues& values) {
  const CompiledStagePtr& compiled = earlier.compiled();
  std::optional<ExtentValues> extents = extents_for(*compiled, values);
  if (!extents) return nullptr;
  if (PlanPtr plan = cache_.find(start, compiled, *extents)) return plan;
  const std::scoped_lock making(making_);
  if (compiled->serial < first_valid_serial_) return nullptr;
  try {
    return add_plan(start, compiled, *std::move(extents), values, &earlier);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::Unsupported) throw;
    return nullptr;
  }
}

// Null if there is a compiled stage that has not been tried.
PlanPtr Planner::compile_and_plan(Position start, const RunValues& values, int newest_tried) {
  const std::scoped_lock making(making_);
  const std::vector<PlanPtr> kept = cache_.latest_of_each(start);
  if (!kept.empty() && kept[0]->compiled()->serial > newest_tried) return nullptr;
  const CompiledStagePtr compiled = [&] {
    const trace::Span span(trace::Category::Plan, "compile stage",
                           settings_.targets.device->info().name);
    return compiler_.compile(start, values);
  }();
  std::optional<ExtentValues> extents = extents_for(*compiled, values);
  if (!extents) reject("an input that decides a shape was changed while the session ran");
  PlanPtr plan = add_plan(start, compiled, *std::move(extents), values, nullptr);
  weights_.prune();
  return plan;
}

PlanPtr Planner::add_plan(Position start, const CompiledStagePtr& compiled, ExtentValues extents,
                          const RunValues& values, const Plan* earlier) {
  const trace::Span span(trace::Category::Plan, "plan shape",
                         settings_.targets.device->info().name);
  auto plan =
      std::make_shared<const Plan>(compiled, std::move(extents), values,
                                   PlanContext{regions_, settings_.targets, weights_}, earlier);
  cache_.add(start, plan);
  return plan;
}

void Planner::drop_plans() {
  const std::scoped_lock making(making_);
  cache_.clear();
  weights_.prune();
}

std::vector<int> Planner::keep_wide(const std::vector<int>& nodes) {
  const std::scoped_lock making(making_);
  std::vector<int> added = compiler_.keep_wide(nodes);
  if (added.empty()) return added;
  cache_.clear();
  first_valid_serial_ = compiler_.compiled_count();
  return added;
}

}  // namespace tercet
