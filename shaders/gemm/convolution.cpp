#include <algorithm>
#include <array>
#include <optional>
#include <utility>
#include <vector>

#include "shaders/gemm/arithmetic.hpp"
#include "shaders/gemm/sliding.hpp"

namespace tercet::shaders {
namespace {

using gemm::Access;
using gemm::per_image;

// Where the spatial axes start, in views that have been split into groups.
constexpr int kInputSpatial = 3;   // [image, group, channel, z, y, x], and likewise the output.
constexpr int kWeightSpatial = 4;  // [image, group, row, channel, z, y, x]

View split_into_groups(const View& view, int axis, std::int64_t groups) {
  Dims shape = view.shape;
  shape[axis] /= groups;
  shape.insert(axis, groups);
  return reshaped(view, shape).value_or(view);  // Splitting an axis always succeeds.
}

class ConvolutionPlanner {
 public:
  ConvolutionPlanner(const ConvolutionPrimitive& options, const KernelSpec& spec,
                     const GpuLimits& limits, const KernelShape& shape = {})
      : options_(options),
        limits_(limits),
        input_(split_into_groups(spec.inputs[0], 1, options.groups)),
        weights_(per_image(spec.inputs[1], input_.shape[0], options.groups)),
        output_(split_into_groups(spec.output, 1, options.groups)) {
    if (spec.inputs.size() > 2) bias_ = per_image(spec.inputs[2], input_.shape[0], options.groups);
    flatten_if_pointwise();
    for (int axis = 0; axis < 3; ++axis) {
      sliding_.emplace_back(options, axis, input_.shape[kInputSpatial + axis], taps(axis),
                            outputs(axis));
    }
    choose_axes();
    choose_variant();
    variant_.group_size = shape.group_size;
    variant_.store = FusedCode::for_store(spec, limits);
    gemm::check_sums_keep_their_order(spec, limits);
  }

  Plan plan() const {
    Shader shader = gemm::product_shader("convolution", variant_);
    shader.buffers.emplace_back("bias");
    return plan(
        {variant_, std::move(shader), std::bind_front(&ConvolutionPlanner::add_bias, this)});
  }

  Plan plan(const gemm::Arithmetic& arithmetic) const {
    const auto describe = [&](const Box& box) { return launch_of(box, arithmetic); };
    return gemm::product_plan(make_pass(arithmetic.shader, axes_, describe, limits_), output_,
                              arithmetic.variant);
  }

 private:
  // The axes of the work. The output has the first six.
  enum WorkIndex : std::uint8_t { kImage, kGroup, kRow, kZ, kY, kX, kChannel, kTapZ, kTapY, kTapX };

  std::int64_t outputs(int axis) const { return output_.shape[kInputSpatial + axis]; }
  std::int64_t taps(int axis) const { return weights_.shape[kWeightSpatial + axis]; }

  bool is_pointwise(int axis) const {
    return taps(axis) == 1 && options_.strides[axis] == 1 && options_.pads_begin[axis] == 0 &&
           outputs(axis) == input_.shape[kInputSpatial + axis];
  }

  // One long line fills tiles, and stays aligned, whatever the image's width.
  void flatten_if_pointwise() {
    if (!is_pointwise(0) || !is_pointwise(1) || !is_pointwise(2)) return;
    const auto flattened = [pixels = outputs(0) * outputs(1) * outputs(2)](const View& view) {
      return reshaped(view, {view.shape[0], view.shape[1], view.shape[2], 1, 1, pixels});
    };
    const std::optional<View> input = flattened(input_);
    const std::optional<View> output = flattened(output_);
    if (!input || !output) return;
    input_ = *input;
    output_ = *output;
  }

  void choose_axes() {
    const auto granule = [this](std::initializer_list<std::int64_t> strides) {
      return gemm::granule(strides, input_.type, limits_);
    };
    for (int axis = kImage; axis <= kX; ++axis) axes_[axis].extent = output_.shape[axis];
    axes_[kRow].granule =
        granule({output_.strides[kRow], weights_.strides[kRow], bias_ ? bias_->strides[kRow] : 0});
    const std::int64_t x_stride = std::min(options_.strides[2], input_.shape.back());
    axes_[kX].granule = granule({input_.strides.back() * x_stride});

    std::ranges::copy(gemm::term_axes(weights_.shape.slice(kWeightSpatial - 1, weights_.rank()),
                                      granule({input_.strides[2], weights_.strides[3]})),
                      axes_.begin() + kChannel);
  }

