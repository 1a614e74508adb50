#include "shaders/product/planner.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "core/base/fail.hpp"
#include "shaders/launch/layout.hpp"
#include "shaders/product/packing.hpp"
#include "shaders/product/shader.hpp"

namespace tercet::shaders::product {
namespace {

// The most of a sum in one dispatch, since lavapipe stops an invocation after 65,535 iterations.
constexpr std::int64_t kMaxTerms = 16384;
// Neighbouring invocations cover so many tiles of rows, so that they share loads of both factors.
constexpr std::int64_t kBandTiles = 4;
constexpr double kMostMemorySpeed = 8;

void add_batches(Parameters& parameters, const std::string& name, const View& batches) {
  if (batches.rank() > 1) return parameters.add_axes(name + "_batch_axes", batches);
  parameters.add(name + "_batch_stride", batches.rank() == 1 ? batches.strides[0] : 0);
}

// The elements of an array that a part touches.
class Reach {
 public:
  Reach(const Array& array, const Part& part)
      : slot_(array.slot),
        batches_(within(array.batches, part.batches)),
        all_(footprint(batches_)) {
    for (int axis = 0; axis < kAxisCount; ++axis) extend(array.strides[axis], part.ranges[axis]);
  }

  /// Returns the number that the shader gives the first of them.
  std::int64_t add_channels(const Channels& channels, Range range) {
    if (channels.block == 0) {
      extend(channels.lane_stride, range);
      return 0;
    }
    const std::int64_t first = range.begin / channels.block;
    extend(channels.block_stride,
           {first, divide_up(range.begin + range.count, channels.block) - first});
    extend(channels.lane_stride, {0, channels.block});
    return range.begin - first * channels.block;
  }

  Operand operand() const { return {slot_, {batches_.type, {all_.size()}, {1}, all_.begin}}; }

  /// Binds it as `name`, whose first element is then `name`_origin after `name`_offset.
  void add_to(ShaderLaunch& launch, const std::string& name, bool has_batches) const {
    launch.operands.push_back(operand());
    launch.parameters.add(name + "_origin", batches_.offset - all_.begin);
    if (has_batches) add_batches(launch.parameters, name, batches_);
  }

 private:
  void extend(std::int64_t stride, Range range) {
    batches_.offset += stride * range.begin;
    all_.begin += stride * (stride < 0 ? range.begin + range.count - 1 : range.begin);
    all_.end += stride * (stride < 0 ? range.begin : range.begin + range.count - 1);
  }

  Slot slot_;
  View batches_;
  Footprint all_;
};

// From the first of a part's channels in its first group to the last in its last.
Range across_groups(Range groups, Range channels, std::int64_t group_channels) {
  return {groups.begin * group_channels + channels.begin,
          (groups.count - 1) * group_channels + channels.count};
}

void add_channel_layout(Parameters& parameters, const std::string& name, const Channels& channels,
                        bool in_blocks) {
  parameters.add(name + "_lane_stride", channels.lane_stride);
  if (!in_blocks) return;
  parameters.add_divisor(name + "_block_divisor", std::max<std::int64_t>(channels.block, 1));
  parameters.add(name + "_block_jump",
                 channels.block_stride - channels.block * channels.lane_stride);
}

class Planner {
 public:
  Planner(const KernelSpec& spec, const Problem& problem, const Variant& variant,
          const GpuLimits& limits, const AddForWay& add_for_way)
      : spec_(spec),
        limits_(limits),
        problem_(problem),
        variant_(variant),
        add_for_way_(add_for_way) {
    if (variant_.is_packed()) panels_.emplace(problem_, variant_.word_terms);
    // Cuts that make an operand fit a binding change the order of a convolution's sums, and where
    // they fall depends on the type of the output.
    if (!spec.store || is_matmul(spec.primitive)) return;
    for (const View& operand : spec.inputs)
      check_binds_whole("an operand of a fused convolution", operand, limits);
  }

  PassPlan plan() && {
    PassPlan plan{.passes = {}, .tile = {std::max(variant_.tile.rows, 4), variant_.tile.columns}};
    if (panels_ && variant_.right == RightForm::Packed) plan.packings.push_back(panels_->packing());
    if (panels_ && variant_.right == RightForm::Staged) {
      plan.passes.push_back(panels_->pass(packing_shader(problem_, variant_), spec_, limits_));
      first_partial_ = panels_->bytes();
      plan.workspace_bytes = first_partial_;
    }
    Pass pass = cut();
    if (std::ranges::any_of(pass.pieces, &Piece::is_partial)) {
      plan.cuts_sums = is_cut_ = true;
      pass = cut();
      plan.workspace_bytes = first_partial_ + spec_.output.size() * size_of(total_type());
    }
    plan.passes.push_back(std::move(pass));
    return plan;
  }

