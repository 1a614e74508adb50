// Matrix products and convolution.
#include <algorithm>

#include "core/base/fail.hpp"
#include "onnx/operators/registry.hpp"
#include "onnx/operators/window.hpp"

namespace tercet::onnx {
namespace {

Lowering import_conv(NodeReader& node) {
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

  TransposedConvolution settings_for(const Dims& extents, const Dims& kernel) const;
};

// An entry of a list that may be absent. The limit keeps the sums below from overflowing.
std::int64_t entry_of(std::string_view name, const Dims& values, int axis, int rank,
                      std::int64_t fallback) {
  if (values.empty()) return fallback;
  if (values.size() != rank) reject("{} is {}, but x has {} spatial axes", name, values, rank);
  if (values[axis] < 0 || values[axis] > INT32_MAX) {
    reject("{} is {}; each must be from 0 to {}", name, values, INT32_MAX);
  }
  return values[axis];
}

TransposedConvolution TransposedWindow::settings_for(const Dims& extents,
                                                     const Dims& kernel) const {
  const Convolution written = window.settings_for(extents, kernel);
  const int rank = extents.size();
  // Some exporters put the batch and the channels in output_shape.
  const Dims wanted =
      output_shape.size() == rank + 2 ? output_shape.slice(2, rank + 2) : output_shape;
  TransposedConvolution op{written.strides, written.dilations, {}, {},
                           output_padding,  written.groups};
  for (int axis = 0; axis < rank; ++axis) {
    const auto entry = [&](std::string_view name, const Dims& values, std::int64_t fallback) {
      return entry_of(name, values, axis, rank, fallback);
    };
    const std::int64_t extra = entry("output_padding", output_padding, 0);
    if (wanted.empty() && !window.pads_to_same()) {
      op.pads_begin.push_back(entry("pads", written.pads_begin, 0));
      op.pads_end.push_back(entry("pads", written.pads_end, 0));
      continue;
    }
    const std::int64_t input = entry("x's spatial shape", extents, 1);
    const std::int64_t stride = entry("strides", op.strides, 1);
    const std::int64_t reach =
        (entry("the kernel's shape", kernel, 1) - 1) * entry("dilations", op.dilations, 1) + 1;
    const std::int64_t total =
        (input - 1) * stride - entry("output_shape", wanted, input * stride) + reach + extra;
    // An output that is larger than the taps reach grows only at its end.
    const std::int64_t cropped = std::max<std::int64_t>(total, 0);
    op.pads_begin.push_back(window.auto_pad == AutoPad::SameUpper ? cropped / 2
                                                                  : cropped - cropped / 2);
    op.pads_end.push_back(total - op.pads_begin.back());
  }
  return op;
}

Lowering import_conv_transpose(NodeReader& node) {
  const TransposedWindow window{read_convolution_window(node), node.dims("output_padding"),
                                node.dims("output_shape")};
  return one_output([window](const Inputs& inputs) {
    return transposed_convolution(
        inputs[0], inputs[1], optional_input(inputs, 2),
        window.settings_for(spatial_shape(inputs[0]), spatial_shape(inputs[1])));
  });
}

Lowering import_matmul(NodeReader& /*node*/) {
  return one_output([](const Inputs& inputs) { return matmul(inputs[0], inputs[1]); });
}

}  // namespace

OperatorList linear_operators() {
  return {
      {"MatMul", 1, {2, 2}, import_matmul},
      {"Conv", 1, {2, 3}, import_conv},
      {"ConvTranspose", 1, {2, 3}, import_conv_transpose},
  };
}

}  // namespace tercet::onnx
