// Reductions, as passes that each shrink one axis: a pass folds every chunk of that axis into one
// value in the workspace, until only the results are left. So no invocation loops for long, one
// long row keeps the whole GPU busy, and the order of the arithmetic is fixed.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <optional>
#include <utility>

#include "shaders/expression/expression_cost.hpp"
#include "shaders/families.hpp"
#include "shaders/fusion/fused_code.hpp"
#include "shaders/launch/layout.hpp"
#include "shaders/reduce/rule.hpp"

namespace tercet::shaders {
namespace {

// The most elements that an invocation folds into one state. It also bounds the error of a sum.
constexpr std::int64_t kMaxFold = 256;
// Shorter chunks for a long outer axis beside too few columns to fill a GPU.
constexpr std::int64_t kShortFold = 64;
constexpr std::int64_t kManyColumns = 32768;
// A Valhall warp. It reads four cache lines at a time, and a group holds the four teams of a store.
constexpr std::int64_t kMaxTeam = 16;
constexpr std::int64_t kPacketsPerMember = 4;
constexpr std::uint32_t kMaxStateWords = 3;
constexpr double kOperationsPerElement = 25;

// In all its views, axis 0 is the one that the pass reduces.
struct Stage {
  Operand source;
  Operand source_indices;   // ArgMin and ArgMax, after the first pass.
  Operand result;           // Axis 0 counts the chunks.
  Operand result_extremes;  // ArgMin and ArgMax, before the last pass.
  // In the first pass only. `source` is then its result, which is not bound.
  std::optional<FusedCode> load;
  bool is_first = true;
  bool is_last = false;
  bool along_rows = false;
  std::int64_t chunk_length = 0;
};

std::int64_t row_lanes(const View& source) { return kQuadBytes / size_of(source.type); }

// The longest axis that is still to be reduced, which leaves the least in the workspace; then the
// others in the order in which they lie in memory.
Dims pass_order(const View& source, const View& target) {
  int reduced = -1;
  for (int axis = 0; axis < source.rank(); ++axis) {
    if (target.shape[axis] != 1) continue;
    if (reduced < 0 || source.shape[axis] > source.shape[reduced]) reduced = axis;
  }
  Dims order{reduced};
  for (const std::int64_t axis : axes_by_stride(source)) {
    if (axis != reduced) order.push_back(axis);
  }
  return order;
}

// Whether teams along the reduced axis read memory better than invocations across the others.
bool prefers_rows(const View& source) {
  if (source.shape[0] < 8) return false;
  if (source.size() / source.shape[0] < kMaxTeam) return true;
  for (int axis = 1; axis < source.rank(); ++axis) {
    const std::int64_t stride = std::abs(source.strides[axis]);
    if (source.shape[axis] > 1 && stride != 0 && stride < std::abs(source.strides[0])) return false;
  }
  return true;
}

std::int64_t best_chunk_length(const View& source, bool along_rows) {
  if (along_rows) return kMaxTeam * kMaxFold;
  const bool has_few_columns = source.size() / source.shape[0] < kManyColumns;
  return has_few_columns && source.shape[0] > kMaxFold ? kShortFold : kMaxFold;
}

int team_shift(const Stage& stage) {
  const std::int64_t wanted =
      divide_up(stage.chunk_length, row_lanes(stage.source.view) * kPacketsPerMember);
  return static_cast<int>(std::bit_width<std::uint64_t>(std::min(wanted, kMaxTeam) - 1));
}

// A map reads at least 4 elements at a time, though a packet of a row may have only 2.
std::int64_t reads_per_invocation(const Stage& stage) {
  if (!stage.along_rows) return 4 * stage.chunk_length;
  const std::int64_t lanes = row_lanes(stage.source.view);
  return divide_up(stage.chunk_length, lanes << team_shift(stage)) *
         std::max<std::int64_t>(lanes, 4);
}

Shader stage_shader(const Stage& stage, const ReduceRule& rule, const GpuLimits& limits) {
  const View& source = stage.source.view;
  Shader shader{rule.name(), "#include \"reduce/items.shader\"\n", {"result"}};
  if (!stage.load) shader.buffers.insert(shader.buffers.begin(), "x");
  if (rule.finds_index()) shader.buffers.insert(shader.buffers.end(), {"earlier", "extremes"});
  shader.read_only = {"x", "earlier"};
  if (stage.load) {
    stage.load->add_to(shader, stage.along_rows ? static_cast<int>(row_lanes(source)) : 4);
    shader.name = fmt::format("{}_{}", stage.load->name(), shader.name);
  }
  shader.text += rule.code(source.type, stage.result.view.type);
  shader.text += fmt::format("#include \"reduce/{}.shader\" bytes={} lanes={} load={}/load\n",
                             stage.along_rows ? "rows" : "columns", size_of(source.type),
                             row_lanes(source), stage.load ? "fusion" : "elements");
  if (stage.along_rows) shader.shared_words = kMaxStateWords * shader.group_size;
  shader.uses.subgroups = stage.along_rows && limits.capabilities.subgroups;
  return shader;
}

// `items` is a box of the stage's result.
ShaderLaunch describe(const Stage& stage, const ReduceRule& rule, const Box& items) {
  const std::int64_t length = stage.chunk_length;
  Box elements = items;
  elements[0].begin = items[0].begin * length;
  elements[0].count =
      std::min(items[0].count * length, stage.source.view.shape[0] - elements[0].begin);
  const auto part = [](const Operand& whole, const Box& box) {
    return Operand{whole.slot, within(whole.view, box)};
  };
  const Operand source = part(stage.source, elements);
  const Operand result = part(stage.result, items);
  const std::int64_t item_count = result.view.size();

  ShaderLaunch launch;
  if (!stage.load) launch.operands.push_back(source);
  launch.operands.push_back(result);
  if (rule.finds_index()) {  // Where a pass has no use for a buffer, another is bound in its place.
    launch.operands.push_back(stage.is_first ? launch.operands[0]
                                             : part(stage.source_indices, elements));
    launch.operands.push_back(stage.is_last ? result : part(stage.result_extremes, items));
  }
  Parameters& parameters = launch.parameters;
  parameters.add_axes("x_axes", sliced(source.view, 0, 0, items[0].count, length));
  parameters.add_axes("result_axes", result.view);
  parameters.add("item_count", item_count);
  parameters.add_divisor("items_per_chunk", item_count / items[0].count);
  parameters.add("chunk_length", length);
  parameters.add_pair("reduced_begin", elements[0].begin);
  parameters.add("reduced_count", elements[0].count);
  parameters.add("reduced_stride", source.view.strides[0]);
  parameters.add("team_shift", team_shift(stage));
  rule.add_parameters(parameters, stage.is_first, stage.is_last);

  launch.invocations =
      stage.along_rows ? item_count << team_shift(stage) : divide_up(item_count, 4);
  launch.operations = kOperationsPerElement * static_cast<double>(source.view.size() + item_count);
  launch.bytes = memory_traffic(result.view);
  if (stage.load) {
    parameters.add("x_offset", source.view.offset);
    parameters.add("mapped_count", stage.source.view.size());
    stage.load->add_to(launch, source.view.size());
  } else {
    launch.bytes += memory_traffic(permuted(source.view, axes_by_stride(source.view)));
  }
  return launch;
}

class ReducePlanner {
 public:
  ReducePlanner(const ReducePrimitive& reduce, const KernelSpec& spec, const GpuLimits& limits)
      : rule_(reduce, spec), limits_(limits), target_(spec.output) {
    stage_.source = {0, spec.inputs[0]};
    stage_.load = FusedCode::for_load(spec, limits);
    if (stage_.load) stage_.source.view.offset = 0;
    while (target_.rank() < spec.inputs[0].rank()) {
      target_.shape.push_back(1);
      target_.strides.push_back(1);
    }
  }

