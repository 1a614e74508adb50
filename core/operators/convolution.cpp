#include <limits>

#include "core/base/fail.hpp"
#include "core/operators/families.hpp"

namespace tercet::operators {
namespace {

constexpr int kMaxSpatialRank = 3;

struct SpatialAxis {
  std::int64_t stride;
  std::int64_t dilation;
  std::int64_t pad_begin;
  std::int64_t pad_end;
};

std::int64_t setting(std::string_view name, const Dims& values, int axis, int spatial_rank,
                     std::int64_t least) {
  constexpr std::int64_t kMost = std::numeric_limits<std::int32_t>::max();
  if (values.empty()) return least;
  if (values.size() != spatial_rank) {
    reject("{} is {}, but x has {} spatial axes", name, values, spatial_rank);
  }
  if (values[axis] < least || values[axis] > kMost) {
    reject("{} is {}; each must be from {} to {}", name, values, least, kMost);
  }
  return values[axis];
}

SpatialAxis spatial_axis(const Convolution& op, int axis, int spatial_rank) {
  return {setting("strides", op.strides, axis, spatial_rank, 1),
          setting("dilations", op.dilations, axis, spatial_rank, 1),
          setting("pads_begin", op.pads_begin, axis, spatial_rank, 0),
          setting("pads_end", op.pads_end, axis, spatial_rank, 0)};
}

void expect_matching_channels(const Convolution& op, Infos inputs) {
  const Shape& x = inputs[0].shape;
  const Shape& weights = inputs[1].shape;
  if (op.groups < 1 || x[1] % op.groups != 0 || weights[0] % op.groups != 0) {
    reject("groups is {}; it must divide the {} input channels and the {} output channels",
           op.groups, x[1], weights[0]);
  }
  if (weights[1] != x[1] / op.groups) {
    reject("weights have shape {}, but x has {} channels per group", weights, x[1] / op.groups);
  }
  if (inputs.size() > 2 && inputs[2].shape != Shape{weights[0]}) {
    reject("bias has shape {}; it must be [{}]", inputs[2].shape, weights[0]);
  }
}

// With no input to sum over, only the bias is left.
Launch bias_alone(Views inputs, const View& output) {
  if (inputs.size() < 3) return fill_launch(0, output);
  Dims per_channel = Dims::filled(output.rank(), 1);
  per_channel[1] = output.shape[1];
  return copy_launch(*reshaped(inputs[2], per_channel), 2, output);
}

}  // namespace

SymbolicInfo infer(const Convolution& op, Infos inputs) {
  expect_input_count(inputs, 2, 3);
  const SymbolicInfo& x = inputs[0];
  const SymbolicInfo& weights = inputs[1];
  expect_type("x", x.type, kFloats);
  expect_same_type("weights", weights.type, "x", x.type);
  if (inputs.size() > 2) expect_same_type("bias", inputs[2].type, "x", x.type);
  const int spatial_rank = x.shape.size() - kSpatialStart;
  const bool ranks_agree = spatial_rank >= 1 && weights.shape.size() == x.shape.size();
  if (!ranks_agree || spatial_rank > kMaxSpatialRank) {
    fail(ranks_agree ? ErrorCode::Unsupported : ErrorCode::InvalidArgument,
         "x has shape {} and weights have shape {}; they must share a rank of 3 to 5", x.shape,
         weights.shape);
  }
  expect_matching_channels(op, inputs);

  Shape shape{x.shape[0], weights.shape[0]};
  for (int axis = 0; axis < spatial_rank; ++axis) {
    const SpatialAxis along = spatial_axis(op, axis, spatial_rank);
    const Extent padded = x.shape[kSpatialStart + axis] + along.pad_begin + along.pad_end;
    const Extent taps = weights.shape[kSpatialStart + axis];
    if (taps == 0 || padded == 0 || taps - 1 > (padded - 1) / along.dilation) {
      reject("on spatial axis {}, a kernel of {} at dilation {} does not fit the padded extent {}",
             axis, taps, along.dilation, padded);
    }
    shape.push_back((padded - 1 - (taps - 1) * along.dilation) / along.stride + 1);
  }
  return {x.type, shape};
}

Launches lower(const Convolution& op, Views inputs, const View& output) {
  if (inputs[0].size() == 0) return only(bias_alone(inputs, output));

  // The axes that do something move to the end of three, so that the innermost is a long one.
  const auto with_unit_axes = [](const Dims& shape) { return Dims{shape[0], shape[1], 1, 1, 1}; };
  Dims x_shape = with_unit_axes(inputs[0].shape);
  Dims weights_shape = with_unit_axes(inputs[1].shape);
  Dims output_shape = with_unit_axes(output.shape);
  ConvolutionPrimitive primitive{.groups = op.groups};
  const int spatial_rank = output.rank() - kSpatialStart;
  for (int axis = spatial_rank - 1, place = kMaxSpatialRank - 1; axis >= 0; --axis) {
    const SpatialAxis along = spatial_axis(op, axis, spatial_rank);
    const int from = kSpatialStart + axis;
    if (inputs[0].shape[from] == 1 && along.pad_begin == 0 && along.pad_end == 0) continue;
    x_shape[kSpatialStart + place] = inputs[0].shape[from];
    weights_shape[kSpatialStart + place] = inputs[1].shape[from];
    output_shape[kSpatialStart + place] = output.shape[from];
    primitive.strides[place] = along.stride;
    primitive.dilations[place] = along.dilation;
    primitive.pads_begin[place] = along.pad_begin;
    --place;
  }

  Launch launch{{primitive,
                 {*reshaped(inputs[0], x_shape), *reshaped(inputs[1], weights_shape)},
                 *reshaped(output, output_shape)},
                {0, 1}};
  if (inputs.size() > 2) {
    launch.spec.inputs.push_back(inputs[2]);
    launch.sources.push_back(2);
  }
  return only(std::move(launch));
}

}  // namespace tercet::operators