  void choose_variant() {
    variant_.type = input_.type;
    if (output_.shape[kRow] == 1) {  // Depthwise, usually.
      variant_.tile_rows = 1;
      return;
    }
    if (gemm::has_vectors(weights_, 3, axes_[kChannel])) {
      variant_.left = Access::AlongDepth;
    } else if (gemm::has_vectors(weights_, kRow, axes_[kRow])) {
      variant_.left = Access::AcrossLines;
    }
    if (gemm::has_vectors(input_, 2, axes_[kChannel])) {
      variant_.right = Access::AlongDepth;
    } else if (is_pointwise(2) && gemm::has_vectors(input_, kX, axes_[kX])) {
      variant_.right = Access::AcrossLines;
    }
  }

  View input_part(const Box& box) const {
    Box ranges{box[kImage], box[kGroup], box[kChannel]};
    for (int axis = 0; axis < 3; ++axis) {
      ranges.push_back(sliding_[axis].bound(box[kZ + axis], box[kTapZ + axis]));
    }
    return within(input_, ranges);
  }

  gemm::ProductPart part_of(const Box& box) const {
    const std::array weight_ranges{box[kImage], box[kGroup], box[kRow], box[kChannel],
                                   box[kTapZ],  box[kTapY],  box[kTapX]};
    gemm::ProductPart part{.left = {1, within(weights_, weight_ranges)},
                           .right = {0, input_part(box)},
                           .result = within(output_, std::span(box).first(kChannel)),
                           .batch_rank = kRow};
    gemm::set_terms(part, std::span(box).subspan(kChannel), std::span(axes_).subspan(kChannel));
    return part;
  }

  Launch launch_of(const Box& box, const gemm::Arithmetic& arithmetic) const {
    const gemm::ProductPart part = part_of(box);
    Launch launch = gemm::product_launch(part, output_, arithmetic.variant);
    for (int axis = 0; axis < 3; ++axis) {
      sliding_[axis].add_to(launch.parameters, box[kZ + axis], box[kTapZ + axis],
                            input_.strides[kInputSpatial + axis],
                            weights_.strides[kWeightSpatial + axis]);
    }
    gemm::add_count(launch.parameters, "height", box[kY].count);
    arithmetic.complete(launch, part, box);
    return launch;
  }

  // Without a bias, the weights are bound in its place and not read.
  void add_bias(Launch& launch, const gemm::ProductPart& part, const Box& box) const {
    const Operand bias = bias_ ? Operand{2, within(*bias_, std::span(box).first(kZ))} : part.left;
    launch.operands.push_back(bias);
    launch.parameters.add("has_bias", bias_ ? 1 : 0);
    launch.parameters.add_axes("bias_batch_axes", gemm::axes_between(bias.view, 0, kRow));
    launch.parameters.add("bias_row_stride", bias.view.strides[kRow]);
  }

  ConvolutionPrimitive options_;
  GpuLimits limits_;
  View input_;
  View weights_;
  View output_;
  std::optional<View> bias_;
  std::vector<gemm::SlidingAxis> sliding_;
  std::array<WorkAxis, kTapX + 1> axes_{};
  gemm::Variant variant_;
};

}  // namespace

View gemm::per_image(const View& view, std::int64_t images, std::int64_t groups) {
  const View grouped = split_into_groups(view, 0, groups);
  Dims shape = grouped.shape;
  shape.insert(0, images);
  return broadcast_to(grouped, shape);
}

Plan gemm::plan_convolution(const ConvolutionPrimitive& options, const KernelSpec& spec,
                            const GpuLimits& limits, const Arithmetic& arithmetic) {
  KernelSpec factors = spec;
  factors.inputs.resize(2);
  return ConvolutionPlanner(options, factors, limits).plan(arithmetic);
}

Plan prepare(const ConvolutionPrimitive& convolution, const KernelSpec& spec,
             const GpuLimits& limits, const KernelShape& shape) {
  return ConvolutionPlanner(convolution, spec, limits, shape).plan();
}

}  // namespace tercet::shaders
