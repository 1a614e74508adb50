#include "composites/window.hpp"

#include <algorithm>

#include "core/base/fail.hpp"

namespace tercet::composites {
namespace {

AutoPad read_auto_pad(AttributeReader& node) {
  const std::string_view mode = node.text("auto_pad").value_or("");
  if (mode.empty() || mode == "NOTSET") return AutoPad::NotSet;
  if (mode == "VALID") return AutoPad::Valid;
  if (mode == "SAME_UPPER") return AutoPad::SameUpper;
  if (mode == "SAME_LOWER") return AutoPad::SameLower;
  fail(ErrorCode::InvalidFile, "auto_pad is {}; it must be NOTSET, VALID, SAME_UPPER or SAME_LOWER",
       quote(mode));
}

// Pads so that each output extent is the input's divided by the stride, rounded up. Settings that
// are out of range are tamed here and left for the operator to reject.
void pad_to_same(Convolution& op, AutoPad mode, const Shape& extents, const Shape& kernel) {
  const auto setting = [](const Dims& values, int axis) {
    return axis < values.size() ? std::clamp<std::int64_t>(values[axis], 1, INT32_MAX) : 1;
  };
  for (int axis = 0; axis < extents.size(); ++axis) {
    const std::int64_t stride = setting(op.strides, axis);
    const std::int64_t reach =
        (setting(kernel.pinned(), axis) - 1) * setting(op.dilations, axis) + 1;
    const Extent outputs = (extents[axis] + stride - 1) / stride;
    const std::int64_t total =
        std::max<Extent>((outputs - 1) * stride + reach - extents[axis], 0).pinned();
    op.pads_begin.push_back(mode == AutoPad::SameUpper ? total / 2 : total - total / 2);
    op.pads_end.push_back(total - op.pads_begin.back());
  }
}

}  // namespace

Convolution SlidingWindow::settings_for(const Shape& extents, const Shape& kernel) const {
  if (!kernel_shape.empty() && kernel != kernel_shape) {
    reject("kernel_shape is {}, but the weights' spatial shape is {}", kernel_shape, kernel);
  }
  Convolution op = settings;
  if (pads_to_same()) pad_to_same(op, auto_pad, extents, kernel);
  return op;
}

SlidingWindow read_window(AttributeReader& node) {
  SlidingWindow window{
      .auto_pad = read_auto_pad(node),
      .kernel_shape = node.dims("kernel_shape"),
      .settings = {.strides = node.dims("strides"), .dilations = node.dims("dilations")}};
  const Dims pads = node.dims("pads");
  if (window.auto_pad == AutoPad::NotSet) {
    window.settings.pads_begin = pads.slice(0, pads.size() / 2);
    window.settings.pads_end = pads.slice(pads.size() / 2, pads.size());
  }
  return window;
}

SlidingWindow read_convolution_window(AttributeReader& node) {
  SlidingWindow window = read_window(node);
  window.settings.groups = node.integer("group").value_or(1);
  return window;
}

Shape spatial_shape(const Tensor& tensor) {
  return shape_of(tensor).slice(std::min(2, tensor.rank()), tensor.rank());
}

}  // namespace tercet::composites
