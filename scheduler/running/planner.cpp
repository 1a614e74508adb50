#include "scheduler/running/planner.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "core/fail.hpp"
#include "scheduler/planning/findings.hpp"
#include "scheduler/planning/repeats.hpp"
#include "scheduler/planning/store_fusion.hpp"
#include "scheduler/rewriting/passes.hpp"
#include "scheduler/rewriting/rewriter.hpp"
#include "scheduler/running/ports.hpp"

namespace tercet {
namespace {

bool gives_float16(const KernelSpec& spec) {
  const auto has_halves = [](const Expression& expression) {
    return std::ranges::count(expression.instructions(), DataType::Float16, &Instruction::type) > 0;
  };
  const auto* map = std::get_if<MapPrimitive>(&spec.primitive);
  return spec.output.type == DataType::Float16 || (map != nullptr && has_halves(map->expression)) ||
         (spec.load && has_halves(spec.load->expression)) ||
         (spec.store && has_halves(spec.store->expression));
}

bool is_on_cpu_by_choice(const Task& task) { return task.side == kHost && !task.falls_back; }

}  // namespace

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
  rewrite(program, *settings_.targets.device);
  return program;
}

std::vector<int> Planner::keep_wide(const std::vector<int>& nodes) {
  const std::scoped_lock making(making_);
  std::vector<int> added;
  std::ranges::copy_if(nodes, std::back_inserter(added),
                       [this](int node) { return wide_nodes_.insert(node).second; });
  const std::scoped_lock lock(mutex_);
  if (!added.empty()) cache_.clear();
  return added;
}

void Planner::rewrite(Program& program, const Backend& device) {
  const BackendPtr& cpu = settings_.targets.cpu;
  use_integer_products(program);
  keep_values_quantized(program);
  if (folded_.graph.is_model) widen_float16_totals(program);
  if (settings_.precision == Precision::Float16) {
    store_in_float16(program, {wide_nodes_, device.has_half_arithmetic()}, cpu);
  } else if (folded_.graph.is_model && device.is_host()) {
    widen_float16_layers(program);
  }
  keep_channels_last(program);
  derived_.fold(program, cpu);
  merge_repeats(program, settings_.placement.pins);
}

Schedule Planner::schedule_on(const Backend& device, Program program,
                              std::span<const View> inputs) {
  rewrite(program, device);
  const PlacementPolicy& policy = settings_.placement;
  // What is verified must have the bits of the operators run one by one.
  const bool is_free = device.is_host() || !policy.is_verified;
  const FastMath fast_math{is_free && settings_.precision == Precision::Float16,
                           is_free && settings_.winograd,
                           settings_.precision == Precision::Float16};
  const FusionRules rules{device,      *settings_.targets.cpu, policy.costs.has_value(),
                          policy.pins, policy.avoided,         fast_math,
                          wide_nodes_};
  Schedule schedule = make_schedule(program, rules, inputs);
  fuse_stores(schedule, rules);
  place(schedule, policy, device);
  return schedule;
}

void Planner::watch_for_overflow(Schedule& schedule) const {
  const auto is_wide = [this](int node) { return wide_nodes_.contains(node); };
  for (Task& task : schedule.tasks) {
    task.watches_overflow = !std::ranges::all_of(task.nodes, is_wide) &&
                            std::ranges::any_of(task.launches, gives_float16, &Launch::spec);
    if (std::ranges::any_of(task.nodes, is_wide))
      task.reason += "; it overflowed float16, and is kept in float32";
  }
}

Planner::Cached Planner::make_plan(std::span<const Tensor> inputs) {
  Program program = unfold_graph(folded_, inputs, settings_.targets.cpu, settings_.splits_left > 0);
  note_fallbacks(host_work_in(program));
  Program unfolded = program.reads.empty() ? Program() : program;  // Only to check its reads by.
  const Backend& device = *settings_.targets.device;
  std::vector<View> views;
  views.reserve(inputs.size());
  for (const Tensor& input : inputs) views.push_back(planned_view(input, device));

  // Where the costs leave the GPU idle, the CPU gets the layout and the arithmetic that suit it.
  const bool has_choice =
      settings_.placement.costs && !device.is_host() &&
      (has_call_of<Convolution>(program) || has_call_of<IntegerConvolution>(program) ||
       settings_.precision == Precision::Float16);
  Program for_the_cpu = has_choice ? program : Program();
  Schedule schedule = schedule_on(device, std::move(program), views);
  if (has_choice && std::ranges::all_of(schedule.tasks, is_on_cpu_by_choice)) {
    schedule = schedule_on(*settings_.targets.cpu, std::move(for_the_cpu), views);
    for (Task& task : schedule.tasks) task.reason = "the CPU alone is cheapest";
  }
  if (settings_.precision == Precision::Float16) watch_for_overflow(schedule);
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
