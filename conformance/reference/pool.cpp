// The reference for pools: every tap of every window, one by one.
#include <cmath>

#include "conformance/reference/families.hpp"

namespace tercet::conformance {
namespace {

constexpr int kSpatial = 2;

std::int64_t setting(const Dims& values, int axis, std::int64_t fallback) {
  return values.empty() ? fallback : values[axis];
}

// Slides the window until it no longer fits.
std::int64_t pooled_extent(const Pool& op, int axis, std::int64_t extent) {
  const std::int64_t stride = setting(op.strides, axis, 1);
  const std::int64_t reach = (op.window[axis] - 1) * setting(op.dilations, axis, 1) + 1;
  const std::int64_t end = extent + setting(op.pads_end, axis, 0);
  std::int64_t start = -setting(op.pads_begin, axis, 0);
  std::int64_t count = 0;
  for (; start + reach <= end; start += stride) ++count;
  if (!op.ceil_mode) return std::max<std::int64_t>(count, 1);
  const bool leaves_a_rest = count == 0 || start - stride + reach < end;
  const std::int64_t last_start = leaves_a_rest ? start : start - stride;
  return count + (leaves_a_rest ? 1 : 0) - (last_start >= extent ? 1 : 0);
}

double number_at(const Array& x, std::int64_t index) {
  return kFloats.contains(x.type()) ? x.real(index) : static_cast<double>(x.integer(index));
}

struct Taps {
  std::vector<std::int64_t> positions;  // Within a channel, of those in the input.
  std::int64_t with_padding = 0;
};

Taps taps_of(const Pool& op, const Dims& image, const Dims& outputs, std::int64_t output) {
  Taps taps;
  for (std::int64_t tap = 0; tap < op.window.product(); ++tap) {
    bool is_inside = true;
    bool is_in_padded = true;
    std::int64_t position = 0;
    for (int axis = 0; axis < image.size(); ++axis) {
      const auto coordinate = [axis](std::int64_t number, const Dims& shape) {
        return number / shape.slice(axis + 1, shape.size()).product() % shape[axis];
      };
      const std::int64_t at = coordinate(output, outputs) * setting(op.strides, axis, 1) +
                              coordinate(tap, op.window) * setting(op.dilations, axis, 1) -
                              setting(op.pads_begin, axis, 0);
      is_inside = is_inside && at >= 0 && at < image[axis];
      is_in_padded = is_in_padded && at < image[axis] + setting(op.pads_end, axis, 0);
      position = position * image[axis] + at;
    }
    if (is_inside) taps.positions.push_back(position);
    if (is_in_padded) ++taps.with_padding;
  }
  return taps;
}

void append_average(Expected& expected, const std::vector<double>& terms, std::int64_t divisor) {
  Precise sum = 0;
  double magnitude = 0;
  for (const double term : terms) {
    sum += term;
    magnitude += std::abs(term);
  }
  const auto count = static_cast<double>(divisor);
  append(expected, static_cast<double>(sum / count),
         margin_of(expected.values.type(), std::ssize(terms), magnitude / count));
}

double maximum_of(const std::vector<double>& terms) {
  double maximum = -HUGE_VAL;
  for (const double term : terms) maximum = real_reference(ElementOp::Maximum, maximum, term);
  return maximum;
}

std::int64_t position_of_maximum(const std::vector<double>& terms, const Taps& taps) {
  const double maximum = maximum_of(terms);
  for (std::size_t i = 0; i < terms.size(); ++i) {
    if (std::isnan(terms[i]) || terms[i] == maximum) return taps.positions[i];
  }
  return -1;
}

}  // namespace

Expected evaluate(const Pool& op, const Inputs& inputs) {
  const Array& x = inputs[0];
  const Dims image = x.shape().slice(kSpatial, x.rank());
  Dims shape = x.shape();
  for (int axis = 0; axis < image.size(); ++axis) {
    shape[kSpatial + axis] = pooled_extent(op, axis, image[axis]);
  }
  const Dims outputs = shape.slice(kSpatial, shape.size());
  std::vector<Taps> windows(outputs.product());
  for (std::int64_t i = 0; i < outputs.product(); ++i) windows[i] = taps_of(op, image, outputs, i);

  const DataType type = op.op == PoolOp::ArgMax ? DataType::Int64 : x.type();
  Expected expected{Array(TensorInfo{type, shape})};
  for (std::int64_t i = 0; i < expected.values.size(); ++i) {
    const Taps& taps = windows[i % windows.size()];
    const std::int64_t channel = i / std::ssize(windows) * image.product();
    std::vector<double> terms;
    terms.reserve(taps.positions.size());
    for (const std::int64_t position : taps.positions)
      terms.push_back(number_at(x, channel + position));
    if (op.op == PoolOp::Average) {
      append_average(expected, terms, op.count_padding ? taps.with_padding : std::ssize(terms));
    } else if (op.op == PoolOp::Max) {
      expected.values.set(i, from_real(type, maximum_of(terms)));
    } else {
      expected.values.set(i, from_integer(type, position_of_maximum(terms, taps)));
    }
  }
  return expected;
}

}  // namespace tercet::conformance
