#include "core/kernels/resampling.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

namespace tercet {
namespace {

// Each formula ends in its one division, of terms that are exact if the length is whole or comes
// from a float32 scale. Empty for a position outside a crop's image.
std::optional<double> position_of(ResizeCoordinates mode, const AxisScale& axis,
                                  std::int64_t output) {
  const auto x = static_cast<double>(output);
  const auto extent = static_cast<double>(axis.extent);
  const double length = axis.length;
  // Corners lie on the first and the last output, whatever fraction the scale leaves over.
  const auto last = static_cast<double>(axis.outputs - 1);
  switch (mode) {
    case ResizeCoordinates::PytorchHalfPixel:
      if (axis.outputs == 1) return 0;
      [[fallthrough]];
    case ResizeCoordinates::HalfPixel: return ((2 * x + 1) * extent - length) / (2 * length);
    case ResizeCoordinates::HalfPixelSymmetric:
      return ((2 * x + 1 + (length - static_cast<double>(axis.outputs))) * extent - length) /
             (2 * length);
    case ResizeCoordinates::AlignCorners: return output == 0 ? 0 : x * (extent - 1) / last;
    case ResizeCoordinates::Asymmetric: return x * extent / length;
    case ResizeCoordinates::TfHalfPixelForNearest: return (2 * x + 1) * extent / (2 * length);
    case ResizeCoordinates::CropAndResize: break;
  }
  const double position = axis.outputs == 1
                              ? (axis.start + axis.end) * (extent - 1) / 2
                              : (axis.start * (last - x) + axis.end * x) * (extent - 1) / last;
  if (position >= 0 && position <= extent - 1) return position;
  return std::nullopt;
}

// A float32 scale such as 1/3 or 0.6 stands for a ratio that it cannot hold. A position that misses
// a whole number or a half by no more than that rounding is taken to be there.
double as_meant(double position, const AxisScale& axis) {
  const double mark = std::round(2 * position) / 2;
  const bool is_ratio_exact = axis.length == std::floor(axis.length) || position > 0x1p16;
  return !is_ratio_exact && std::abs(position - mark) <= 0x1p-23 * (mark + 0.5) ? mark : position;
}

double nearest_to(double position, NearestRounding rounding) {
  const double below = std::floor(position);
  switch (rounding) {
    case NearestRounding::HalfDown: return position > below + 0.5 ? below + 1 : below;
    case NearestRounding::HalfUp: return position >= below + 0.5 ? below + 1 : below;
    case NearestRounding::Floor: return below;
    case NearestRounding::Ceil: break;
  }
  return std::ceil(position);
}

// The triangle, or Keys's cubic, in factors that are exactly 0 at whole distances.
double filter_at(const Resize& op, double distance) {
  if (op.interpolation == Interpolation::Linear) return std::max(1 - distance, 0.0);
  const double a = op.cubic_coefficient;
  if (distance < 1) return (distance - 1) * (((a + 2) * distance - 1) * distance - 1);
  return distance < 2 ? a * (distance - 1) * (distance - 2) * (distance - 2) : 0;
}

void weigh(const Resize& op, const AxisScale& axis, double position, std::vector<Tap>& taps) {
  const double widening =
      op.antialias ? std::max(static_cast<double>(axis.extent) / axis.length, 1.0) : 1;
  const double radius = (op.interpolation == Interpolation::Linear ? 1 : 2) * widening;
  const auto last = static_cast<std::int64_t>(std::floor(position + radius));
  double total = 0;
  for (auto at = static_cast<std::int64_t>(std::ceil(position - radius)); at <= last; ++at) {
    const double weight = filter_at(op, std::abs(static_cast<double>(at) - position) / widening);
    const std::int64_t index = std::clamp<std::int64_t>(at, 0, axis.extent - 1);
    if (weight == 0 || (op.exclude_outside && index != at)) continue;
    if (taps.empty() || taps.back().index != index) taps.push_back({index, 0});
    taps.back().weight += weight;
    total += weight;
  }
  std::erase_if(taps, [](const Tap& tap) { return tap.weight == 0; });
  if (total == 0) taps.clear();
  for (Tap& tap : taps) tap.weight /= total;
}

bool is_resampled(const Resampling& resampling, int axis) {
  return axis >= 0 && resampling.axes[axis].outputs() > 0;
}

// The axes of each stage, without its views. Pairs form from the last axis back.
std::vector<ResizeStage> group_axes(const Resampling& resampling, const Dims& shape,
                                    std::int64_t most_taps) {
  constexpr std::int64_t kLongRow = 64;  // A lone axis with as many lanes is taken as rows.
  std::vector<ResizeStage> stages;
  for (int axis = shape.size() - 1; axis >= 0; --axis) {
    if (!is_resampled(resampling, axis)) continue;
    const AxisTaps* taps = &resampling.axes[axis];
    ResizeStage stage{.input = {}, .output = {}, .columns = taps};
    if (is_resampled(resampling, axis - 1) &&
        resampling.axes[axis - 1].most_taps() * taps->most_taps() <= most_taps) {
      stage.rows = &resampling.axes[--axis];
    } else if (shape.slice(axis + 1, shape.size()).product() >= kLongRow) {
      std::swap(stage.rows, stage.columns);
    }
    stage.outer_rank = axis;
    stages.insert(stages.begin(), stage);
  }
  return stages;
}

}  // namespace

void AxisTaps::append(std::span<const Tap> taps) {
  taps_.insert(taps_.end(), taps.begin(), taps.end());
  starts_.push_back(taps_.size());
  most_taps_ = std::max(most_taps_, std::ssize(taps));
}

AxisTaps taps_along(const Resize& op, const AxisScale& axis) {
  AxisTaps all;
  std::vector<Tap> taps;
  for (std::int64_t output = 0; output < axis.outputs; ++output) {
    taps.clear();
    if (const std::optional<double> position = position_of(op.coordinates, axis, output)) {
      if (op.interpolation != Interpolation::Nearest) weigh(op, axis, *position, taps);
      if (taps.empty()) {
        const auto nearest =
            static_cast<std::int64_t>(nearest_to(as_meant(*position, axis), op.rounding));
        taps.push_back({std::clamp<std::int64_t>(nearest, 0, axis.extent - 1), 1});
      }
    }
    all.append(taps);
  }
  return all;
}

ResizeStages stages_of(const Resampling& resampling, const KernelSpec& spec,
                       std::int64_t most_taps) {
  constexpr std::int64_t kAlignedElements = 64;
  View input = spec.inputs[0];
  const bool keeps_type = resampling.moves_bits || input.type == DataType::Double;
  ResizeStages plan{group_axes(resampling, input.shape, most_taps),
                    keeps_type ? input.type : DataType::Float};
  std::int64_t used = 0;
  for (ResizeStage& stage : plan.stages) {
    Dims shape = input.shape;
    for (int axis = stage.outer_rank; axis < stage.lane_axis(); ++axis) {
      shape[axis] = spec.output.shape[axis];
    }
    stage.reads_workspace = &stage != &plan.stages.front();
    stage.writes_workspace = &stage != &plan.stages.back();
    stage.input = input;
    stage.output = spec.output;
    if (stage.writes_workspace) {
      check_info(TensorInfo{plan.computed_type, shape});
      stage.output = View::dense({plan.computed_type, shape});
      stage.output.offset = used;
      used += (shape.product() + kAlignedElements - 1) / kAlignedElements * kAlignedElements;
    }
    input = stage.output;
  }
  plan.workspace_bytes = used * size_of(plan.computed_type);
  return plan;
}

}  // namespace tercet
