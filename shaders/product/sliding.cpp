#include "shaders/product/sliding.hpp"

#include <algorithm>
#include <string>

#include "core/base/fail.hpp"
#include "shaders/launch/layout.hpp"

namespace tercet::shaders::product {
namespace {

// Positions are 32-bit, and those in the padding before the input must wrap to above its extent.
constexpr std::int64_t kMaxSpan = std::int64_t{1} << 31;

}  // namespace

SlidingAxis::SlidingAxis(const ConvolutionPrimitive& options, int axis, std::int64_t input,
                         std::int64_t taps, std::int64_t outputs)
    : axis_(axis),
      input_(input),
      stride_(options.strides[axis]),
      dilation_(options.dilations[axis]),
      pad_(options.pads_begin[axis]) {
  const std::int64_t span = (outputs - 1) * stride_ + (taps - 1) * dilation_ + 1;
  if (span <= kMaxSpan) return;
  fail(ErrorCode::Unsupported, "a convolution spans {} positions along an axis; a GPU takes {}",
       span, kMaxSpan);
}

SlidingAxis::Reach SlidingAxis::reach_of(Range outputs, Range taps) const {
  const std::int64_t first = outputs.begin * stride_ + taps.begin * dilation_ - pad_;
  const std::int64_t last = first + (outputs.count - 1) * stride_ + (taps.count - 1) * dilation_;
  const std::int64_t begin = std::max<std::int64_t>(first, 0);
  const std::int64_t end = std::min(last + 1, input_);
  return begin < end ? Reach{{begin, end - begin}, first - begin} : Reach{{0, 0}, 0};
}

Range SlidingAxis::bound(Range outputs, Range taps) const {
  const Range inside = reach_of(outputs, taps).inside;
  return {inside.begin, std::max<std::int64_t>(inside.count, 1)};
}

void SlidingAxis::add_to(Parameters& parameters, Range outputs, Range taps, std::int64_t neighbours,
                         std::int64_t input_stride, std::int64_t weight_stride) const {
  const std::string name(1, "zyx"[axis_]);
  const Reach reach = reach_of(outputs, taps);
  parameters.add(name + "_origin", reach.origin);
  parameters.add(name + "_extent", reach.inside.count);
  parameters.add(name + "_taps", taps.count);
  if (axis_ > 0) parameters.add(name + "_taps_reciprocal", divide_up(1 << 20, taps.count));
  parameters.add(name + "_stride", stride_);
  parameters.add(name + "_reach", std::min((neighbours - 1) * std::min(stride_, kMaxSpan) +
                                               (taps.count - 1) * dilation_,
                                           kMaxSpan));
  parameters.add(name + "_dilation", dilation_);
  parameters.add(name + "_input_stride", input_stride);
  parameters.add(name + "_weight_stride", weight_stride);
}

}  // namespace tercet::shaders::product
