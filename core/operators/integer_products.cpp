// Matmul and convolution of 8-bit integers. Their shapes follow the float operators' rules.
#include <array>

#include "core/base/fail.hpp"
#include "core/operators/matmul.hpp"

namespace tercet::operators {
namespace {

void expect_factor(std::string_view name, const SymbolicInfo& factor,
                   const SymbolicInfo& zero_point) {
  expect_type(name, factor.type, kByteIntegers);
  expect_same_type(fmt::format("the zero point of {}", name), zero_point.type, name, factor.type);
}

template <class Op>
SymbolicInfo sums_of(const Op& float_op, Infos inputs) {
  const std::array factors{SymbolicInfo{DataType::Float, inputs[0].shape},
                           SymbolicInfo{DataType::Float, inputs[1].shape}};
  return {DataType::Int32, infer(float_op, factors).shape};
}

// `axis` of the product's matrices, counted from the end, is the one that shares a zero point.
void expect_broadcast(std::string_view name, const Shape& zero_point, Shape matrices, int axis) {
  matrices[matrices.size() + axis] = 1;
  if (broadcast_shapes(zero_point, matrices) == matrices) return;
  reject("the zero point of {} has shape {}; it must broadcast to {}", name, zero_point, matrices);
}

bool is_single(const Shape& shape) { return shape.empty() || shape == Shape{1}; }

}  // namespace

SymbolicInfo infer(const IntegerMatMul& /*op*/, Infos inputs) {
  expect_input_count(inputs, 4);
  expect_factor("a", inputs[0], inputs[2]);
  expect_factor("b", inputs[1], inputs[3]);
  const SymbolicInfo sums = sums_of(MatMul{}, inputs);
  const Shape matrices = product_matrices(inputs[0].shape, inputs[1].shape);
  expect_broadcast("a", inputs[2].shape, matrices, -1);
  expect_broadcast("b", inputs[3].shape, matrices, -2);
  return sums;
}

Launches lower(const IntegerMatMul& /*op*/, Views inputs, const View& output) {
  return lower_matmul(IntegerMatMulPrimitive{}, inputs, output);
}

SymbolicInfo infer(const IntegerConvolution& op, Infos inputs) {
  expect_input_count(inputs, 4);
  expect_factor("x", inputs[0], inputs[2]);
  expect_factor("weights", inputs[1], inputs[3]);
  const SymbolicInfo sums = sums_of(op.options, inputs);
  if (!is_single(inputs[2].shape)) {
    reject("the zero point of x has shape {}; it must be one value", inputs[2].shape);
  }
  if (!is_single(inputs[3].shape) && inputs[3].shape != Shape{sums.shape[1]}) {
    reject("the zero point of weights has shape {}; it must be one value, or [{}]", inputs[3].shape,
           sums.shape[1]);
  }
  return sums;
}

Launches lower(const IntegerConvolution& op, Views inputs, const View& output) {
  Launches launches = lower(op.options, inputs.first(2), output);
  auto& [spec, sources] = launches[0];
  if (const auto* options = std::get_if<ConvolutionPrimitive>(&spec.primitive)) {
    spec.primitive = IntegerConvolutionPrimitive{*options};
    spec.inputs.push_back(broadcast_to(inputs[2], {1}));
    spec.inputs.push_back(broadcast_to(inputs[3], {inputs[1].shape[0]}));
    sources.insert(sources.end(), {2, 3});
  }
  return launches;
}

}  // namespace tercet::operators
