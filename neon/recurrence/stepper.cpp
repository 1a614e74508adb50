#include "neon/recurrence/stepper.hpp"

#include <cstring>

#include "neon/product/scratch_layout.hpp"
#include "neon/scratch.hpp"
#include "neon/strided_copy.hpp"

namespace tercet::neon::recurrence {
namespace {

bool is_state(int input) { return input >= kHidden && input <= kNewCell; }

// The states are read in the output. All else is staged in tiles.
std::optional<MapPlan> plan_for(const std::optional<Expression>& expression,
                                const RecurrenceShape& shape, DataType type) {
  if (!expression) return std::nullopt;
  const Dims extents{std::min(shape.rows, kChunkRows), std::min(shape.units, kBlockUnits)};
  KernelSpec spec{MapPrimitive{}, {}, {type, extents, {shape.units, 1}}};
  for (int input = 0; input < kStepInputCount; ++input)
    spec.inputs.push_back({type, extents, {is_state(input) ? shape.units : kBlockUnits, 1}});
  return MapPlan(*expression, spec, false);
}

}  // namespace

StepPlan::StepPlan(const Recurrence& op, const KernelSpec& spec)
    : cell(op.cell),
      shape(op, spec),
      inputs(spec.inputs),
      output(spec.output),
      size(product::bytes_of(output.type)),
      weights(shape, inputs[kRecurrentWeightsInput]),
      has_constant_weights(spec.is_constant(kRecurrentWeightsInput)),
      tile_bytes(std::min(shape.rows, kChunkRows) * kBlockUnits * size) {
  const RecurrentStep step(op, output.type);
  reset_hidden = plan_for(step.reset_hidden, shape, output.type);
  new_cell = plan_for(step.new_cell, shape, output.type);
  new_hidden = plan_for(step.new_hidden, shape, output.type);
  product::ScratchLayout layout;
  tiles_at = layout.reserve(kStepInputCount * tile_bytes);
  auto* at = evaluators_at.begin();
  for (const std::optional<MapPlan>* map : {&reset_hidden, &new_cell, &new_hidden})
    *at++ = layout.reserve(*map ? static_cast<std::int64_t>((*map)->scratch_bytes()) : 0);
  scratch_bytes = layout.bytes();
}

std::size_t StepPlan::packed_at() const {
  return reset_hidden ? aligned_size(shape.rows * shape.units * size) : 0;
}

std::size_t StepPlan::workspace_bytes() const {
  return packed_at() + (has_constant_weights ? 0 : weights.packed_bytes());
}

Stepper::Stepper(const StepPlan& plan, const Bindings& bindings, std::byte* scratch)
    : plan_(plan),
      bindings_(bindings),
      tiles_(scratch + plan.tiles_at),
      packed_(plan.has_constant_weights ? bindings.inputs[kRecurrentWeightsInput]->host_data()
                                        : bindings.workspace->host_data() + plan.packed_at()) {
  // The padding lanes of the sums are computed too, and a subnormal there would slow that.
  std::memset(staged(kSums), 0, plan.shape.gates * plan.tile_bytes);
  std::array<BufferPtr, kStepInputCount> unbound;  // Each input is bound anew for each tile.
  unbound.fill(bindings.output);
  const auto* at = plan.evaluators_at.begin();
  const auto start = [&](std::optional<Evaluator>& evaluator, const std::optional<MapPlan>& map) {
    if (map) evaluator.emplace(*map, unbound, map->capacity, scratch + *at);
    ++at;
  };
  start(reset_hidden_, plan.reset_hidden);
  start(new_cell_, plan.new_cell);
  start(new_hidden_, plan.new_hidden);
}

// Every other step takes the weights from their end, where some are still in the cache.
void Stepper::run(std::int64_t step, Phase phase, Range rows, Range blocks) {
  for (std::int64_t i = 0; i < blocks.count; ++i) {
    const std::int64_t block = step % 2 == 0 ? blocks.first + i : blocks.end() - 1 - i;
    for (std::int64_t row = rows.first; row < rows.end(); row += kChunkRows) {
      const Tile tile{step,
                      {row, std::min(kChunkRows, rows.end() - row)},
                      block,
                      plan_.weights.units_of(block)};
      phase == Phase::Reset ? reset(tile) : update(tile);
    }
  }
}

void Stepper::reset(const Tile& tile) {
  add_up(tile, kResetGate);
  if (reset_hidden_) evaluate(*reset_hidden_, tile, reset_row(tile.rows.first, tile.units.first));
}

void Stepper::update(const Tile& tile) {
  const int gates = plan_.shape.gates;
  for (int i = 0; i < gates; ++i) {
    const int gate = tile.step % 2 == 0 ? i : gates - 1 - i;
    if (plan_.cell != Cell::Gru || gate != kResetGate) add_up(tile, gate);
  }
  if (plan_.cell == Cell::GruResetLate) {
    fetch_fed(tile, kGruCandidate, kFedCandidate);
  } else if (plan_.shape.extras_input) {
    for (int row = 0; row < 3; ++row) fetch_extra(tile, row, kPeepholes + row);
  }
  const auto next = [&](int number) {
    return state(number, tile.step + 1, tile.rows.first, tile.units.first);
  };
  if (new_cell_) evaluate(*new_cell_, tile, next(1));
  if (new_hidden_) evaluate(*new_hidden_, tile, next(0));
  keep_finished_rows(tile);
}

void Stepper::add_up(const Tile& tile, int gate) {
  const bool is_candidate = gate == kGruCandidate;
  if (is_candidate && plan_.cell == Cell::GruResetLate) {
    fetch_extra(tile, 0, kSums + gate);
  } else {
    fetch_fed(tile, gate, kSums + gate);
  }
  const std::byte* rows = is_candidate && plan_.cell == Cell::Gru
                              ? reset_row(tile.rows.first, 0)
                              : state(0, tile.step, tile.rows.first, 0);
  plan_.weights.add({packed_, tile.block, gate, rows, tile.rows.count, staged(kSums + gate)});
}

void Stepper::fetch_fed(const Tile& tile, int gate, int to) {
  const Dims& strides = plan_.inputs[kFedInput].strides;
  const std::byte* const fed =
      element(kFedInput, {tile.step, tile.rows.first, gate * plan_.shape.units + tile.units.first});
  stage(fed, strides[1], strides[2], tile, to);
  // One row's steps are too short and too far apart for the processor to fetch ahead by itself.
  if (tile.rows.count > 1 || tile.step + 1 == plan_.shape.steps) return;
  constexpr std::int64_t kLineBytes = 64;
  for (std::int64_t unit = 0; unit < tile.units.count; unit += kLineBytes / plan_.size)
    __builtin_prefetch(fed + (strides[0] + unit * strides[2]) * plan_.size, 0, 2);
}

void Stepper::fetch_extra(const Tile& tile, int row, int to) {
  const int input = plan_.shape.extras_input.value_or(0);
  stage(element(input, {row, tile.units.first}), 0, plan_.inputs[input].strides[1], tile, to);
}

void Stepper::stage(const std::byte* from, std::int64_t row_stride, std::int64_t unit_stride,
                    const Tile& tile, int to) {
  if (tile.rows.count == 1 && unit_stride == 1) {
    std::memcpy(staged(to), from, tile.units.count * plan_.size);
  } else {
    copy_strided(from, {row_stride, unit_stride}, staged(to), {kBlockUnits, 1},
                 {tile.rows.count, tile.units.count}, plan_.size);
  }
}

void Stepper::evaluate(Evaluator& evaluator, const Tile& tile, std::byte* to) {
  const int last_state = state_count(plan_.cell) - 1;
  std::array<const std::byte*, kStepInputCount> inputs;
  for (int input = 0; input < kStepInputCount; ++input) inputs[input] = staged(input);
  inputs[kHidden] = state(0, tile.step, tile.rows.first, tile.units.first);
  inputs[kCell] = state(last_state, tile.step, tile.rows.first, tile.units.first);
  inputs[kNewCell] = state(last_state, tile.step + 1, tile.rows.first, tile.units.first);
  if (tile.rows.count == 1 && evaluator.takes_run(tile.units.count))
    return evaluator.evaluate_run(inputs, to, tile.units.count);
  // The staged ones too, though they stay in place: an evaluator keeps what it has fetched.
  for (int input = 0; input < kStepInputCount; ++input) evaluator.rebind(input, inputs[input], 0);
  evaluator.evaluate({{0, 0}, {tile.rows.count, tile.units.count}}, to, {plan_.shape.units, 1});
}

void Stepper::keep_finished_rows(const Tile& tile) {
  const std::optional<int> live = plan_.shape.live_input;
  if (!live) return;
  for (std::int64_t row = tile.rows.first; row < tile.rows.end(); ++row) {
    if (*element(*live, {tile.step, row}) != std::byte{0}) continue;
    for (int number = 0; number < state_count(plan_.cell); ++number) {
      std::memcpy(state(number, tile.step + 1, row, tile.units.first),
                  state(number, tile.step, row, tile.units.first), tile.units.count * plan_.size);
    }
  }
}

const std::byte* Stepper::element(int input, const Dims& index) const {
  const View& view = plan_.inputs[input];
  return bindings_.inputs[input]->host_data() +
         (view.offset + offset_of(index, view.strides)) * product::bytes_of(view.type);
}

std::byte* Stepper::state(int number, std::int64_t time, std::int64_t row,
                          std::int64_t unit) const {
  const RecurrenceShape& shape = plan_.shape;
  const std::int64_t index =
      ((number * (shape.steps + 1) + time) * shape.rows + row) * shape.units + unit;
  return bindings_.output->host_data() + (plan_.output.offset + index) * plan_.size;
}

std::byte* Stepper::reset_row(std::int64_t row, std::int64_t unit) const {
  return bindings_.workspace->host_data() + (row * plan_.shape.units + unit) * plan_.size;
}

}  // namespace tercet::neon::recurrence
