#include "scheduler/running/planner.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "core/base/fail.hpp"
#include "scheduler/planning/findings.hpp"
#include "scheduler/planning/listing.hpp"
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

// The reads, and only the entries behind them, so that no other constant is held.
Program what_reads_need(const Program& program) {
  std::vector<int> entries(program.reads.size());
  std::ranges::transform(program.reads, entries.begin(), &HostRead::entry);
  Program needed = part_behind(program, entries);
  for (std::size_t i = 0; i < entries.size(); ++i)
    needed.reads.push_back({needed.outputs[i], program.reads[i].value});
  return needed;
}

PlanCache::Budget budget_for(const Regions& regions) {
  constexpr std::size_t kMebibyte = std::size_t{1} << 20;
  return {.for_new_shapes = std::max(2 * kMebibyte, regions.constant_bytes() / 16),
          .for_recurring_shapes = std::max(64 * kMebibyte, regions.constant_bytes() / 4)};
}

}  // namespace

Planner::Planner(const Regions& regions, RunSettings settings)
    : regions_(regions),
      graph_(regions.graph()),
      settings_(std::move(settings)),
      cache_(budget_for(regions), settings_.targets) {
  for (int value = 0; value < graph_.value_count; ++value) {
    if (const Tensor& constant = regions.constant(value); constant.defined())
      graphs_constants_.insert(Internal::state(constant).buffer.get());
  }
}

PlannedStagePtr Planner::plan_for(Position start, const RunValues& values) {
  if (auto planned = cache_.find(start, values)) return planned;
  const std::scoped_lock making(making_);
  if (auto planned = cache_.find(start, values)) return planned;  // Another thread has made it.
  auto made = std::make_shared<const PlannedStage>(make_plan(start, values));
  cache_.add(start, made);
  weights_.prune();
  return made;
}

void Planner::drop_plans() {
  const std::scoped_lock making(making_);
  cache_.clear();
  weights_.prune();
}

std::vector<NodeFinding> Planner::fallbacks() const {
  const std::scoped_lock lock(fallbacks_mutex_);
  return fallbacks_;
}

std::vector<int> Planner::keep_wide(const std::vector<int>& nodes) {
  const std::scoped_lock making(making_);
  std::vector<int> added;
  std::ranges::copy_if(nodes, std::back_inserter(added),
                       [this](int node) { return wide_nodes_.insert(node).second; });
  if (!added.empty()) cache_.clear();
  return added;
}

void Planner::rewrite(Program& program, const Backend& device) {
  const BackendPtr& cpu = settings_.targets.cpu;
  use_integer_products(program);
  keep_values_quantized(program);
  if (graph_.is_model) widen_float16_totals(program);
  if (settings_.precision == Precision::Float16) {
    store_in_float16(program, {wide_nodes_, device.has_half_arithmetic()}, cpu);
  } else if (graph_.is_model && device.is_host()) {
    widen_float16_layers(program);
  }
  keep_channels_last(program);
  derived_.fold(program, cpu);
  merge_repeats(program, settings_.placement.pins);
}

Schedule Planner::schedule_on(const Backend& device, Program& program,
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

// Where the costs leave the GPU idle, the CPU gets the layout and the arithmetic that suit it.
Schedule Planner::best_schedule(Program& program, std::span<const View> inputs) {
  const Backend& device = *settings_.targets.device;
  const bool has_choice = settings_.placement.costs && !device.is_host() &&
                          (has_call_of<Convolution, IntegerConvolution>(program) ||
                           settings_.precision == Precision::Float16);
  Program for_the_cpu = has_choice ? program : Program();
  Schedule schedule = schedule_on(device, program, inputs);
  if (has_choice && std::ranges::all_of(schedule.tasks, is_on_cpu_by_choice)) {
    program = std::move(for_the_cpu);
    schedule = schedule_on(*settings_.targets.cpu, program, inputs);
    for (Task& task : schedule.tasks) task.reason = "the CPU alone is cheapest";
  }
  return schedule;
}

std::vector<BufferPtr> Planner::derived_constants(const Stage& stage,
                                                  const Schedule& schedule) const {
  std::vector<BufferPtr> buffers;
  const auto add = [&](const BufferPtr& buffer) {
    if (buffer && !graphs_constants_.contains(buffer.get())) buffers.push_back(buffer);
  };
  for (const Task& task : schedule.tasks) {
    for (const int input : task.inputs) add(schedule.storages[input].constant);
  }
  for (const auto& [value, constant] : stage.constants) {
    if (constant.defined()) add(Internal::state(constant).buffer);
  }
  std::ranges::sort(buffers);
  buffers.erase(std::ranges::unique(buffers).begin(), buffers.end());
  return buffers;
}

PlannedStage Planner::make_plan(Position start, const RunValues& values) {
  auto [stage, program] = unfold_stage(regions_, start, values, settings_.targets.cpu);
  const Backend& device = *settings_.targets.device;
  std::vector<View> views;
  views.reserve(stage.inputs.size());
  for (const int value : stage.inputs) views.push_back(planned_view(values[value], device));

  Program unfolded = what_reads_need(program);
  Program verified = settings_.verifies() ? program : Program();
  if (settings_.verifies()) rewrite(verified, device);
  const std::string as_written = settings_.print_plan ? listing_of(graph_, stage, program) : "";
  Schedule schedule = best_schedule(program, views);
  if (settings_.print_plan) {
    settings_.print_plan(fmt::format(
        "{}\n  before the passes:\n{}  after them:\n{}  fused:\n{}", heading_of(regions_, stage),
        as_written, listing_of(graph_, stage, program), listing_of(graph_, schedule, device)));
  }
  program = {};  // Its weights need not outlast their packed forms.
  if (settings_.precision == Precision::Float16) watch_for_overflow(schedule);
  note_fallbacks(fallbacks_of(graph_, schedule));
  std::vector<BufferPtr> derived = derived_constants(stage, schedule);
  return {std::move(stage),
          Plan(graph_, std::move(schedule), std::move(views), settings_.targets, weights_),
          std::move(unfolded), std::move(verified), std::move(derived)};
}

void Planner::note_fallbacks(std::vector<NodeFinding> findings) {
  if (findings.empty()) return;
  const std::scoped_lock lock(fallbacks_mutex_);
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
