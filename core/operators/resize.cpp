#include <algorithm>
#include <array>
#include <cmath>

#include "core/base/fail.hpp"
#include "core/kernels/resampling.hpp"
#include "core/operators/families.hpp"

namespace tercet::operators {
namespace {

template <class Enum>
void expect_enumerator(std::string_view name, Enum value, Enum last) {
  if (value >= Enum{} && value <= last) return;
  reject("{} is {}; it must be from 0 to {}", name, static_cast<int>(value),
         static_cast<int>(last));
}

void check_settings(const Resize& op, const Dims& shape) {
  expect_enumerator("interpolation", op.interpolation, Interpolation::Cubic);
  expect_enumerator("coordinates", op.coordinates, ResizeCoordinates::CropAndResize);
  expect_enumerator("rounding", op.rounding, NearestRounding::Ceil);
  const int rank = shape.size();
  if (rank > 0 && op.shape.empty() && op.scales.empty()) {
    reject("shape and scales are both empty; give one of them");
  }
  if (!op.shape.empty() && op.shape.size() != rank) {
    reject("shape is {}, but x has shape {}", op.shape, shape);
  }
  if (!op.scales.empty() && std::ssize(op.scales) != rank) {
    reject("there are {} scales, but x has shape {}", op.scales.size(), shape);
  }
  if (!op.region.empty() && std::ssize(op.region) != std::int64_t{2} * rank) {
    reject("region has {} values; it must have {}, two per axis", op.region.size(), 2 * rank);
  }
  for (const double bound : op.region) {
    if (!std::isfinite(bound)) reject("region holds {}; its values must be finite", bound);
  }
  if (!std::isfinite(op.cubic_coefficient)) {
    reject("cubic_coefficient is {}; it must be finite", op.cubic_coefficient);
  }
}

double scaled_length(const Resize& op, int index, std::int64_t extent) {
  if (op.scales.empty()) return static_cast<double>(op.shape[index]);
  const double scale = op.scales[index];
  const double length = scale * static_cast<double>(extent);
  if (!(scale > 0 && length <= static_cast<double>(kMaxElements))) {
    reject("the scale of axis {} is {}; it must be above 0, and give an extent of at most {}",
           index, scale, kMaxElements);
  }
  return length;
}

Extent scaled_extent(Extent extent, double scale) {
  if (scale == std::trunc(scale) && scale <= kMaxResampledExtent)
    return extent * static_cast<std::int64_t>(scale);
  const Extent::Function truncated = [](std::int64_t x, double factor) {
    return static_cast<std::int64_t>(
        std::min<double>(factor * static_cast<double>(x), 2 * kMaxElements));
  };
  return extent.mapped(truncated, scale);
}

AxisScale scale_of(const Resize& op, const Dims& shape, int index) {
  AxisScale axis{.extent = shape[index], .length = scaled_length(op, index, shape[index])};
  axis.outputs = op.shape.empty() ? static_cast<std::int64_t>(axis.length) : op.shape[index];
  if (axis.outputs < 0) reject("shape is {}; no extent may be negative", op.shape);
  const double excess = axis.length - static_cast<double>(axis.outputs);
  if (excess < -0.5 || excess >= 1) {
    reject("on axis {}, shape has {}, but the scale gives {}", index, axis.outputs, axis.length);
  }
  if (op.coordinates == ResizeCoordinates::CropAndResize && !op.region.empty()) {
    axis.start = op.region[index];
    axis.end = op.region[shape.size() + index];
  }
  if (axis.extent == 0 && axis.outputs > 0) {
    reject("x has shape {}; its empty axis {} cannot grow to {}", shape, index, axis.outputs);
  }
  if (!axis.changes_nothing() && std::max(axis.extent, axis.outputs) > kMaxResampledExtent) {
    fail(ErrorCode::Unsupported, "axis {} goes from {} to {}; the limit for both is {}", index,
         axis.extent, axis.outputs, kMaxResampledExtent);
  }
  return axis;
}

}  // namespace

// The scales are checked against the example's extents here, and against each request's by lower().
SymbolicInfo infer(const Resize& op, Extents extents, Infos inputs) {
  expect_input_count(inputs, 1);
  const SymbolicInfo& x = inputs[0];
  const Dims example = x.shape.example();
  check_settings(op, example);
  constexpr TypeSet kInterpolated = kFloats | kByteIntegers;
  expect_type("x", x.type, op.interpolation == Interpolation::Nearest ? kFixedSize : kInterpolated);
  Shape shape = x.shape;
  for (int axis = 0; axis < shape.size(); ++axis) {
    scale_of(op, example, axis);
    shape[axis] = extents.empty() ? scaled_extent(x.shape[axis], op.scales[axis]) : extents[axis];
  }
  return {x.type, shape};
}

Launches lower(const Resize& op, Views inputs, const View& output) {
  const Dims& shape = inputs[0].shape;
  std::array views{inputs[0], output};
  Resampling resampling{{}, op.interpolation == Interpolation::Nearest, op.outside_value};
  bool resamples = false;
  // From the back, each run of axes that stay as they are is coalesced.
  for (int axis = shape.size() - 1, run_end = shape.size(); axis >= -1; --axis) {
    if (axis >= 0 && scale_of(op, shape, axis).changes_nothing()) continue;
    resampling.axes.insert(resampling.axes.begin(), coalesce(views, axis + 1, run_end), {});
    if (axis < 0) break;
    resampling.axes.insert(resampling.axes.begin(), taps_along(op, scale_of(op, shape, axis)));
    resamples = true;
    run_end = axis;
  }
  if (!resamples) return only(copy_launch(inputs[0], 0, output));
  const ResizePrimitive primitive{std::make_shared<const Resampling>(std::move(resampling))};
  return only({{primitive, {views[0]}, views[1]}, {0}});
}

}  // namespace tercet::operators
