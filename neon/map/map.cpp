// The map kernel runs a Program over one tile after another. Tiles are small enough for all the
// values in between to stay in L1. What is contiguous within a tile is used where it lies.
#include <algorithm>
#include <cstdlib>
#include <memory>

#include "neon/boxes.hpp"
#include "neon/families.hpp"
#include "neon/map/program.hpp"
#include "neon/scratch.hpp"
#include "neon/strided_copy.hpp"
#include "neon/strings/string_map.hpp"

namespace tercet::neon {
namespace {

// Slots take at most half of the smallest L1, and leave the rest to the tensors that stream by.
constexpr std::int64_t kAllSlotsBytes = 16384;
constexpr std::int64_t kSlotBytes = 4096;
// A square tile touches memory in short runs, which costs more than spilling from L1 does.
constexpr std::int64_t kTransposedTileFactor = 4;
constexpr std::int64_t kSmallestTile = 256;
// Some ten microseconds of work, in bytes times Program::cost.
constexpr std::int64_t kGrainWork = 1 << 19;

std::optional<int> contiguous_outer_axis(const View& view) {
  if (std::abs(view.strides.back()) <= 1) return std::nullopt;
  for (int axis = view.rank() - 2; axis >= 0; --axis) {
    if (std::abs(view.strides[axis]) == 1) return axis;
  }
  return std::nullopt;
}

// If some view strides along the last axis but is contiguous along another, that other axis.
std::optional<int> transposed_axis(const KernelSpec& spec) {
  for (const View& input : spec.inputs) {
    if (const std::optional<int> axis = contiguous_outer_axis(input)) return axis;
  }
  return contiguous_outer_axis(spec.output);
}

/// The state of a Step during one run.
struct Value {
  const std::byte* data = nullptr;    ///< Its elements for the current tile.
  const std::byte* origin = nullptr;  ///< Of a Source: element zero.
  const std::byte* staged = nullptr;  ///< Of a Source: the start of the tile that its slot holds.
};

struct Plan {
  Plan(const Expression& expression, const KernelSpec& spec)
      : transposed(transposed_axis(spec)),
        program(compile(expression, spec, !transposed)),
        output(spec.output),
        tile(choose_tile(output.shape, tile_capacity(), transposed)),
        slot_bytes(aligned_size(tile.product() * program.widest_element)) {}

  std::int64_t tile_capacity() const {
    if (program.slot_count == 0 && !transposed) return kMaxElements;
    std::int64_t bytes = std::min(kSlotBytes, kAllSlotsBytes / std::max(program.slot_count, 1));
    if (transposed) bytes *= kTransposedTileFactor;
    return std::max(bytes / program.widest_element, kSmallestTile);
  }

  std::int64_t grain() const {
    const std::int64_t worth_a_thread = kGrainWork / (program.cost * program.widest_element);
    if (!transposed) return std::max(worth_a_thread, kSmallestTile);
    // A window needs several slices of the transposed axis to form tiles, but leave some windows.
    const std::int64_t slices = std::min(tile[*transposed], output.shape[*transposed] / 4);
    return std::max(
        {worth_a_thread, kSmallestTile, slices * dense_strides(output.shape)[*transposed]});
  }

  /// Scratch memory holds the slots, and then the Values.
  std::size_t values_offset() const { return program.slot_count * slot_bytes; }
  std::size_t scratch_bytes() const {
    return values_offset() + program.steps.size() * sizeof(Value);
  }

  std::optional<int> transposed;
  Program program;
  View output;
  Dims tile;
  std::int64_t slot_bytes;
};

/// One thread's pass over one window.
class Evaluator {
 public:
  Evaluator(const Plan& plan, const Bindings& bindings, std::int64_t items, std::byte* scratch)
      : plan_(plan),
        steps_(plan.program.steps),
        scratch_(scratch),
        values_(reinterpret_cast<Value*>(scratch + plan.values_offset())),
        output_(bindings.output->host_data() + plan.output.offset * steps_.back().element_size) {
    for (std::size_t index = 0; index < steps_.size(); ++index) {
      Value& value = *std::construct_at(values_ + index);
      const Step& step = steps_[index];
      const auto* source = std::get_if<Source>(&step.action);
      if (source == nullptr) continue;
      value.origin =
          source->input == Source::kConstant
              ? reinterpret_cast<const std::byte*>(source->constant.data())
              : bindings.inputs[source->input]->host_data() + source->offset * step.element_size;
      if (source->is_uniform && step.slot != Step::kNoSlot) {
        const std::int64_t count = std::min(items, plan.tile.product());
        copy_strided(value.origin, {0}, slot(step), {1}, {count}, step.element_size);
        value.data = slot(step);
      }
    }
  }

