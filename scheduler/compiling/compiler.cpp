#include "scheduler/compiling/compiler.hpp"

#include <algorithm>
#include <array>

#include "core/base/fail.hpp"
#include "scheduler/compiling/decomposition.hpp"
#include "scheduler/compiling/findings.hpp"
#include "scheduler/compiling/listing.hpp"
#include "scheduler/fusion/store_fusion.hpp"
#include "scheduler/passes/passes.hpp"
#include "scheduler/passes/per_shape.hpp"
#include "scheduler/passes/repeats.hpp"
#include "scheduler/passes/rewriter.hpp"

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

Compiler::Compiler(const Regions& regions, const RunSettings& settings)
    : regions_(regions), graph_(regions.graph()), settings_(settings) {
  for (int value = 0; value < graph_.value_count(); ++value) {
    if (const Tensor& constant = regions.constant(value); constant.defined())
      graphs_constants_.insert(Internal::state(constant).buffer.get());
  }
}

CompiledStagePtr Compiler::compile(Position start, const RunValues& example) {
  const Targets& targets = settings_.targets;
  auto compiled = std::make_shared<CompiledStage>(
      CompiledStage{std::make_unique<SymbolTable>(), compiled_count_++});
  auto [stage, program] =
      decompose_stage(regions_, start, example, histories_[start], *compiled->symbols, targets);
  settle_pinned_extents(program, targets.cpu);
  settle_pinned_extents(stage.from_extents.program, targets.cpu);
  derived_.fold(stage.from_extents.program, targets.cpu);
  stage.from_extents.program =
      part_behind(stage.from_extents.program, stage.from_extents.program.outputs);
  if (settings_.verifies()) {
    compiled->verified = program;
    rewrite(compiled->verified, *targets.device);
  }
  const std::string as_written = settings_.print_stage ? listing_of(graph_, stage, program) : "";
  for (const int output : program.outputs)
    compiled->output_infos.push_back(program.values[output].info);
  if (stage.ends_graph() && settings_.shares_caches())
    compiled->appends = arrange_appends(program, stage.signature, graph_);
  auto [rewritten, per_shape, schedule] = best_schedule(std::move(program), stage.signature);
  if (schedule.depends_on_sizes) compiled->symbols->guard_size_classes();
  if (settings_.precision == Precision::Float16) watch_for_overflow(schedule);
  const std::string after_passes =
      settings_.print_stage
          ? listing_after_passes(graph_, stage, rewritten, per_shape, schedule, *targets.device)
          : "";
  rewritten = {};  // Its weights need not outlast their packed forms.
  note_fallbacks(fallbacks_of(graph_, schedule));

  compiled->stage = std::move(stage);
  compiled->per_shape = std::move(per_shape);
  compiled->derived = derived_constants(*compiled, schedule);
  compiled->memory = assign_buffers(std::move(schedule));
  compiled->group_tasks(graph_);
  compiled->symbols->close();
  if (settings_.print_stage) {
    settings_.print_stage(fmt::format("{}  before the passes:\n{}{}",
                                      heading_of(regions_, compiled->stage, *compiled->symbols),
                                      as_written, after_passes));
  }
  return compiled;
}

void Compiler::rewrite(Program& program, const Backend& device) {
  const BackendPtr& cpu = settings_.targets.cpu;
  // A pinned node must stay a kernel of its own.
  const bool finds_formulas = graph_.is_model && settings_.placement.pins.empty();
  if (finds_formulas) find_norms(program);
  use_integer_products(program);
  if (finds_formulas) {
    keep_weights_quantized(program, cpu);
    if (!device.is_host()) join_dynamic_products(program);
    find_attention(program, cpu);
    simplify_rotations(program, cpu);
    skip_padded_taps(program);
  }
  slice_at_positions(program);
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
  if (finds_formulas && !device.is_host() && join_projections(program)) derived_.fold(program, cpu);
}

