// The scatter kernels. The updates are rows, each of which one pick of indices sends to one place.
// The picks are listed by that place, their key. Picks of one key are then brought into order, by a
// sort or, where only the last counts, by an atomic maximum. Last, the rows are applied. So no two
// invocations write one element, and the result is that of applying the updates one by one.
#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "shaders/expression/expression_code.hpp"
#include "shaders/expression/expression_cost.hpp"
#include "shaders/families.hpp"
#include "shaders/indexing/places.hpp"
#include "shaders/launch/layout.hpp"

namespace tercet::shaders {
namespace {

constexpr std::int64_t kEntryWords = 2;
constexpr std::int64_t kMostPicksInBatch = 1 << 22;
constexpr std::int64_t kMergeWays = 4;
// A list of winners that is sparser than this wastes too much memory.
constexpr std::int64_t kMostKeysPerPick = 256;
constexpr double kBytesPerRandomAccess = 64;
// What the whole GPU could do while one invocation, working alone, waits for an update.
constexpr double kOperationsPerLoneUpdate = 2500;

// `view` with only the first position along the axes that `keeps` does not mark.
View only_along(View view, const std::vector<bool>& keeps) {
  for (int axis = 0; axis < view.rank(); ++axis) {
    if (!keeps[axis]) view.shape[axis] = 1;
  }
  return view;
}

Expression combination(ScatterOp op, DataType type) {
  const bool is_bool = type == DataType::Bool;
  const ElementOp operation = op == ScatterOp::Min   ? ElementOp::Minimum
                              : op == ScatterOp::Max ? ElementOp::Maximum
                              : op == ScatterOp::Add ? (is_bool ? ElementOp::Or : ElementOp::Add)
                              : is_bool              ? ElementOp::And
                                                     : ElementOp::Multiply;
  Expression expression;
  const int old = expression.input(0, type);
  expression.finish(expression.binary(operation, old, expression.input(1, type)));
  return expression;
}

Shader workspace_shader(std::string_view name, std::vector<std::string> buffers) {
  return {fmt::format("scatter_{}", name), fmt::format("#include \"indexing/{}.shader\"\n", name),
          std::move(buffers)};
}

Shader applying_shader(ScatterOp op, DataType type) {
  const std::string text = op == ScatterOp::Replace
                               ? "#include \"indexing/replace_rows.shader\""
                               : expression_code(combination(op, type), "combine") +
                                     "#include \"indexing/combine_rows.shader\"";
  return {fmt::format("scatter_{}", to_string(type)),
          fmt::format("{} bytes={} lanes={}\n", text, size_of(type), lanes_of(type)),
          {"work", "source", "result"}};
}

class ScatterPlanner {
 public:
  ScatterPlanner(const ScatterPrimitive& scatter, const KernelSpec& spec, const GpuLimits& limits)
      : op_(scatter.op),
        output_(spec.output),
        limits_(limits),
        keys_(scatter.output, spec, spec.output) {
    separate_rows(spec.inputs[0]);
    count_keys_in_rows();
    lay_out_workspace();
  }

  PassPlan plan() && {
    Box all;
    for (const std::int64_t extent : picks_.shape) all.push_back({0, extent});
    add_batches(all);
    return {std::move(passes_), byte_size(work_.view.info())};
  }

 private:
  // A row lies along the axes on which the output is walked and the indices stay the same.
  void separate_rows(const View& updates) {
    std::vector<bool> marks(updates.rank());
    for (int axis = 0; axis < updates.rank(); ++axis)
      marks[axis] = keys_.walk.strides[axis] != 0 && keys_.indices.strides[axis] == 0;
    update_row_ = only_along(updates, marks);
    target_row_ = only_along(keys_.walk, marks);
    marks.flip();
    picks_ = only_along(updates, marks);
    keys_.walk = only_along(keys_.walk, marks);
    keys_.indices = only_along(keys_.indices, marks);
  }

