// The reference for resizing: the formulas of ONNX's specification in long double, an axis at a
// time.
#include <algorithm>
#include <cmath>
#include <map>

#include "conformance/reference/families.hpp"

namespace tercet::conformance {
namespace {

// By input index. Empty outside a crop's image.
using Weights = std::map<std::int64_t, Precise>;

class ResizedAxis {
 public:
  ResizedAxis(const Resize& op, const Dims& shape, int axis)
      : op_(op),
        extent_(shape[axis]),
        length_(op.scales.empty() ? op.shape[axis] : Precise{op.scales[axis]} * extent_),
        outputs_(op.shape.empty() ? static_cast<std::int64_t>(length_) : op.shape[axis]),
        crops_(op.coordinates == ResizeCoordinates::CropAndResize),
        start_(crops_ && !op.region.empty() ? op.region[axis] : 0),
        end_(crops_ && !op.region.empty() ? op.region[shape.size() + axis] : 1) {}

  std::int64_t outputs() const { return outputs_; }

  Weights weights_of(std::int64_t output) const {
    if (length_ == extent_ && start_ == 0 && end_ == 1) return {{output, 1}};
    const Precise at = position_of(output);
    if (crops_ && (at < 0 || at > extent_ - 1)) return {};
    if (op_.interpolation == Interpolation::Nearest) return {{clamped(nearest(at)), 1}};
    const Precise scale = op_.antialias ? std::min<Precise>(length_ / extent_, 1) : 1;
    const auto reach = static_cast<std::int64_t>(2 / scale) + 2;
    const auto centre = static_cast<std::int64_t>(at);
    Weights weights;
    Precise total = 0;
    for (std::int64_t i = centre - reach; i <= centre + reach; ++i) {
      const Precise weight = filter(std::abs(i - at) * scale);
      if (weight == 0 || (op_.exclude_outside && i != clamped(i))) continue;
      weights[clamped(i)] += weight;
      total += weight;
    }
    for (auto& [index, weight] : weights) weight /= total;
    return weights;
  }

 private:
  std::int64_t clamped(Precise index) const {
    return std::clamp<std::int64_t>(static_cast<std::int64_t>(index), 0, extent_ - 1);
  }

  Precise position_of(Precise x) const {
    const Precise centre = (x + 0.5L) * extent_ / length_;
    switch (op_.coordinates) {
      case ResizeCoordinates::HalfPixel: return centre - 0.5L;
      case ResizeCoordinates::HalfPixelSymmetric:
        return extent_ / 2.0L * (1 - outputs_ / length_) + centre - 0.5L;
      case ResizeCoordinates::PytorchHalfPixel: return outputs_ > 1 ? centre - 0.5L : 0;
      case ResizeCoordinates::AlignCorners:
        return outputs_ > 1 ? x * (extent_ - 1) / (outputs_ - 1) : 0;
      case ResizeCoordinates::Asymmetric: return x * extent_ / length_;
      case ResizeCoordinates::TfHalfPixelForNearest: return centre;
      case ResizeCoordinates::CropAndResize: break;
    }
    if (outputs_ == 1) return (start_ + end_) * (extent_ - 1) / 2;
    return start_ * (extent_ - 1) + x * (end_ - start_) * (extent_ - 1) / (outputs_ - 1);
  }

  Precise nearest(Precise at) const {
    // A scale is known only to float32's precision.
    const Precise half = std::floor(2 * at + 0.5L) / 2;
    if (length_ != std::trunc(length_) && at <= 65536 &&
        std::abs(at - half) * 0x1p23L <= half + 0.5L)
      at = half;
    switch (op_.rounding) {
      case NearestRounding::HalfDown: return std::ceil(at - 0.5L);
      case NearestRounding::HalfUp: return std::floor(at + 0.5L);
      case NearestRounding::Floor: return std::floor(at);
      case NearestRounding::Ceil: break;
    }
    return std::ceil(at);
  }

  Precise filter(Precise d) const {
    if (op_.interpolation == Interpolation::Linear) return d < 1 ? 1 - d : 0;
    const Precise a = op_.cubic_coefficient;
    if (d <= 1) return (a + 2) * d * d * d - (a + 3) * d * d + 1;
    return d < 2 ? a * (d * d * d - 5 * d * d + 8 * d - 4) : 0;
  }