Compiler::Scheduled Compiler::schedule_on(const Backend& device, Program program,
                                          const Signature& signature) {
  rewrite(program, device);
  const bool narrows = settings_.precision == Precision::Float16;
  Program per_shape = split_off_per_shape(program, narrows);
  const PlacementPolicy& policy = settings_.placement;
  // What is verified must have the bits of the operators run one by one.
  const bool is_free = device.is_host() || !policy.is_verified;
  const FastMath fast_math{is_free && narrows, is_free && settings_.winograd, narrows};
  const FusionRules rules{device,      *settings_.targets.cpu, policy.costs.has_value(),
                          policy.pins, policy.avoided,         fast_math,
                          wide_nodes_};
  std::vector<SymbolicView> inputs(signature.inputs.size());
  std::ranges::transform(signature.inputs, inputs.begin(), &Signature::Input::view);
  Schedule schedule = make_schedule(program, rules, inputs);
  fuse_stores(schedule, rules);
  fuse_appends(schedule, rules);
  place(schedule, policy, device);
  return {std::move(program), std::move(per_shape), std::move(schedule)};
}

// Where the costs leave the GPU idle, the CPU gets the layout and the arithmetic that suit it.
Compiler::Scheduled Compiler::best_schedule(Program program, const Signature& signature) {
  const Backend& device = *settings_.targets.device;
  const bool has_choice = settings_.placement.costs && !device.is_host() &&
                          (has_operation_of<Convolution, IntegerConvolution>(program) ||
                           settings_.precision == Precision::Float16);
  if (!has_choice) return schedule_on(device, std::move(program), signature);
  Scheduled best = schedule_on(device, program, signature);
  if (!std::ranges::all_of(best.schedule.tasks, is_on_cpu_by_choice)) return best;
  best = schedule_on(*settings_.targets.cpu, std::move(program), signature);
  best.schedule.depends_on_sizes = true;
  for (Task& task : best.schedule.tasks) task.reason = "the CPU alone is cheapest";
  return best;
}

void Compiler::watch_for_overflow(Schedule& schedule) const {
  const auto is_wide = [this](int node) { return wide_nodes_.contains(node); };
  for (Task& task : schedule.tasks) {
    task.watches_overflow = !std::ranges::all_of(task.nodes, is_wide) &&
                            std::ranges::any_of(task.launches, gives_float16, &Launch::spec);
    if (std::ranges::any_of(task.nodes, is_wide))
      task.reason += "; it overflowed float16, and is kept in float32";
  }
}

std::vector<BufferPtr> Compiler::derived_constants(const CompiledStage& compiled,
                                                   const Schedule& schedule) const {
  std::vector<BufferPtr> buffers;
  const auto add = [&](const BufferPtr& buffer) {
    if (buffer && !graphs_constants_.contains(buffer.get())) buffers.push_back(buffer);
  };
  for (const Task& task : schedule.tasks) {
    for (const int input : task.inputs) add(schedule.storages[input].constant);
  }
  for (const auto& [value, constant] : compiled.stage.constants) {
    if (constant.defined()) add(Internal::state(constant).buffer);
  }
  for (const Program* program : {&compiled.per_shape, &compiled.stage.from_extents.program}) {
    for (const Value& value : program->values) {
      if (const auto* constant = std::get_if<Tensor>(&value.source))
        add(Internal::state(*constant).buffer);
    }
  }
  std::ranges::sort(buffers);
  buffers.erase(std::ranges::unique(buffers).begin(), buffers.end());
  return buffers;
}

std::vector<int> Compiler::keep_wide(const std::vector<int>& nodes) {
  std::vector<int> added;
  std::ranges::copy_if(nodes, std::back_inserter(added),
                       [this](int node) { return wide_nodes_.insert(node).second; });
  return added;
}

std::vector<NodeFinding> Compiler::fallbacks() const {
  const std::scoped_lock lock(fallbacks_mutex_);
  return fallbacks_;
}

void Compiler::note_fallbacks(std::vector<NodeFinding> findings) {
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