  // Divides the places by their common factor, which makes the keys dense.
  void count_keys_in_rows() {
    for (int axis = 0; axis < picks_.rank(); ++axis) {
      if (picks_.shape[axis] > 1) key_step_ = std::gcd(key_step_, keys_.walk.strides[axis]);
    }
    for (const std::int64_t stride : keys_.strides) key_step_ = std::gcd(key_step_, stride);
    for (std::int64_t& stride : keys_.walk.strides) stride /= key_step_;
    for (std::int64_t& stride : keys_.strides) stride /= key_step_;
  }

  // A list of entries, and then either a second one to sort into, or the winners.
  void lay_out_workspace() {
    const auto half_range_words = static_cast<std::int64_t>(binding_range(limits_) / 8);
    batch_size_ = std::min({picks_.size(), kMostPicksInBatch, half_range_words / 4});
    second_list_ = kEntryWords * batch_size_;
    const std::int64_t key_count = divide_up(output_.size(), key_step_);
    const bool has_winners =
        op_ == ScatterOp::Replace && batch_size_ > kMergeWays &&
        key_count <= std::min(half_range_words, kMostKeysPerPick * batch_size_);
    winners_ = has_winners ? second_list_ : 0;
    const std::int64_t words = second_list_ + (has_winners ? key_count : second_list_);
    work_ = {kWorkspaceSlot, View::dense({DataType::Uint32, {words}})};
  }

  // A batch is a run of picks whose entries fit the workspace, and whose updates one binding spans.
  void add_batches(const Box& batch) {
    const View picks = within(picks_, batch);
    if (picks.size() <= batch_size_ &&
        footprint(picks).size() * size_of(picks.type) <= binding_range(limits_) / 2) {
      add_listing(batch, picks.shape);
      if (winners_ != 0) add_winners(picks.size());
      return add_applying(picks, winners_ != 0 ? 0 : add_sort(picks.size()));
    }
    Box half = batch;
    Range& cut = *std::ranges::find_if(half, [](const Range& range) { return range.count > 1; });
    const auto [begin, count] = cut;
    cut = {begin, count / 2};
    add_batches(half);
    cut = {begin + count / 2, count - count / 2};
    add_batches(half);
  }

  void add_listing(const Box& batch, const Dims& shape) {
    const auto describe = [&](const Box& box) {
      Box picks = box;
      for (std::size_t axis = 0; axis < box.size(); ++axis) picks[axis].begin += batch[axis].begin;
      const View numbers = within(View::dense({DataType::Uint32, shape}), box);
      ShaderLaunch launch = keys_.launch_for(picks, output_.offset);
      launch.operands.push_back(work_);
      launch.parameters.add("first_number", numbers.offset);
      launch.parameters.add_axes("number_axes", numbers);
      launch.parameters.add("winners", winners_);
      launch.invocations = numbers.size();
      launch.bytes += kBytesPerRandomAccess * numbers.size();
      return launch;
    };
    passes_.push_back(make_pass(workspace_shader("list_picks", {"indices", "status", "work"}),
                                work_axes(shape), describe, limits_));
  }

  // A pass with an invocation for each of `total` entries.
  void add_over_entries(std::string_view name, std::int64_t total, const Parameters& parameters,
                        double random_accesses) {
    const auto describe = [&](const Box& box) {
      ShaderLaunch launch{{work_}, parameters, box[0].count};
      launch.parameters.add("first", box[0].begin);
      launch.parameters.add("count", box[0].count);
      launch.bytes = kBytesPerRandomAccess * random_accesses * box[0].count;
      return launch;
    };
    passes_.push_back(
        make_pass(workspace_shader(name, {"work"}), work_axes({total}), describe, limits_));
  }

  void add_winners(std::int64_t total) {
    Parameters parameters;
    parameters.add("winners", winners_);
    add_over_entries("find_winners", total, parameters, 1);
  }