  const Resize& op_;
  std::int64_t extent_;
  Precise length_;
  std::int64_t outputs_;
  bool crops_;
  Precise start_;
  Precise end_;
};

struct Sample {
  double value = 0;
  double magnitude = 0;
  std::int64_t terms = 1;
  std::int64_t source = 0;  // For nearest; -1 outside a crop's image.
};

Sample blend(const Weights& weights, const Sample* line, std::int64_t step, double outside) {
  if (weights.empty()) return {outside, std::abs(outside), 1, -1};
  Sample sum;
  for (const auto& [index, weight] : weights) {
    const Sample& term = line[index * step];
    sum.value += static_cast<double>(weight) * term.value;
    sum.magnitude += std::abs(static_cast<double>(weight)) * term.magnitude;
    sum.terms = term.terms * std::ssize(weights);
    sum.source = term.source;
  }
  return sum;
}

// Changes `shape` to the result's.
std::vector<Sample> resample(const Resize& op, std::vector<Sample> samples, Dims& shape) {
  for (int axis = 0; axis < shape.size(); ++axis) {
    const ResizedAxis along(op, shape, axis);
    std::vector<Weights> weights(along.outputs());
    for (std::int64_t i = 0; i < along.outputs(); ++i) weights[i] = along.weights_of(i);
    const std::int64_t step = shape.slice(axis + 1, shape.size()).product();
    const std::int64_t span = step * shape[axis];
    shape[axis] = along.outputs();
    std::vector<Sample> next(shape.product());
    for (std::int64_t i = 0; i < std::ssize(next); ++i) {
      const Sample* line = &samples[i / step / along.outputs() * span + i % step];
      next[i] = blend(weights[i / step % along.outputs()], line, step, op.outside_value);
    }
    samples = std::move(next);
  }
  return samples;
}

Expected nearest_of(const Resize& op, const Array& x) {
  std::vector<Sample> samples(x.size());
  for (std::int64_t i = 0; i < x.size(); ++i) samples[i].source = i;
  Dims shape = x.shape();
  samples = resample(op, std::move(samples), shape);

  const TensorInfo one{x.type(), {1}};
  Array outside = Array(one).parts();
  outside.set(0, from_real(outside.type(), op.outside_value));
  outside = Array::from_parts(one, outside);
  Array values(TensorInfo{x.type(), shape});
  for (std::int64_t i = 0; i < values.size(); ++i) {
    const bool is_inside = samples[i].source >= 0;
    values.copy_element(i, is_inside ? x : outside, is_inside ? samples[i].source : 0);
  }
  return moved(std::move(values));
}

}  // namespace

// Integers are judged exactly, so their cases must have weights that float32 holds exactly.
Expected evaluate(const Resize& op, const Inputs& inputs) {
  const Array& x = inputs[0];
  if (op.interpolation == Interpolation::Nearest) return nearest_of(op, x);
  std::vector<Sample> samples(x.size());
  double largest = 0;
  for (std::int64_t i = 0; i < x.size(); ++i) {
    const double value = kFloats.contains(x.type()) ? x.real(i) : static_cast<double>(x.integer(i));
    samples[i] = {value, std::abs(value)};
    if (std::isfinite(value)) largest = std::max(largest, std::abs(value));
  }
  Dims shape = x.shape();
  samples = resample(op, std::move(samples), shape);

  // Positions are found in float64, so a weight is off by that rounding of a position.
  double slack = 0;
  for (const std::int64_t extent : x.shape())
    slack += 0x1p-51 * static_cast<double>(extent) * largest;
  Expected expected{Array(TensorInfo{x.type(), shape})};
  for (std::int64_t i = 0; i < std::ssize(samples); ++i) {
    const Sample& sample = samples[i];
    if (kFloats.contains(x.type())) {
      append(expected, sample.value, margin_of(x.type(), sample.terms, sample.magnitude) + slack);
    } else {
      expected.values.set(i, from_real(x.type(), std::nearbyint(sample.value)));
    }
  }
  return expected;
}

}  // namespace tercet::conformance