 private:
  DataType total_type() const {
    return size_of(problem_.type()) == 8 ? DataType::Uint64 : DataType::Uint32;
  }

  Pass cut() const {
    std::vector<WorkAxis> axes = work_axes(problem_.result.batches.shape);
    const std::size_t first = axes.size();
    for (int axis = 0; axis < kAxisCount; ++axis)
      axes.push_back({problem_.extents[axis], variant_.granules[axis]});
    // These limits decide where a long sum is cut, and so its order.
    std::int64_t taps = 1;
    for (const Axis axis : {kTapX, kTapY, kTapZ}) {
      axes[first + axis].max_count = std::min(problem_.extents[axis], kMaxTaps / taps);
      taps *= axes[first + axis].max_count;
    }
    axes[first + kDepth].max_count = kMaxTerms / taps;
    const auto describe = [this](const Box& box) {
      Part part{std::span(box).first(box.size() - kAxisCount), {}};
      std::ranges::copy(std::span(box).last(kAxisCount), part.ranges.begin());
      return launch_of(part);
    };
    return make_pass(product_shader(problem_, variant_, is_cut_), axes, describe, limits_);
  }

  ShaderLaunch launch_of(const Part& part) const {
    ShaderLaunch launch;
    add_terms(launch.parameters, part);
    const std::int64_t band_tiles = add_tiles(launch, part);
    add_left(launch, part, band_tiles);
    add_right(launch, part);
    const bool is_last = add_result(launch, part);
    add_by_column(launch, "bias", problem_.bias, part);
    add_by_column(launch, "left_zero", problem_.left_zero, part);
    add_by_column(launch, "right_zero", problem_.right_zero, part);
    if (add_for_way_) add_for_way_(launch, part);
    add_work(launch, part);
    if (variant_.fused) {
      launch.parameters.add("mapped_first", launch.operands[2].view.offset - spec_.output.offset);
      launch.parameters.add(
          "mapped_channel",
          part.ranges[kGroup].begin * problem_.extents[kColumn] + part.ranges[kColumn].begin);
      const std::int64_t results =
          launch.invocations / members() * variant_.tile.rows * variant_.tile.columns;
      variant_.fused->add_to(launch, is_last ? results : 0);
    }
    return launch;
  }

  std::int64_t members() const { return variant_.way == Way::Team ? kTeamSize : 1; }

  static std::int64_t taps_in(const Part& part) {
    return part.ranges[kTapZ].count * part.ranges[kTapY].count * part.ranges[kTapX].count;
  }

  void add_terms(Parameters& parameters, const Part& part) const {
    const std::int64_t depth = part.ranges[kDepth].count;
    const std::int64_t terms = std::int64_t{variant_.word_terms} * std::max(variant_.left_words, 1);
    parameters.add("vectors", divide_up(depth, terms));
    parameters.add("depth", depth);
    parameters.add("zero", 0);
    // In whole vectors of any width, so that the layout does not change the order of the sums.
    if (members() > 1) parameters.add("share", divide_up(depth, 16 * members()) * 16 / terms);
    const std::int64_t words = divide_up(depth, variant_.word_terms);
    const std::int64_t chunks = variant_.carries ? divide_up(words, kLongestHalfSum) : 1;
    parameters.add("runs", taps_in(part) * chunks);
    if (problem_.has_window()) {
      parameters.add("chunks", chunks);
      parameters.add("chunks_reciprocal", divide_up(1 << 20, chunks));
    }
    if (variant_.carries)
      parameters.add("runs_per_carry", problem_.has_window()
                                           ? std::max<std::int64_t>(kLongestHalfSum / words, 1)
                                           : 1);
    if (!problem_.has_zero_points()) return;
    parameters.add("padded_terms", taps_in(part) * divide_up(depth, terms) * terms);
    parameters.add("right_flip", flip_of(problem_.right.batches.type));
  }

