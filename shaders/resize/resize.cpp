#include <algorithm>
#include <array>
#include <bit>
#include <string>

#include "core/base/fail.hpp"
#include "core/kernels/resampling.hpp"
#include "core/tensor/types.hpp"
#include "shaders/families.hpp"
#include "shaders/launch/rows.hpp"

namespace tercet::shaders {
namespace {

constexpr std::uint32_t kNoTap = 0xFFFFFFFF;
constexpr std::int64_t kMaxPairedTaps = 16;     // With more, a pass per axis reads less.
constexpr std::int64_t kMaxResizeTaps = 16384;  // Each takes up to three loop iterations.
constexpr double kOperationsPerResizeTap = 40;

// One axis's part of the table: see taps.shader. A missing axis has one output, which reads index
// 0.
struct AxisTable {
  std::int64_t start = 0;
  std::int64_t pitch = 0;
  std::int64_t taps = 1;
};

AxisTable append_table(const AxisTaps* axis, std::vector<std::uint32_t>& table) {
  AxisTaps missing;
  missing.append(std::array{Tap{0, 1}});
  const AxisTaps& taps = axis != nullptr ? *axis : missing;
  if (taps.most_taps() > kMaxResizeTaps) {
    fail(ErrorCode::Unsupported, "a resize reads {} elements along an axis; a GPU takes {}",
         taps.most_taps(), kMaxResizeTaps);
  }
  const AxisTable part{std::ssize(table), divide_up(taps.outputs(), 4) * 4,
                       std::max<std::int64_t>(taps.most_taps(), 1)};
  table.resize(part.start + 2 * part.taps * part.pitch, kNoTap);
  for (std::int64_t output = 0; output < taps.outputs(); ++output) {
    std::int64_t at = part.start + output;
    for (const Tap& tap : taps.of(output)) {
      table[at] = tap.index;
      table[at + part.pitch] = std::bit_cast<std::uint32_t>(static_cast<float>(tap.weight));
      at += 2 * part.pitch;
    }
  }
  return part;
}

// The inputs that some outputs read. Outputs that read none still bind one.
Range inputs_of(const AxisTaps& taps, const Range& outputs) {
  std::int64_t first = INT64_MAX;
  std::int64_t last = -1;
  for (std::int64_t i = outputs.begin; i < outputs.begin + outputs.count; ++i) {
    if (taps.of(i).empty()) continue;
    first = std::min(first, taps.of(i).front().index);
    last = std::max(last, taps.of(i).back().index);
  }
  return last < 0 ? Range{0, 1} : Range{first, last - first + 1};
}

// Elements wider than a word become lanes of words.
View in_words(View view) {
  const auto words = static_cast<std::int64_t>(size_of(view.type) / 4);
  if (words <= 1) return view;
  for (std::int64_t& stride : view.strides) stride *= words;
  view.offset *= words;
  view.type = DataType::Uint32;
  view.shape.push_back(words);
  view.strides.push_back(1);
  return view;
}

class StagePlanner {
 public:
  StagePlanner(const Resampling& resampling, const ResizeStage& stage, DataType computed_type,
               std::vector<std::uint32_t>& table)
      : moves_bits_(resampling.moves_bits),
        stage_(stage),
        name_(fmt::format("resize_{}", stage.input.type)),
        rows_(append_table(stage.rows, table)),
        columns_(append_table(stage.columns, table)),
        table_(View::dense({DataType::Uint32, {std::ssize(table)}})) {
    stage_.input = in_words(stage.input);
    stage_.output = in_words(stage.output);
    const std::uint64_t bits = element_bits(computed_type, resampling.outside_value);
    outside_low_ = size_of(computed_type) <= 4 ? bits << 32 | bits : bits;
    outside_high_ = size_of(computed_type) <= 8 ? outside_low_ : 0;
  }

  // Only the first axis of a row is cut, so that rows stay contiguous.
  Pass pass(const GpuLimits& limits) const {
    std::vector<WorkAxis> axes = work_axes(stage_.output.shape.slice(0, stage_.row_axis() + 1));
    axes.back().granule = 4;
    return make_pass(
        shader(), axes, [this](const Box& box) { return launch_of(box); }, limits);
  }

