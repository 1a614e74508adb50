#include "neon/map/evaluator.hpp"

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <utility>

#include "neon/map/stream.hpp"
#include "neon/scratch.hpp"
#include "neon/strided_copy.hpp"

namespace tercet::neon {
namespace {

// Slots take at most half of the smallest L1, and leave the rest to the tensors that stream by.
constexpr std::int64_t kAllSlotsBytes = 16384;
constexpr std::int64_t kSlotBytes = 4096;
// A square tile touches memory in short runs, which costs more than spilling from L1 does.
constexpr std::int64_t kTransposedTileFactor = 4;

// Beyond this many bytes read and written, little of the output would stay in a cache.
constexpr std::int64_t kStreamedBytes = std::int64_t{40} << 20;
// Short pieces let the stores of one overlap the arithmetic of the next.
constexpr std::int64_t kStreamedPieceBytes = 1024;
constexpr std::int64_t kStreamedPiecesAhead = 4;

bool is_worth_streaming(const Expression& expression, const KernelSpec& spec) {
  const auto bytes_of = [](const View& view) {
    return footprint(view).size() * static_cast<std::int64_t>(size_of(view.type));
  };
  std::int64_t bytes = bytes_of(spec.output);
  for (const View& input : spec.inputs) bytes += bytes_of(input);
  const bool computes = expression.instructions().back().operand_count > 0;
  return kStreamingHelps && computes && bytes > kStreamedBytes && spec.output.is_contiguous();
}

std::optional<int> contiguous_outer_axis(const View& view) {
  if (std::abs(view.strides.back()) <= 1) return std::nullopt;
  for (int axis = view.rank() - 2; axis >= 0; --axis) {
    if (std::abs(view.strides[axis]) == 1) return axis;
  }
  return std::nullopt;
}

std::optional<int> transposed_axis(const KernelSpec& spec) {
  for (const View& input : spec.inputs) {
    if (const std::optional<int> axis = contiguous_outer_axis(input)) return axis;
  }
  return contiguous_outer_axis(spec.output);
}

std::int64_t tile_capacity(const MapProgram& program, bool is_transposed) {
  if (program.slot_count == 0 && !is_transposed) return kMaxElements;
  std::int64_t bytes = std::min(kSlotBytes, kAllSlotsBytes / std::max(program.slot_count, 1));
  if (is_transposed) bytes *= kTransposedTileFactor;
  return std::max(bytes / program.widest_element / kWholePacks * kWholePacks, kSmallestMapTile);
}

// Whether a call per row costs less than a copy that makes the rows one array.
bool is_worth_a_call(std::int64_t width) {
  return width % (2 * kWholePacks) == 0 || width > 3 * kWholePacks;
}

// The elements from one row of a box to the next, unless the box must be copied to be computed on.
std::optional<std::int64_t> pitch_of(const Dims& extents, const Dims& strides) {
  const int last = extents.size() - 1;
  const std::int64_t width = extents[last];
  if (width != 1 && strides[last] != 1) return std::nullopt;
  std::int64_t pitch = width;
  std::int64_t rows = 1;
  for (int axis = last - 1; axis >= 0; --axis) {
    if (extents[axis] == 1) continue;
    if (rows == 1) pitch = strides[axis];
    if (strides[axis] != pitch * rows) return std::nullopt;
    rows *= extents[axis];
  }
  return pitch == width || is_worth_a_call(width) ? std::optional(pitch) : std::nullopt;
}

// The elements may lie past the end of the tensor, which is harmless to a prefetch. GCC drops the
// call unless it is inlined first, since the function has no effect that it can see.
[[gnu::always_inline]] inline void prefetch(const Evaluator::Value& value, std::int64_t row,
                                            std::int64_t column, std::int64_t count) {
  constexpr std::int64_t kCacheLine = 64;
  const std::byte* const first = value.at(row, column);
  for (std::int64_t byte = 0; byte < count * value.column_step; byte += kCacheLine) {
    __builtin_prefetch(first + byte);
  }
}

void call(const Step& step, const std::array<const std::byte*, 3>& x, void* to, std::size_t count) {
  if (const auto* binary = std::get_if<BinaryFunction>(&step.action)) {
    (*binary)(x[0], x[1], to, count);
  } else if (const auto* chain = std::get_if<RegisterChain>(&step.action)) {
    (*chain)(x, to, count);
  } else if (const auto* table = std::get_if<ByteTable>(&step.action)) {
    (*table)(x[0], to, count);
  } else if (const auto* sum = std::get_if<ByteSum>(&step.action)) {
    (*sum)(x[0], x[1], to, count);
  } else if (const auto* quantizer = std::get_if<DynamicQuantizer>(&step.action)) {
    (*quantizer)(x, to, count);
  } else if (const auto* unary = std::get_if<UnaryFunction>(&step.action)) {
    (*unary)(x[0], to, count);
  } else if (const auto* select = std::get_if<SelectFunction>(&step.action)) {
    (*select)(x[0], x[1], x[2], to, count);
  } else if (const auto* function = std::get_if<FloatFunction>(&step.action)) {
    (*function)(reinterpret_cast<const float*>(x[0]), static_cast<float*>(to), count);
  } else {
    std::get<HalfFloatFunction>(step.action)(x[0], to, count);
  }
}

}  // namespace

MapPlan::MapPlan(const Expression& expression, const KernelSpec& spec, bool takes_runs)
    : transposed(transposed_axis(spec)),
      streams_output(takes_runs && !transposed && is_worth_streaming(expression, spec)),
      program(compile(expression, spec, takes_runs && !transposed && !streams_output)),
      capacity(std::min(tile_capacity(program, transposed.has_value()), spec.output.size())),
      slot_bytes(aligned_size(capacity * program.widest_element)) {
  for (int index = 0; index < std::ssize(program.steps); ++index) {
    const auto* source = std::get_if<Source>(&program.steps[index].action);
    if (source == nullptr) computed.push_back(index);
    if (source != nullptr && !source->is_uniform) varying.push_back(index);
  }
}

// The slots, and then the Values.
std::size_t MapPlan::scratch_bytes() const {
  return program.slot_count * slot_bytes + program.steps.size() * sizeof(Evaluator::Value);
}

Evaluator::Evaluator(const MapPlan& plan, std::span<const BufferPtr> inputs,
                     std::int64_t most_elements, std::byte* scratch)
    : plan_(plan),
      steps_(plan.program.steps),
      scratch_(scratch),
      values_(reinterpret_cast<Value*>(scratch + plan.program.slot_count * plan.slot_bytes)) {
  for (std::size_t index = 0; index < steps_.size(); ++index) {
    Value& value = *std::construct_at(values_ + index);
    const Step& step = steps_[index];
    const auto* source = std::get_if<Source>(&step.action);
    if (step.slot != Step::kNoSlot) value.data = slot(step);
    if (source == nullptr) continue;
    value.origin = source->input == Source::kConstant
                       ? reinterpret_cast<const std::byte*>(source->constant.data())
                       : inputs[source->input]->host_data() + source->offset * step.element_size;
    if (source->is_uniform && step.slot != Step::kNoSlot) {
      const std::int64_t count = std::min(most_elements, plan.capacity);
      copy_strided(value.origin, {0}, slot(step), {1}, {count}, step.element_size);
    }
  }
}

void Evaluator::rebind(int input, const std::byte* data, std::int64_t offset) {
  for (const int index : plan_.varying) {
    if (std::get<Source>(steps_[index].action).input != input) continue;
    values_[index] = {.is_given = true, .origin = data, .offset = -offset};
  }
}

void Evaluator::evaluate(const Box& box, std::byte* to, const Dims& strides) {
  if (evaluate_unstaged(box, to, strides)) return;
  if (box.extents.product() <= plan_.capacity) return evaluate_tile(box, to, strides);
  const std::int64_t first = offset_of(box.start, strides);
  const Dims extents = choose_tile(box.extents, plan_.capacity, plan_.transposed);
  for_each_tile(box, extents, [&](const Box& tile) {
    evaluate_tile(tile, to + (offset_of(tile.start, strides) - first) * plan_.result_size(),
                  strides);
  });
}

void Evaluator::evaluate_run(std::span<const std::byte* const> inputs, std::byte* to,
                             std::int64_t count) {
  for (const int index : plan_.varying)
    values_[index] = {.data = inputs[std::get<Source>(steps_[index].action).input]};
  for (const int index : plan_.computed) {
    const Step& step = steps_[index];
    const auto operand = [&](int k) { return values_[step.operands[k]].data; };
    call(step, {operand(0), operand(1), operand(2)}, &step == &steps_.back() ? to : slot(step),
         count);
  }
}

// A box of any size, if all of it can be used where it lies.
bool Evaluator::evaluate_unstaged(const Box& box, std::byte* to, const Dims& strides) {
  const std::optional<std::int64_t> pitch = pitch_of(box.extents, strides);
  if (!pitch || plan_.computed.empty()) return false;
  for (const int source : plan_.varying) {
    if (!locate(box, source)) return false;
  }
  compute_rows(box.extents, to, *pitch);
  return true;
}

void Evaluator::evaluate_tile(const Box& tile, std::byte* to, const Dims& strides) {
  const Step& last = steps_.back();
  if (const auto* source = std::get_if<Source>(&last.action)) {
    copy_strided(start_of(tile, 0), source->strides, to, strides, tile.extents, last.element_size);
    return;
  }

  if (tile.extents != staged_extents_) {
    staged_extents_ = tile.extents;
    for (const int source : plan_.varying) values_[source].staged = nullptr;
  }
  for (const int source : plan_.varying) {
    if (!locate(tile, source)) stage(tile, source);
  }
  if (const std::optional<std::int64_t> pitch = pitch_of(tile.extents, strides)) {
    compute_rows(tile.extents, to, *pitch);
  } else {
    compute_rows(tile.extents, slot(last), tile.extents.back());
    copy_strided(slot(last), dense_strides(tile.extents), to, strides, tile.extents,
                 last.element_size);
  }
}

const Dims& Evaluator::strides_of(std::size_t source) const {
  return std::get<Source>(steps_[source].action).strides;
}

const std::byte* Evaluator::start_of(const Box& tile, std::size_t source) const {
  const Value& value = values_[source];
  return value.origin +
         (value.offset + offset_of(tile.start, strides_of(source))) * steps_[source].element_size;
}

bool Evaluator::locate(const Box& box, std::size_t source) {
  const std::optional<std::int64_t> pitch = pitch_of(box.extents, strides_of(source));
  if (!pitch) return false;
  Value& value = values_[source];
  value.data = start_of(box, source);
  value.column_step = steps_[source].element_size;
  value.row_step = *pitch * value.column_step;
  value.streams = !value.is_given && *pitch != 0;
  return true;
}

// A broadcast source often has the same elements for one tile as for the last.
void Evaluator::stage(const Box& tile, std::size_t source) {
  const Step& step = steps_[source];
  Value& value = values_[source];
  const std::byte* const from = start_of(tile, source);
  if (from != value.staged) {
    copy_strided(from, strides_of(source), slot(step), dense_strides(tile.extents), tile.extents,
                 step.element_size);
    value.staged = from;
  }
  value.data = slot(step);
  value.streams = false;
  value.column_step = step.element_size;
  value.row_step = tile.extents.back() * step.element_size;
}

void Evaluator::compute_rows(const Dims& extents, std::byte* to, std::int64_t pitch) const {
  std::int64_t width = extents.back();
  std::int64_t rows = 1;
  for (int axis = 0; axis + 1 < extents.size(); ++axis) rows *= extents[axis];
  const auto is_dense = [&](int source) {
    return values_[source].row_step == width * values_[source].column_step;
  };
  if (pitch == width && std::ranges::all_of(plan_.varying, is_dense))
    width *= std::exchange(rows, 1);

  // A lone step on tensors needs no slot, and so no pieces.
  const bool is_direct = plan_.computed.size() == 1 && plan_.varying.size() + 1 == steps_.size();
  std::int64_t piece = is_direct ? width : plan_.capacity;
  if (plan_.streams_output)
    piece = std::min(plan_.capacity, kStreamedPieceBytes / plan_.program.widest_element);
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::int64_t column = 0; column < width; column += piece) {
      compute_piece(row, column, to + (row * pitch + column) * plan_.result_size(),
                    std::min(piece, width - column));
    }
  }
}

void Evaluator::compute_piece(std::int64_t row, std::int64_t column, std::byte* to,
                              std::int64_t count) const {
  // The processor's own prefetching stops while the steps work in L1, so each asks for a share of
  // what follows this piece.
  const std::int64_t steps = std::ssize(plan_.computed);
  const std::int64_t share = steps > 1 ? count / steps + 1 : (plan_.streams_output ? count : 0);
  std::int64_t ahead = column + count * (plan_.streams_output ? kStreamedPiecesAhead : 1);
  for (const int index : plan_.computed) {
    for (const int source : plan_.varying) {
      if (values_[source].streams) prefetch(values_[source], row, ahead, share);
    }
    ahead += share;
    const Step& step = steps_[index];
    const auto operand = [&](int k) { return values_[step.operands[k]].at(row, column); };
    const bool is_in_place = &step == &steps_.back() && !plan_.streams_output;
    call(step, {operand(0), operand(1), operand(2)}, is_in_place ? to : slot(step), count);
  }
  if (plan_.streams_output) stream_bytes(slot(steps_.back()), to, count * plan_.result_size());
}

}  // namespace tercet::neon