  // Adds what place_of() reads, and returns the tiles in a band.
  std::int64_t add_tiles(ShaderLaunch& launch, const Part& part) const {
    const ByAxis<Range>& ranges = part.ranges;
    const std::int64_t line_tiles = divide_up(ranges[kX].count, variant_.tile.rows);
    std::int64_t row_tiles =
        line_tiles * ranges[kY].count * ranges[kZ].count * ranges[kGroup].count;
    for (const Range& batches : part.batches) row_tiles *= batches.count;
    const bool is_team = members() > 1;
    const int band_shift =
        std::bit_width<std::uint64_t>(std::min(row_tiles, is_team ? 1 : kBandTiles) - 1);
    const std::int64_t columns = ranges[kColumn].count + padding_lanes_in(part);
    const std::int64_t column_tiles =
        is_team ? divide_up(columns, 16) * 4 : divide_up(columns, variant_.tile.columns);
    launch.invocations =
        (divide_up(row_tiles, 1 << band_shift) << band_shift) * column_tiles * members();

    Parameters& parameters = launch.parameters;
    parameters.add("band_shift", band_shift);
    parameters.add_count("column_tiles", column_tiles);
    parameters.add("row_tiles", row_tiles);
    parameters.add("rows", ranges[kX].count);
    parameters.add("real_columns", ranges[kColumn].count);
    if (problem_.has_window() || problem_.has_batches())
      parameters.add_count("line_tiles", line_tiles);
    if (problem_.has_window()) parameters.add_count("height", ranges[kY].count);
    if (problem_.has_batches()) {
      parameters.add_count("planes", ranges[kZ].count);
      parameters.add_count("groups", ranges[kGroup].count);
      parameters.add("group_inputs", problem_.extents[kDepth]);
      parameters.add("group_outputs", problem_.extents[kColumn]);
    }
    return 1 << band_shift;
  }

  bool is_at_end(const Part& part, Axis axis) const {
    return part.ranges[axis].begin + part.ranges[axis].count == problem_.extents[axis];
  }

  std::int64_t padding_lanes_in(const Part& part) const {
    return is_at_end(part, kGroup) && is_at_end(part, kColumn) ? problem_.padding_lanes : 0;
  }

  void add_left(ShaderLaunch& launch, const Part& part, std::int64_t band_tiles) const {
    const Array& left = problem_.left;
    const Array& right = panels_ ? panels_->array() : problem_.right;
    Parameters& parameters = launch.parameters;
    Part input = part;
    for (int axis = 0; axis < std::ssize(problem_.sliding); ++axis) {
      const Range outputs = part.ranges[kZ + axis];
      const Range taps = part.ranges[kTapZ + axis];
      input.ranges[kZ + axis] = problem_.sliding[axis].bound(outputs, taps);
      problem_.sliding[axis].add_to(parameters, outputs, taps,
                                    kZ + axis == kX ? band_tiles * variant_.tile.rows : 1,
                                    left.strides[kZ + axis], right.strides[kTapZ + axis]);
    }
    if (!problem_.has_window()) parameters.add("x_input_stride", left.strides[kX]);

    Range channels =
        across_groups(part.ranges[kGroup], part.ranges[kDepth], problem_.extents[kDepth]);
    if (const std::int64_t multiplier = problem_.multiplier; multiplier > 0) {
      const auto [first, count] = part.ranges[kColumn];
      channels = {first / multiplier, divide_up(first + count, multiplier) - first / multiplier};
      parameters.add_divisor("multiplier_divisor", multiplier);
      parameters.add("first_copy", first % multiplier);
    }
    Reach reach(left, input);
    parameters.add("first_channel", reach.add_channels(left.channels, channels));
    add_channel_layout(parameters, "left", left.channels, left.channels.block > 0);
    reach.add_to(launch, "left", problem_.has_batches());
  }

  void add_right(ShaderLaunch& launch, const Part& part) const {
    Parameters& parameters = launch.parameters;
    const Array& right = panels_ ? panels_->array() : problem_.right;
    parameters.add("right_column_stride", right.strides[kColumn]);
    parameters.add("right_depth_stride", right.strides[kDepth]);
    if (problem_.has_batches()) parameters.add("right_group_stride", right.strides[kGroup]);
    if (!panels_) return Reach(right, part).add_to(launch, "right", problem_.has_batches());

    const View batches = within(right.batches, part.batches);
    const std::int64_t matrix = batches.offset + part.ranges[kGroup].begin * right.strides[kGroup];
    std::int64_t origin =
        matrix + part.ranges[kDepth].begin / variant_.word_terms * right.strides[kDepth];
    for (const Axis axis : {kTapZ, kTapY, kTapX})
      origin += part.ranges[axis].begin * right.strides[axis];
    launch.operands.push_back(
        panels_->operand(variant_.right == RightForm::Packed ? 1 : kWorkspaceSlot));
    parameters.add("right_origin", origin);
    parameters.add("first_column", part.ranges[kColumn].begin);
    if (problem_.has_batches()) add_batches(parameters, "right", batches);
    if (!problem_.has_zero_points()) return;
    parameters.add("first_sum", panels_->first_sum() + matrix / panels_->words_per_column());
    parameters.add_divisor("column_words_divisor", panels_->words_per_column());
  }