  // Returns the list that holds the sorted entries.
  std::int64_t add_sort(std::int64_t total) {
    std::int64_t list = 0;
    for (std::int64_t length = 1; length < total; length *= kMergeWays) {
      Parameters parameters;
      parameters.add("total", total);
      parameters.add("ways", kMergeWays);
      parameters.add("run_length", length);
      parameters.add("from_list", list);
      list = second_list_ - list;
      parameters.add("to_list", list);
      add_over_entries("merge_picks", total, parameters, kMergeWays);
    }
    return list;
  }

  // The box has the entries, the axes of a row, and the slab.
  ShaderLaunch applying(const View& picks, std::int64_t list, const Box& box) const {
    const Range entries = box.front();
    const std::span<const Range> part(box.begin() + 1, box.end() - 1);
    const View updates = within(update_row_, part);
    const View targets = within(target_row_, part);
    const View slab = slab_of(output_, box.back());
    // Each axis belongs to either the picks or the row, and has extent 1 in the other.
    View source = updates;
    source.offset += picks.offset - picks_.offset;
    for (int axis = 0; axis < source.rank(); ++axis) source.shape[axis] *= picks.shape[axis];
    const int lanes = op_ == ScatterOp::Replace ? lanes_of(slab.type) : 1;
    const std::int64_t row_parts = divide_up(updates.size(), lanes);

    ShaderLaunch launch{{work_, {0, source}, {kOutputSlot, slab}}, {}, entries.count * row_parts};
    Parameters& parameters = launch.parameters;
    parameters.add("list", list);
    parameters.add("winners", winners_);
    parameters.add("total", picks.size());
    parameters.add("first", entries.begin);
    parameters.add("count", entries.count);
    parameters.add("row_length", updates.size());
    parameters.add("row_parts", row_parts);
    parameters.add_divisor("row_divisor", std::min<std::int64_t>(row_parts, INT32_MAX));
    parameters.add("key_step", key_step_);
    parameters.add("first_place", targets.offset - slab.offset);
    parameters.add("slab_size", slab.size());
    parameters.add("holds_bools", slab.type == DataType::Bool ? 1 : 0);
    parameters.add_axes("pick_axes", picks);
    parameters.add_axes("update_axes", updates);
    parameters.add_axes("target_axes", targets);
    const auto rows = static_cast<double>(entries.count);
    launch.operations = rows * updates.size() * (40 + 12 * source.rank());
    if (op_ != ScatterOp::Replace) launch.operations += rows * kOperationsPerLoneUpdate;
    launch.bytes =
        rows * (3 * kBytesPerRandomAccess + memory_traffic(updates) + memory_traffic(targets));
    return launch;
  }

  void add_applying(const View& picks, std::int64_t list) {
    std::vector<WorkAxis> axes = work_axes(update_row_.shape);
    axes.insert(axes.begin(), {picks.size()});
    axes.push_back(slab_axis(output_));
    // All the entries may have one key, and so fall to one invocation's loop.
    if (op_ != ScatterOp::Replace) axes[0].max_count = kMaxIterations / (picks.rank() + 1);
    const auto describe = [&](const Box& box) { return applying(picks, list, box); };
    passes_.push_back(make_pass(applying_shader(op_, output_.type), axes, describe, limits_));
  }

  ScatterOp op_;
  View output_;
  const GpuLimits& limits_;
  PlaceFinder keys_;
  std::int64_t key_step_ = 0;  // The elements of the output from one key to the next.
  View picks_;                 // The first update of each row.
  View update_row_;            // Of the first pick.
  View target_row_;            // For key 0.
  std::int64_t batch_size_ = 0;
  std::int64_t second_list_ = 0;
  std::int64_t winners_ = 0;  // 0 if the entries are sorted instead.
  Operand work_;
  std::vector<Pass> passes_;
};

}  // namespace

PassPlan prepare(const ScatterPrimitive& scatter, const KernelSpec& spec, const GpuLimits& limits) {
  return ScatterPlanner(scatter, spec, limits).plan();
}

}  // namespace tercet::shaders
