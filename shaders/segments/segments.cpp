// The kernels of the segment operators. Which entries a segment has is not known to the host, so
// each input is bound whole, and a part of the work is costed as if it had the longest segments.
#include <algorithm>
#include <bit>
#include <limits>

#include "core/base/fail.hpp"
#include "core/tensor/types.hpp"
#include "shaders/families.hpp"
#include "shaders/launch/layout.hpp"

namespace tercet::shaders {
namespace {

constexpr int kFanInShift = 6;
constexpr std::int64_t kFanIn = 1 << kFanInShift;
constexpr std::int64_t kMostAtTopLevel = 256;
constexpr std::int64_t kMostDepth = 4096;  // One invocation loops over it.
constexpr double kOperationsPerStep = 30;

enum Input : std::uint8_t { kValues, kOffsets, kPositions, kFactor };

void add_index_vector(ShaderLaunch& launch, const std::string& name, const Operand& vector) {
  launch.operands.push_back(vector);
  launch.parameters.add(name + "_stride", vector.view.strides[0]);
  launch.parameters.add(name + "_words", size_of(vector.view.type) == 8 ? 2 : 1);
}

void add_segments(ShaderLaunch& launch, const Operand& offsets, std::int64_t entries) {
  add_index_vector(launch, "offsets", offsets);
  launch.parameters.add("segment_count", offsets.view.size() - 1);
  launch.parameters.add("entry_count", entries);
}

void add_array(ShaderLaunch& launch, const std::string& name, const Operand& array) {
  launch.operands.push_back(array);
  for (int axis = 0; axis < array.view.rank(); ++axis)
    launch.parameters.add(fmt::format("{}_stride_{}", name, axis), array.view.strides[axis]);
}

void expect_at_most(std::int64_t count, std::int64_t most, std::string_view what) {
  if (count > most)
    fail(ErrorCode::Unsupported, "{} {} are above a GPU's limit, {}", count, what, most);
}

View with_one_row(const View& matrix) {
  return {matrix.type,
          {matrix.shape[0], 1, matrix.shape[1]},
          {matrix.strides[0], 0, matrix.strides[1]},
          matrix.offset};
}

/// What fold.shader needs of a sum, an extreme or a product.
struct Fold {
  Operator op;
  std::string rule;
  View values;
  View output;  ///< [segments, rows, columns].
  std::int64_t lanes = 1;
  std::int64_t depth = 1;
  std::int64_t positions = 0;
  std::function<void(Parameters&)> add_own = [](Parameters&) {};
};

class FoldPlanner {
 public:
  FoldPlanner(Fold fold, const KernelSpec& spec, const GpuLimits& limits)
      : fold_(std::move(fold)),
        spec_(spec),
        limits_(limits),
        entries_(fold_.values.shape[0]),
        strips_(divide_up(fold_.output.shape[2], fold_.lanes)),
        first_shift_(std::bit_width(static_cast<std::uint64_t>(kFanIn / fold_.depth) >> 1U)) {
    expect_at_most(entries_, INT32_MAX, "entries");
    expect_at_most(fold_.positions, INT32_MAX, "positions");
    expect_at_most(fold_.depth, kMostDepth, "columns in a block");
    for (std::int64_t top = entries_ * fold_.depth; entries_ > 1 && top > kMostAtTopLevel;) {
      top = entries_ >> (first_shift_ + std::ssize(slots_) * kFanInShift);
      slots_.push_back(top);
      total_slots_ += top;
    }
  }

  PassPlan plan() const {
    PassPlan plan{{}, static_cast<std::size_t>(total_slots_ * lines()) * kQuadBytes};
    for (std::size_t below = 0; below <= slots_.size(); ++below)
      plan.passes.push_back(pass_above(below));
    return plan;
  }

 private:
  std::int64_t rows() const { return fold_.output.shape[1]; }
  std::int64_t lines() const { return rows() * strips_; }

  // An input that the operator lacks has another bound in its place.
  Operand input(Slot slot, const Operand& otherwise) const {
    return slot < std::ssize(spec_.inputs) ? Operand{slot, spec_.inputs[slot]} : otherwise;
  }

  Pass pass_above(std::size_t top_level) const {
    const bool is_final = top_level == slots_.size();
    const std::int64_t items = is_final ? fold_.output.shape[0] : slots_[top_level];
    Shader shader{
        fmt::format("{}_{}{}", name_of(fold_.op), fold_.values.type, is_final ? "" : "_chunks"),
        fold_.rule + "#include \"segments/fold.shader\"\n",
        {"offsets", "positions", "values", "factor", "work", "result"}};
    const auto describe = [&](const Box& box) {
      ShaderLaunch launch = launch_for(box, is_final);
      launch.parameters.add("top_level", static_cast<std::int64_t>(top_level));
      const double steps = std::min(static_cast<double>(box[0].count) * most_steps(top_level),
                                    static_cast<double>(entries_) * fold_.depth + box[0].count) *
                           box[1].count * box[2].count;
      launch.operations = kOperationsPerStep * steps;
      launch.bytes = kQuadBytes * steps;
      return launch;
    };
    return make_pass(std::move(shader), work_axes({items, rows(), strips_}), describe, limits_);
  }

  double most_steps(std::size_t top_level) const {
    const std::int64_t at_top = top_level == slots_.size() ? kMostAtTopLevel : 0;
    return static_cast<double>(at_top + top_level * kFanIn + std::max(kFanIn, fold_.depth));
  }