  // Returns whether the part has the last terms of its sums.
  bool add_result(ShaderLaunch& launch, const Part& part) const {
    const Array& result = problem_.result;
    Parameters& parameters = launch.parameters;
    Range columns = part.ranges[kColumn];
    columns.count += padding_lanes_in(part);
    Reach reach(result, part);
    parameters.add("first_output",
                   reach.add_channels(result.channels, across_groups(part.ranges[kGroup], columns,
                                                                     problem_.extents[kColumn])));
    const bool in_blocks = result.channels.block > 0 || problem_.padding_lanes > 0;
    add_channel_layout(parameters, "result", result.channels, in_blocks);
    if (in_blocks) {
      parameters.add("padding_lanes", padding_lanes_in(part));
      const bool crosses_blocks =
          result.channels.block % 4 != 0 || variant_.granules[kColumn] % 4 != 0 ||
          (problem_.extents[kGroup] > 1 && problem_.extents[kColumn] % 4 != 0);
      parameters.add("run_length", crosses_blocks && variant_.store == StoreForm::Across ? 1 : 4);
    }
    parameters.add("result_x_stride", result.strides[kX]);
    if (problem_.has_window()) {
      parameters.add("result_y_stride", result.strides[kY]);
      parameters.add("result_z_stride", result.strides[kZ]);
    }
    reach.add_to(launch, "result", problem_.has_batches());

    bool is_first = true;
    bool is_last = true;
    for (const Axis axis : {kDepth, kTapZ, kTapY, kTapX}) {
      is_first &= part.ranges[axis].begin == 0;
      is_last &= is_at_end(part, axis);
    }
    launch.is_partial = !is_first || !is_last;
    if (!is_cut_) return is_last;
    // The sums wait in the workspace, laid out like the result.
    View partial = reach.operand().view;
    partial.type = total_type();
    partial.offset +=
        static_cast<std::int64_t>(first_partial_ / size_of(partial.type)) - spec_.output.offset;
    launch.operands.push_back({kWorkspaceSlot, partial});
    parameters.add("is_first", is_first ? 1 : 0);
    parameters.add("is_last", is_last ? 1 : 0);
    return is_last;
  }

  // An array with a value for each column, or for the left's zero points each row.
  void add_by_column(ShaderLaunch& launch, const std::string& name,
                     const std::optional<Array>& array, const Part& part) const {
    if (!array) return;
    Reach(*array, part).add_to(launch, name, problem_.has_batches());
    launch.parameters.add(name + "_stride", array->strides[kX] + array->strides[kColumn]);
    if (problem_.has_batches())
      launch.parameters.add(name + "_group_stride", array->strides[kGroup]);
  }

  // Placing and storing a tile cost about as much as 8 terms, and the cache saves three of four
  // loads. A group takes as long however few of its invocations have work.
  void add_work(ShaderLaunch& launch, const Part& part) const {
    const auto [rows, columns] = variant_.tile;
    const auto size = static_cast<double>(size_of(problem_.type()));
    const double per_sum = size == 8 ? 11 : variant_.left_words > 0 ? 2 : 5;
    const auto terms = static_cast<double>(taps_in(part) * part.ranges[kDepth].count) /
                           static_cast<double>(members()) +
                       8;
    const auto add = [&](ShaderLaunch& own, std::int64_t invocations) {
      own.operations = static_cast<double>(invocations) * terms * rows * columns * per_sum;
      own.bytes = static_cast<double>(invocations) * terms * (rows + columns) * size / 4;
    };
    add(launch, launch.invocations);

    // A tuned shape may have won on fewer terms. Cutting these anew would change the order of the
    // sums. The other half of a job is left for a fused store.
    ShaderLaunch group;
    add(group, variant_.group_size);
    if (estimate_seconds(group) > kMaxJobSeconds / 2)
      fail(ErrorCode::Unsupported, "a group of this shape takes too long over {} terms", terms);

    // Only loops like the one that was measured gain by its speed, and memory gains less.
    const bool is_like_measured = problem_.multiplier == 0 && variant_.left_words > 0 &&
                                  variant_.right != RightForm::Elements &&
                                  variant_.arithmetic != Arithmetic::Wrapping;
    const double speed = is_like_measured ? limits_.product_speed : 1;
    launch.operations = std::max(launch.operations / speed, group.operations);
    launch.bytes = std::max(launch.bytes / std::min(speed, kMostMemorySpeed), group.bytes);
  }

  const KernelSpec& spec_;
  const GpuLimits& limits_;
  const Problem& problem_;
  const Variant& variant_;
  const AddForWay& add_for_way_;
  std::optional<Panels> panels_;
  std::size_t first_partial_ = 0;  // In the workspace, in bytes.
  bool is_cut_ = false;
};

}  // namespace

PassPlan plan_sums(const KernelSpec& spec, const Problem& problem, const Variant& variant,
                   const GpuLimits& limits, const AddForWay& add_for_way) {
  return Planner(spec, problem, variant, limits, add_for_way).plan();
}

}  // namespace tercet::shaders::product
