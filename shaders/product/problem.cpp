#include "shaders/product/problem.hpp"

#include <utility>
#include "core/base/fail.hpp"
#include "core/kernels/product_type.hpp"
#include "shaders/launch/rows.hpp"

namespace tercet::shaders::product {
namespace {

constexpr int kImageRank = 5;  // [image, channel, z, y, x], and then perhaps the lanes of a block.
constexpr int kFirstSpatial = 2;
constexpr std::int64_t kMaxChannelsInBlocks = (std::int64_t{1} << 31) - 32;
// A depthwise sum of bytes is made in float32, which holds so many products exactly.
constexpr std::int64_t kMostDepthwiseByteTaps = 256;

Channels channels_of(const View& image) {
  if (image.rank() == kImageRank || image.shape.back() == 1) return {image.strides[1]};
  const std::int64_t block = image.shape.back();
  const std::int64_t lane_stride = image.strides.back();
  if (image.shape[1] == 1 || image.strides[1] == block * lane_stride) return {lane_stride};
  if (image.shape[1] * block > kMaxChannelsInBlocks)
    fail(ErrorCode::Unsupported, "a GPU takes up to {} channels in blocks", kMaxChannelsInBlocks);
  return {lane_stride, block, image.strides[1]};
}

Array image_array(Slot slot, const View& image) {
  Array array{slot, leading_axes(image, 1), {}, channels_of(image)};
  // An axis of one pixel may come with any stride, which a window that starts in the padding uses.
  for (int axis = 0; axis < 3; ++axis)
    array.strides[kZ + axis] =
        image.shape[kFirstSpatial + axis] > 1 ? image.strides[kFirstSpatial + axis] : 0;
  return array;
}

const ConvolutionPrimitive* options_of(const Primitive& primitive) {
  if (const auto* blocked = std::get_if<BlockedConvolutionPrimitive>(&primitive))
    return &blocked->options;
  if (const auto* integer = std::get_if<IntegerConvolutionPrimitive>(&primitive))
    return &integer->options;
  return std::get_if<ConvolutionPrimitive>(&primitive);
}

}  // namespace

Problem::Problem(const KernelSpec& spec) {
  if (product_type(spec) != spec.inputs[0].type) name = "integer_";
  if (const ConvolutionPrimitive* options = options_of(spec.primitive)) {
    read_convolution(*options, spec);
  } else {
    read_matmul(spec);
  }
}

void Problem::read_matmul(const KernelSpec& spec) {
  name += "matmul";
  const int rank = spec.output.rank() - 2;
  const auto array = [rank](Slot slot, const View& view, Axis down, Axis across) {
    Array own{slot, leading_axes(view, rank)};
    own.strides[down] = view.shape[rank] > 1 ? view.strides[rank] : 0;
    own.strides[across] = view.shape[rank + 1] > 1 ? view.strides[rank + 1] : 0;
    return own;
  };
  extents[kX] = spec.output.shape[rank];
  extents[kColumn] = spec.output.shape.back();
  extents[kDepth] = spec.inputs[0].shape.back();
  left = array(0, spec.inputs[0], kX, kDepth);
  left.channels = {std::exchange(left.strides[kDepth], 0)};
  right = array(1, spec.inputs[1], kDepth, kColumn);
  result = array(kOutputSlot, spec.output, kX, kColumn);
  result.strides[kColumn] = 0;
  result.channels = {1};
  if (spec.inputs.size() == 2) return;
  left_zero = array(2, spec.inputs[2], kX, kColumn);
  right_zero = array(3, spec.inputs[3], kX, kColumn);
}

void Problem::read_convolution(const ConvolutionPrimitive& options, const KernelSpec& spec) {
  const View& x = spec.inputs[0];
  const View& weights = spec.inputs[1];
  const View& output = spec.output;
  extents[kGroup] = options.groups;
  extents[kColumn] = weights.shape[0] / options.groups;
  extents[kDepth] = weights.shape[1];
  left = image_array(0, x);
  result = image_array(kOutputSlot, output);
  if (output.rank() > kImageRank) {
    padding_lanes = output.shape[1] * output.shape.back() - weights.shape[0];
    if (name.empty()) name = "blocked_";
  }

  // The first axis of `view` is that of the output channels.
  const auto by_output = [&](Slot slot, const View& view) {
    Array array{slot, {view.type, {x.shape[0]}, {0}, view.offset}};
    array.strides[kColumn] = view.shape[0] > 1 ? view.strides[0] : 0;
    array.strides[kGroup] = extents[kColumn] * array.strides[kColumn];
    return array;
  };
  right = by_output(1, weights);
  right.strides[kDepth] = weights.strides[1];
  if (spec.inputs.size() == 3) bias = by_output(2, spec.inputs[2]);
  if (spec.inputs.size() == 4) {
    left_zero = by_output(2, spec.inputs[2]);
    right_zero = by_output(3, spec.inputs[3]);
  }
  for (int axis = 0; axis < 3; ++axis) {
    extents[kZ + axis] = output.shape[kFirstSpatial + axis];
    extents[kTapZ + axis] = weights.shape[kFirstSpatial + axis];
    right.strides[kTapZ + axis] = weights.strides[kFirstSpatial + axis];
  }

  // Four columns of a tile could not share their input.
  const bool is_depthwise = options.groups > 1 && extents[kDepth] == 1 &&
                            extents[kColumn] % 4 != 0 && weights.shape[0] <= kMaxChannelsInBlocks &&
                            (!has_zero_points() || taps() <= kMostDepthwiseByteTaps);
  name += is_depthwise ? "depthwise_convolution" : "convolution";
  if (is_depthwise) {
    make_depthwise();
  } else if (flatten_pixels(options, x, output)) {
    return;
  }
  for (int axis = 0; axis < 3; ++axis) {
    sliding.emplace_back(options, axis, x.shape[kFirstSpatial + axis], extents[kTapZ + axis],
                         extents[kZ + axis]);
  }
}

// One long line fills tiles whatever the image's width.
bool Problem::flatten_pixels(const ConvolutionPrimitive& options, const View& x,
                             const View& output) {
  const Dims pixels = output.shape.slice(kFirstSpatial, kImageRank);
  if (taps() > 1 || options.strides != ConvolutionPrimitive().strides ||
      options.pads_begin != ConvolutionPrimitive().pads_begin ||
      x.shape.slice(kFirstSpatial, kImageRank) != pixels)
    return false;
  const auto line_of = [&](const View& image) {
    return reshaped({image.type, pixels, image.strides.slice(kFirstSpatial, kImageRank)},
                    {pixels.product()});
  };
  const std::optional<View> from = line_of(x);
  const std::optional<View> to = line_of(output);
  if (!from || !to) return false;
  extents[kZ] = extents[kY] = 1;
  extents[kX] = pixels.product();
  left.strides = result.strides = {};
  left.strides[kX] = from->strides[0];
  result.strides[kX] = to->strides[0];
  return true;
}

void Problem::make_depthwise() {
  multiplier = extents[kColumn];
  extents[kColumn] *= std::exchange(extents[kGroup], 1);
}

}  // namespace tercet::shaders::product