  ShaderLaunch launch_for(const Box& box, bool is_final) const {
    ShaderLaunch launch;
    const Operand offsets{kOffsets, spec_.inputs[kOffsets]};
    const Operand values{kValues, fold_.values};
    add_segments(launch, offsets, entries_);
    add_index_vector(launch, "positions", input(kPositions, offsets));
    add_array(launch, "values", values);
    add_array(launch, "factor", input(kFactor, values));

    const std::int64_t first = box[2].begin * fold_.lanes;
    const Range columns{first, std::min(box[2].count * fold_.lanes, fold_.output.shape[2] - first)};
    const Box results = is_final ? Box{box[0], box[1], columns} : Box(3, {0, 1});
    const Operand result{kOutputSlot, within(fold_.output, results)};
    const View work = View::dense({DataType::Uint32, {total_slots_ * lines() * 4}});
    launch.operands.push_back(slots_.empty() ? result : Operand{kWorkspaceSlot, work});
    launch.operands.push_back(result);
    launch.invocations = box[0].count * box[1].count * box[2].count;

    Parameters& parameters = launch.parameters;
    parameters.add("count", launch.invocations);
    parameters.add("is_final", is_final);
    parameters.add("first_shift", first_shift_);
    parameters.add("fan_in", kFanInShift);
    parameters.add("row_count", rows());
    parameters.add("column_count", fold_.output.shape[2]);
    parameters.add("strip_count", strips_);
    parameters.add("line_count", lines());
    parameters.add("first_item", box[0].begin);
    parameters.add("first_row", box[1].begin);
    parameters.add("first_strip", box[2].begin);
    parameters.add("own_row_count", box[1].count);
    parameters.add("own_strip_count", box[2].count);
    parameters.add_divisor("own_rows", box[1].count);
    parameters.add_divisor("own_strips", box[2].count);
    parameters.add("depth", fold_.depth);
    parameters.add("last_position", fold_.positions - 1);
    fold_.add_own(parameters);
    return launch;
  }

  Fold fold_;
  const KernelSpec& spec_;
  const GpuLimits& limits_;
  std::int64_t entries_;
  std::int64_t strips_;
  std::int64_t first_shift_;
  std::vector<std::int64_t> slots_;  // For each level.
  std::int64_t total_slots_ = 0;
};

void use_totals(Fold& fold, bool is_product) {
  const DataType type = fold.values.type;
  fold.lanes = static_cast<std::int64_t>(kQuadBytes / size_of(type));
  fold.rule = fmt::format(
      "#include \"segments/totals.shader\" bytes={} lanes={} is_float={:d} is_product={:d}\n",
      size_of(type), fold.lanes, kFloats.contains(type), is_product);
}

void use_extremes(Fold& fold, const SegmentReduce& op) {
  const DataType type = fold.values.type;
  fold.positions = op.length;
  fold.rule = fmt::format("#include \"segments/extremes.shader\" bytes={} is_float={:d}\n",
                          size_of(type), kFloats.contains(type));
  fold.add_own = [=](Parameters& parameters) {
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    const bool seeks_least = op.op == SegmentOp::Min || op.op == SegmentOp::ArgMin;
    const std::uint64_t sign =
        kSignedIntegers.contains(type) ? std::uint64_t{1} << (8 * size_of(type) - 1) : 0;
    parameters.add_pair("key_flip", seeks_least ? ~sign : sign);
    parameters.add_pair("of_nothing", element_bits(type, seeks_least ? kInfinity : -kInfinity));
    parameters.add("finds_place", op.op >= SegmentOp::ArgMin);
    parameters.add("takes_last", op.select_last_index);
    parameters.add("line_length", op.length);
  };
}

}  // namespace

PassPlan prepare(const SegmentReducePrimitive& reduce, const KernelSpec& spec,
                 const GpuLimits& limits) {
  Fold fold{reduce.options, {}, with_one_row(spec.inputs[kValues]), with_one_row(spec.output)};
  if (reduce.options.op == SegmentOp::Sum) {
    use_totals(fold, false);
  } else {
    use_extremes(fold, reduce.options);
  }
  return FoldPlanner(std::move(fold), spec, limits).plan();
}

PassPlan prepare(const SegmentMatMulPrimitive& /*matmul*/, const KernelSpec& spec,
                 const GpuLimits& limits) {
  Fold fold{SegmentMatMul{}, {}, spec.inputs[kValues], spec.output};
  fold.depth = fold.values.shape[2];
  fold.positions = spec.inputs[kFactor].shape[0];
  use_totals(fold, true);
  return FoldPlanner(std::move(fold), spec, limits).plan();
}

PassPlan prepare(const SegmentIdsPrimitive& /*ids*/, const KernelSpec& spec,
                 const GpuLimits& limits) {
  const View& offsets = spec.inputs[0];
  expect_at_most(spec.output.size(), INT32_MAX, "entries");
  const auto describe = [&](const Box& box) {
    ShaderLaunch launch;
    add_segments(launch, {0, offsets}, spec.output.size());
    launch.operands.push_back({kOutputSlot, within(spec.output, box)});
    launch.parameters.add("first_entry", box[0].begin);
    launch.parameters.add("count", box[0].count);
    launch.invocations = box[0].count;
    launch.operations = kOperationsPerStep * static_cast<double>(box[0].count) *
                        std::bit_width(static_cast<std::uint64_t>(offsets.size()));
    return launch;
  };
  Shader shader{"segment_ids", "#include \"segments/ids.shader\"\n", {"offsets", "result"}};
  return {{make_pass(std::move(shader), work_axes(spec.output.shape), describe, limits)}};
}

}  // namespace tercet::shaders
