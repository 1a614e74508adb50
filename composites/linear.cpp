// Matrix products and convolution.
#include <algorithm>

#include "composites/families.hpp"
#include "composites/window.hpp"
#include "core/base/fail.hpp"

namespace tercet::composites {
namespace {

Decomposition define_conv(AttributeReader& node) {
  return one_output([window = read_convolution_window(node)](const Inputs& inputs) {
    return convolution(inputs[0], inputs[1], optional_input(inputs, 2),
                       window.settings_for(spatial_shape(inputs[0]), spatial_shape(inputs[1])));
  });
}

// A ConvTranspose's attributes.
struct TransposedWindow {
  SlidingWindow window;
  Dims output_padding;
  Dims output_shape;

  TransposedConvolution settings_for(const Shape& extents, const Shape& kernel) const;
};

// An entry of a list that may be absent. The limit keeps the sums below from overflowing.
Extent entry_of(std::string_view name, const Shape& values, int axis, int rank, Extent fallback) {
  if (values.empty()) return fallback;
  if (values.size() != rank) reject("{} is {}, but x has {} spatial axes", name, values, rank);
  if (values[axis] < 0 || values[axis] > INT32_MAX) {
    reject("{} is {}; each must be from 0 to {}", name, values, INT32_MAX);
  }
  return values[axis];
}

TransposedConvolution TransposedWindow::settings_for(const Shape& extents,
                                                     const Shape& kernel) const {
  const Convolution written = window.settings_for(extents, kernel);
  const int rank = extents.size();
  // Some exporters put the batch and the channels in output_shape.
  const Dims wanted =
      output_shape.size() == rank + 2 ? output_shape.slice(2, rank + 2) : output_shape;
  TransposedConvolution op{written.strides, written.dilations, {}, {},
                           output_padding,  written.groups};
  for (int axis = 0; axis < rank; ++axis) {
    const auto entry = [&](std::string_view name, const Shape& values, Extent fallback) {
      return entry_of(name, values, axis, rank, fallback);
    };
    const Extent extra = entry("output_padding", output_padding, 0);
    if (wanted.empty() && !window.pads_to_same()) {
      op.pads_begin.push_back(entry("pads", written.pads_begin, 0).pinned());
      op.pads_end.push_back(entry("pads", written.pads_end, 0).pinned());
      continue;
    }
    const Extent input = entry("x's spatial shape", extents, 1);
    const Extent stride = entry("strides", op.strides, 1);
    const Extent reach =
        (entry("the kernel's shape", kernel, 1) - 1) * entry("dilations", op.dilations, 1) + 1;
    const std::int64_t total =
        ((input - 1) * stride - entry("output_shape", wanted, input * stride) + reach + extra)
            .pinned();
    // An output that is larger than the taps reach grows only at its end.
    const std::int64_t cropped = std::max<std::int64_t>(total, 0);
    op.pads_begin.push_back(window.auto_pad == AutoPad::SameUpper ? cropped / 2
                                                                  : cropped - cropped / 2);
    op.pads_end.push_back(total - op.pads_begin.back());
  }
  return op;
}

Decomposition define_conv_transpose(AttributeReader& node) {
  const TransposedWindow window{read_convolution_window(node), node.dims("output_padding"),
                                node.dims("output_shape")};
  return one_output([window](const Inputs& inputs) {
    return transposed_convolution(
        inputs[0], inputs[1], optional_input(inputs, 2),
        window.settings_for(spatial_shape(inputs[0]), spatial_shape(inputs[1])));
  });
}

Decomposition define_matmul(AttributeReader& /*node*/) {
  return one_output([](const Inputs& inputs) { return matmul(inputs[0], inputs[1]); });
}

}  // namespace

Definitions linear_operators() {
  return {
      {"MatMul", 1, {2, 2}, define_matmul},
      {"Conv", 1, {2, 3}, define_conv},
      {"ConvTranspose", 1, {2, 3}, define_conv_transpose},
  };
}

}  // namespace tercet::composites