 private:
  Shader shader() const {
    const DataType source = stage_.input.type;
    const DataType result = stage_.output.type;
    const std::string body =
        moves_bits_ ? "#include \"resize/nearest.shader\"\n"
                    : fmt::format("#include \"resize/blend.shader\" source={} result={}\n",
                                  number_format(source), number_format(result));
    return {.name = name_,
            .text = include_fours(source, result) + body,
            .buffers = {"source", "result", "table"},
            .read_only = {"source"}};
  }

  // Narrows `read` to the inputs that the box needs along the axis, and returns how far that moves
  // the view's first element.
  std::int64_t add_axis(Parameters& parameters, const std::string& name, const AxisTaps* taps,
                        const AxisTable& part, int axis, Box& read) const {
    const Range outputs = taps != nullptr ? read[axis] : Range{0, 1};
    const std::int64_t step = taps != nullptr ? stage_.input.strides[axis] : 0;
    parameters.add(name + "s", outputs.count);
    parameters.add_divisor(name + "s_divisor", outputs.count);
    parameters.add(name + "_table", part.start + outputs.begin);
    parameters.add(name + "_pitch", part.pitch);
    parameters.add(name + "_taps", part.taps);
    parameters.add(name + "_step", step);
    if (taps == nullptr) return 0;
    read[axis] = inputs_of(*taps, outputs);
    return read[axis].begin * step;
  }

  ShaderLaunch launch_of(const Box& box) const {
    const View result = within(stage_.output, box);
    const int rank = result.rank();
    const int lane_axis = stage_.lane_axis();
    const Dims lanes = result.shape.slice(lane_axis, rank);
    ShaderLaunch launch = launch_in_fours(result, stage_.row_axis(), lanes.product());
    Parameters& parameters = launch.parameters;
    Box read = box;
    std::int64_t skipped = add_axis(parameters, "row", stage_.rows, rows_, stage_.outer_rank, read);
    skipped += add_axis(parameters, "column", stage_.columns, columns_, stage_.row_axis(), read);
    const View source = within(stage_.input, read);
    launch.operands = {{stage_.reads_workspace ? kWorkspaceSlot : 0, source},
                       {stage_.writes_workspace ? kWorkspaceSlot : kOutputSlot, result},
                       {kTableSlot, table_}};
    parameters.add("skipped", skipped);
    parameters.add_axes("planes", leading_axes(source, stage_.outer_rank));
    parameters.add_axes("lane_axes", {source.type, lanes, source.strides.slice(lane_axis, rank)});
    parameters.add_pair("outside_low", outside_low_);
    parameters.add_pair("outside_high", outside_high_);
    parameters.add("largest", source.type == DataType::Bool ? 1 : kNoTap);

    const std::int64_t taps = rows_.taps * columns_.taps;
    launch.operations += kOperationsPerResizeTap * static_cast<double>(taps * launch.invocations);
    launch.bytes += static_cast<double>(std::min(source.size(), taps * result.size())) *
                    static_cast<double>(size_of(source.type));
    return launch;
  }

  bool moves_bits_;
  ResizeStage stage_;
  std::string name_;
  AxisTable rows_;
  AxisTable columns_;
  View table_;
  std::uint64_t outside_low_ = 0;
  std::uint64_t outside_high_ = 0;
};

}  // namespace

PassPlan prepare(const ResizePrimitive& resize, const KernelSpec& spec, const GpuLimits& limits) {
  const ResizeStages stages = stages_of(*resize.resampling, spec, kMaxPairedTaps);
  PassPlan plan{{}, stages.workspace_bytes};
  for (const ResizeStage& stage : stages.stages) {
    const StagePlanner planner(*resize.resampling, stage, stages.computed_type, plan.table);
    plan.passes.push_back(planner.pass(limits));
  }
  return plan;
}

}  // namespace tercet::shaders