  void evaluate(const Box& tile) {
    const Step& last = steps_.back();
    const Dims& strides = plan_.output.strides;
    std::byte* const to = output_ + offset_of(tile.start, strides) * last.element_size;
    if (const auto* source = std::get_if<Source>(&last.action)) {
      copy_strided(start_of(tile, 0), source->strides, to, strides, tile.extents,
                   last.element_size);
      return;
    }

    if (tile.extents != extents_) resize(tile.extents);
    for (std::size_t index = 0; index + 1 < steps_.size(); ++index) {
      const Step& step = steps_[index];
      if (const auto* source = std::get_if<Source>(&step.action)) {
        if (!source->is_uniform) fetch(tile, index);
      } else {
        compute(step, slot(step));
        values_[index].data = slot(step);
      }
    }
    if (last.slot == Step::kNoSlot || is_dense(strides)) {
      compute(last, to);
    } else {
      compute(last, slot(last));
      copy_strided(slot(last), dense_, to, strides, extents_, last.element_size);
    }
  }

 private:
  std::byte* slot(const Step& step) const { return scratch_ + step.slot * plan_.slot_bytes; }

  const Dims& strides_of(std::size_t source) const {
    return std::get<Source>(steps_[source].action).strides;
  }

  const std::byte* start_of(const Box& tile, std::size_t source) const {
    return values_[source].origin +
           offset_of(tile.start, strides_of(source)) * steps_[source].element_size;
  }

  void resize(const Dims& extents) {
    extents_ = extents;
    dense_ = dense_strides(extents);
    count_ = dense_[0] * extents[0];
    for (Value& value : std::span(values_, steps_.size())) value.staged = nullptr;
  }

  bool is_dense(const Dims& strides) const {
    for (int axis = 0; axis < extents_.size(); ++axis) {
      if (extents_[axis] != 1 && strides[axis] != dense_[axis]) return false;
    }
    return true;
  }

  // A broadcast source often has the same elements for one tile as for the last.
  void fetch(const Box& tile, std::size_t source) {
    const Step& step = steps_[source];
    Value& value = values_[source];
    const std::byte* const from = start_of(tile, source);
    if (step.slot == Step::kNoSlot || is_dense(strides_of(source))) {
      value.data = from;
    } else if (from != value.staged) {
      copy_strided(from, strides_of(source), slot(step), dense_, extents_, step.element_size);
      value.data = slot(step);
      value.staged = from;
    }
  }

  void compute(const Step& step, void* to) const {
    const auto operand = [&](int k) -> const void* { return values_[step.operands[k]].data; };
    if (const auto* binary = std::get_if<BinaryFunction>(&step.action)) {
      (*binary)(operand(0), operand(1), to, count_);
    } else if (const auto* unary = std::get_if<UnaryFunction>(&step.action)) {
      (*unary)(operand(0), to, count_);
    } else if (const auto* select = std::get_if<SelectFunction>(&step.action)) {
      (*select)(operand(0), operand(1), operand(2), to, count_);
    } else if (const auto* function = std::get_if<FloatFunction>(&step.action)) {
      (*function)(static_cast<const float*>(operand(0)), static_cast<float*>(to), count_);
    } else {
      std::get<HalfFloatFunction>(step.action)(operand(0), to, count_);
    }
  }

  const Plan& plan_;
  std::span<const Step> steps_;
  std::byte* scratch_;
  Value* values_;
  std::byte* output_;
  Dims extents_;  // Of the current tile, as are the two below.
  Dims dense_;
  std::size_t count_ = 0;
};

class MapKernel final : public DeviceKernel {
 public:
  MapKernel(std::string name, Plan plan)
      : DeviceKernel({.name = std::move(name),
                      .items = plan.output.size(),
                      .grain = plan.grain(),
                      .scratch_bytes = plan.scratch_bytes(),
                      .is_parallelisable = true}),
        plan_(std::move(plan)) {}

  void run(const Bindings& bindings, Window window, std::span<std::byte> scratch) const override {
    Evaluator evaluator(plan_, bindings, window.size(), scratch.data());
    while (window.size() > 0) {
      const Box box = leading_box(plan_.output.shape, window);
      for_each_tile(box, plan_.tile, [&](const Box& tile) { evaluator.evaluate(tile); });
      window.begin += box.extents.product();
    }
  }

 private:
  Plan plan_;
};

}  // namespace

Routine prepare(const MapPrimitive& map, const KernelSpec& spec) {
  std::string name = map.expression.name();
  name += '_';
  name += to_string(spec.output.type);
  if (has_strings(map.expression)) return prepare_string_map(std::move(name), map.expression, spec);
  Routine routine;
  routine.kernels.push_back(
      std::make_unique<MapKernel>(std::move(name), Plan(map.expression, spec)));
  return routine;
}

}  // namespace tercet::neon
