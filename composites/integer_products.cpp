// Matmul and convolution of 8-bit integers.
#include "composites/integer_products.hpp"

#include "composites/families.hpp"
#include "composites/window.hpp"
#include "core/base/fail.hpp"
#include "core/tensor/view.hpp"

namespace tercet::composites {
namespace {

// The inputs of QLinearMatMul and QLinearConv.
enum QLinearInput : std::uint8_t {
  kX,
  kXScale,
  kXZero,
  kW,
  kWScale,
  kWZero,
  kYScale,
  kYZero,
  kBias
};

// A vector of a matmul's left scales or zero points has one for each row.
Tensor per_row(const Tensor& parameter) {
  if (!parameter.defined() || parameter.rank() != 1) return parameter;
  return reshape(parameter, count_of(parameter) == 1 ? Shape() : Shape{count_of(parameter), 1});
}

// One value or one per output channel, in a shape that broadcasts to a convolution's `sums`.
Tensor per_channel(const Tensor& parameter, std::string_view name, const Tensor& sums) {
  if (parameter.size() != 1 && shape_of(parameter) != Shape{shape_of(sums)[1]}) {
    reject("{} has shape {}; it must be one value, or [{}]", name, parameter.shape(),
           sums.shape()[1]);
  }
  Dims shape = Dims::filled(sums.rank() - 1, 1);
  shape[0] = parameter.size();
  return reshape(parameter, shape);
}

// In float32 and in this order, as ONNX Runtime has it: the specification does not say.
Tensor multiplier_of(const Tensor& x_scale, const Tensor& w_scale, const Tensor& y_scale) {
  return widened(x_scale) * widened(w_scale) / widened(per_tensor(y_scale, "y_scale"));
}

Decomposition define_matmul_integer(AttributeReader& /*node*/) {
  return one_output([](const Inputs& inputs) {
    return integer_matmul(inputs[0], inputs[1], per_row(optional_input(inputs, 2)),
                          optional_input(inputs, 3));
  });
}

Decomposition define_qlinear_matmul(AttributeReader& /*node*/) {
  return one_output([](const Inputs& inputs) {
    const Tensor& a = inputs[kX];
    const Tensor& b = inputs[kW];
    const Tensor sums = integer_matmul(a, b, per_row(inputs[kXZero]), inputs[kWZero]);
    Tensor matrices = b.rank() == 1 ? unsqueeze(sums, {-1}) : sums;
    if (a.rank() == 1) matrices = unsqueeze(matrices, {-2});
    const Tensor multiplier =
        multiplier_of(per_row(inputs[kXScale]), inputs[kWScale], inputs[kYScale]);
    if (broadcast_shapes(shape_of(multiplier), shape_of(matrices)) != shape_of(matrices)) {
      reject("the scales have shapes {} and {}; they must broadcast to {}", inputs[kXScale].shape(),
             inputs[kWScale].shape(), matrices.shape());
    }
    return reshape(requantized(matrices, multiplier, inputs[kYZero]), shape_of(sums));
  });
}

Tensor convolved(const SlidingWindow& window, const Tensor& x, const Tensor& weights,
                 const Tensor& x_zero_point, const Tensor& weights_zero_point) {
  return integer_convolution(x, weights, x_zero_point, weights_zero_point,
                             window.settings_for(spatial_shape(x), spatial_shape(weights)));
}

Decomposition define_conv_integer(AttributeReader& node) {
  return one_output([window = read_convolution_window(node)](const Inputs& inputs) {
    return convolved(window, inputs[0], inputs[1], optional_input(inputs, 2),
                     optional_input(inputs, 3));
  });
}

Decomposition define_qlinear_conv(AttributeReader& node) {
  return one_output([window = read_convolution_window(node)](const Inputs& inputs) {
    Tensor sums = convolved(window, inputs[kX], inputs[kW], inputs[kXZero], inputs[kWZero]);
    if (const Tensor bias = optional_input(inputs, kBias); bias.defined()) {
      sums = sums + per_channel(bias, "the bias", sums);
    }
    const Tensor multiplier =
        multiplier_of(per_tensor(inputs[kXScale], "x_scale"),
                      per_channel(inputs[kWScale], "w_scale", sums), inputs[kYScale]);
    return requantized(sums, multiplier, inputs[kYZero]);
  });
}

}  // namespace

Tensor requantized(const Tensor& sums, const Tensor& multiplier, const Tensor& zero_point) {
  if (zero_point.type() != DataType::Int8 && zero_point.type() != DataType::Uint8) {
    fail(ErrorCode::InvalidType, "y_zero_point has type {}; it must be int8 or uint8",
         zero_point.type());
  }
  const Tensor offset = cast(per_tensor(zero_point, "y_zero_point"), DataType::Float);
  return cast(round(cast(sums, DataType::Float) * multiplier) + offset, zero_point.type());
}

Tensor per_tensor(const Tensor& parameter, std::string_view name) {
  if (!parameter.defined() || parameter.rank() == 0) return parameter;
  if (parameter.size() != 1)
    reject("{} has shape {}; it must be one value", name, parameter.shape());
  return reshape(parameter, {});
}

Definitions integer_product_operators() {
  return {
      {"MatMulInteger", 10, {2, 4}, define_matmul_integer},
      {"QLinearMatMul", 10, {8, 8}, define_qlinear_matmul},
      {"ConvInteger", 10, {2, 4}, define_conv_integer},
      {"QLinearConv", 10, {8, 9}, define_qlinear_conv},
  };
}

}  // namespace tercet::composites