  PassPlan plan() && {
    for (; !stage_.is_last; stage_.is_first = false) {
      arrange_source();
      place_result();
      if (stage_.load) stage_.load->check_iterations(reads_per_invocation(stage_), kMaxIterations);
      const auto describe_box = [this](const Box& box) { return describe(stage_, rule_, box); };
      plan_.passes.push_back(make_pass(stage_shader(stage_, rule_, limits_),
                                       work_axes(stage_.result.view.shape), describe_box, limits_));
      stage_.source = rule_.finds_index() ? stage_.result_extremes : stage_.result;
      stage_.source_indices = stage_.result;
      stage_.load.reset();
    }
    return std::move(plan_);
  }

 private:
  // How many elements, of any type that the passes use, are sure to fit in a binding.
  std::int64_t bindable_elements() const {
    const std::size_t widest = std::max(
        {size_of(stage_.source.view.type), size_of(rule_.partial_type()), size_of(target_.type)});
    return binding_range(limits_) / 2 / widest;
  }

  void arrange_source() {
    View& source = stage_.source.view;
    const Dims order = pass_order(source, target_);
    source = permuted(source, order);
    target_ = permuted(target_, order);
    if (!stage_.is_first) stage_.source_indices.view = permuted(stage_.source_indices.view, order);

    stage_.along_rows = prefers_rows(source);
    const std::int64_t stride = std::max<std::int64_t>(std::abs(source.strides[0]), 1);
    stage_.chunk_length = std::min({source.shape[0], best_chunk_length(source, stage_.along_rows),
                                    bindable_elements() / stride + 1});
  }

  void place_result() {
    Dims shape = stage_.source.view.shape;
    shape[0] = divide_up(shape[0], stage_.chunk_length);
    stage_.is_last = shape == target_.shape;
    if (stage_.is_last) {
      stage_.result = {kOutputSlot, target_};
    } else if (rule_.finds_index()) {
      stage_.result = reserve(target_.type, shape);
      stage_.result_extremes = reserve(rule_.partial_type(), shape);
    } else {
      stage_.result = reserve(rule_.partial_type(), shape);
    }
  }

  // Chunks lie outermost, so that writes are contiguous. Where the next pass could then not bind
  // them together, they lie innermost.
  Operand reserve(DataType type, const Dims& shape) {
    View view = View::dense({type, shape});
    if (view.size() > bindable_elements()) {
      for (std::int64_t& stride : view.strides) stride *= shape[0];
      view.strides[0] = 1;
    }
    view.offset = plan_.workspace_bytes / size_of(type);
    plan_.workspace_bytes += divide_up(byte_size(view.info()), kQuadBytes) * kQuadBytes;
    return {kWorkspaceSlot, view};
  }

  ReduceRule rule_;
  const GpuLimits& limits_;
  View target_;  // The output, with extent 1 on the reduced axes, in the current order of axes.
  Stage stage_;
  PassPlan plan_;
};

}  // namespace

PassPlan prepare(const ReducePrimitive& reduce, const KernelSpec& spec, const GpuLimits& limits) {
  return ReducePlanner(reduce, spec, limits).plan();
}

}  // namespace tercet::shaders
