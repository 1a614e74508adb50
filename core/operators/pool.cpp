#include <limits>

#include "core/base/fail.hpp"
#include "core/kernels/pool_axis.hpp"
#include "core/operators/families.hpp"

namespace tercet::operators {
namespace {

constexpr int kMaxPooledAxes = 3;
constexpr std::int64_t kMaxSetting = std::numeric_limits<std::int32_t>::max();
// The CPU holds a row with its padding, so an absurd pad would be an absurd allocation.
constexpr std::int64_t kMaxPad = 65536;
// A longer last axis fills vectors by itself, even if it is not pooled.
constexpr std::int64_t kMaxBlock = 16;

std::int64_t setting(std::string_view name, const Dims& values, int axis, int spatial_rank,
                     std::int64_t least, std::int64_t most) {
  if (values.empty()) return least;
  if (values.size() != spatial_rank) {
    reject("{} is {}, but x has {} spatial axes", name, values, spatial_rank);
  }
  if (values[axis] < least || values[axis] > most) {
    reject("{} is {}; each must be from {} to {}", name, values, least, most);
  }
  return values[axis];
}

// Settings that cannot matter are made small, which keeps every span near the padded extent.
PoolAxis simplified(PoolAxis axis) {
  const std::int64_t padded = axis.pad_begin + axis.extent + axis.pad_end;
  axis.window = std::min(axis.window, (padded - 1) / axis.dilation + 1);
  if (axis.window == 1) axis.dilation = 1;
  if (axis.outputs == 1) axis.stride = 1;
  return axis;
}

// All but its extent and its outputs.
PoolAxis settings_of(const Pool& op, int rank, int index) {
  return {.window = setting("window", op.window, index, rank, 1, kMaxSetting),
          .stride = setting("strides", op.strides, index, rank, 1, kMaxSetting),
          .dilation = setting("dilations", op.dilations, index, rank, 1, kMaxSetting),
          .pad_begin = setting("pads_begin", op.pads_begin, index, rank, 0, kMaxPad),
          .pad_end = setting("pads_end", op.pads_end, index, rank, 0, kMaxPad)};
}

Extent outputs_along(const Pool& op, const Shape& shape, int index) {
  const PoolAxis axis = settings_of(op, shape.size() - kSpatialStart, index);
  const Extent extent = shape[kSpatialStart + index];
  if (extent == 0) reject("x has shape {}; its spatial axes must not be empty", shape);
  const Extent padded = axis.pad_begin + extent + axis.pad_end;
  // Exported models rely on ONNX's shape inference, which rounds a negative quotient up.
  const bool rounds_up = op.ceil_mode || padded < axis.span(1);
  const Extent travel = padded - axis.span(1) + (rounds_up ? axis.stride - 1 : 0);
  if (travel < 0) {
    reject("on spatial axis {}, a window of {} at dilation {} does not fit the padded extent {}",
           index, axis.window, axis.dilation, padded);
  }
  const Extent last = travel / axis.stride;
  return op.ceil_mode && last * axis.stride - axis.pad_begin >= extent ? last : last + 1;
}

PoolAxis spatial_axis(const Pool& op, const Dims& shape, int index) {
  PoolAxis axis = settings_of(op, shape.size() - kSpatialStart, index);
  axis.extent = shape[kSpatialStart + index];
  axis.outputs = outputs_along(op, shape, index).example();
  return simplified(axis);
}

bool is_pooled(const PoolAxis& axis) {
  return axis.window != 1 || axis.stride != 1 || axis.pad_begin != 0 || axis.pad_end != 0 ||
         axis.outputs != axis.extent;
}

TypeSet types_of(PoolOp op) {
  if (op == PoolOp::Average) return kFloats;
  if (op != PoolOp::Max && op != PoolOp::ArgMax) {
    reject("op is {}, which is no PoolOp", static_cast<int>(op));
  }
  return kFloats | kByteIntegers;
}

}  // namespace

SymbolicInfo infer(const Pool& op, Infos inputs) {
  expect_input_count(inputs, 1);
  const SymbolicInfo& x = inputs[0];
  expect_type("x", x.type, types_of(op.op));
  const int spatial_rank = x.shape.size() - kSpatialStart;
  if (spatial_rank < 1) reject("x has shape {}; it must be [N, C, spatial...]", x.shape);
  if (op.window.empty()) reject("window is empty, but x has {} spatial axes", spatial_rank);

  Shape shape = x.shape;
  for (int index = 0; index < spatial_rank; ++index) {
    shape[kSpatialStart + index] = outputs_along(op, x.shape, index);
    if (index < kMaxPooledAxes) continue;
    x.shape[kSpatialStart + index].pinned();
    if (index > kMaxPooledAxes || is_pooled(spatial_axis(op, x.shape.example(), index))) {
      fail(ErrorCode::Unsupported,
           "x has shape {} and window is {}; the limit is {} spatial axes, and a last one that is "
           "not pooled",
           x.shape, op.window, kMaxPooledAxes);
    }
  }
  return {op.op == PoolOp::ArgMax ? DataType::Int64 : x.type, shape};
}

Launches lower(const Pool& op, Views inputs, const View& output) {
  const Dims& shape = inputs[0].shape;
  const int spatial_rank = shape.size() - kSpatialStart;
  const bool has_lanes =
      spatial_rank > kMaxPooledAxes || (spatial_rank > 1 && shape.back() <= kMaxBlock &&
                                        !is_pooled(spatial_axis(op, shape, spatial_rank - 1)));
  const int pooled_rank = spatial_rank - (has_lanes ? 1 : 0);

  PoolPrimitive primitive{.op = op.op, .count_padding = op.count_padding};
  Dims x_shape{shape[0], shape[1], 1, 1, 1, has_lanes ? shape.back() : 1};
  Dims output_shape = x_shape;
  for (int index = 0; index < pooled_rank; ++index) {
    const PoolAxis axis = spatial_axis(op, shape, index);
    const int place = kMaxPooledAxes - pooled_rank + index;
    x_shape[kSpatialStart + place] = axis.extent;
    output_shape[kSpatialStart + place] = axis.outputs;
    primitive.window[place] = axis.window;
    primitive.strides[place] = axis.stride;
    primitive.dilations[place] = axis.dilation;
    primitive.pads_begin[place] = axis.pad_begin;
    primitive.pads_end[place] = axis.pad_end;
  }
  return only({{primitive, {*reshaped(inputs[0], x_shape)}, *reshaped(output, output_shape)}, {0}});
}

}  // namespace tercet::operators
