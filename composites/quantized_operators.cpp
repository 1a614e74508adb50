// The operators of the domain com.microsoft that ONNX Runtime's quantiser writes. Most
// dequantise their operands, apply a standard operator, and quantise.
#include "composites/families.hpp"
#include "composites/integer_products.hpp"
#include "composites/registry.hpp"
#include "core/base/fail.hpp"
#include "core/tensor/view.hpp"

namespace tercet::composites {
namespace {

// For one that comes after an optional input.
Tensor required_input(const Inputs& inputs, std::size_t index) {
  Tensor input = optional_input(inputs, index);
  if (!input.defined()) fail(ErrorCode::InvalidFile, "input {} is missing", index);
  return input;
}

// The values at `first`, with the scale and the optional zero point that follow them.
Tensor dequantized(const Inputs& inputs, std::size_t first) {
  return dequantize(required_input(inputs, first),
                    per_tensor(required_input(inputs, first + 1), "a scale"),
                    per_tensor(optional_input(inputs, first + 2), "a zero point"));
}

// By the scale at `first` and the zero point after it, or else zero of `type`.
Tensor quantized(const Tensor& y, const Inputs& inputs, std::size_t first, DataType type) {
  const Tensor zero_point =
      per_tensor(optional_input(inputs, first + 1), "the output's zero point");
  return quantize(y, per_tensor(required_input(inputs, first), "the output's scale"),
                  zero_point.defined() ? zero_point : scalar(0, type));
}

// Inputs: `count` operands, each with its parameters, and then the output's parameters.
Decomposition around(const Decomposition& float_operator, std::size_t count) {
  return one_output([=](const Inputs& inputs) {
    Inputs operands;
    for (std::size_t i = 0; i < count; ++i) operands.push_back(dequantized(inputs, 3 * i));
    return quantized(float_operator(operands)[0], inputs, 3 * count, inputs[0].type());
  });
}

auto defined_around(std::string_view name, std::size_t count) {
  return [=](AttributeReader& node) { return around(definition_of(name).steps(node).last, count); };
}

auto defined_around_pool(std::string_view name) {
  return [=](AttributeReader& node) {
    if (node.flag("channels_last", false))
      fail(ErrorCode::Unsupported, "channels_last is not supported");
    return around(definition_of(name).steps(node).last, 1);
  };
}

// The standard Softmax of the opset that an attribute names.
Decomposition define_quantized_softmax(AttributeReader& node) {
  const bool has_one_axis = required(node.integer("opset"), "opset") >= 13;
  const std::int64_t axis = node.integer("axis").value_or(has_one_axis ? -1 : 1);
  return around(one_output([=](const Inputs& x) {
                  Dims axes{axis_within(axis, x[0].rank())};
                  while (!has_one_axis && axes.back() + 1 < x[0].rank())
                    axes.push_back(axes.back() + 1);
                  return softmax(x[0], axes);
                }),
                1);
}

Decomposition define_quantized_concat(AttributeReader& node) {
  return one_output([axis = as_axis(required(node.integer("axis"), "axis"))](const Inputs& inputs) {
    Inputs parts;
    for (std::size_t first = 2; first < inputs.size(); first += 3) {
      parts.push_back(quantized(dequantized(inputs, first), inputs, 0, inputs[first].type()));
    }
    return concat(parts, axis);
  });
}

Decomposition define_quantized_where(AttributeReader& /*node*/) {
  return one_output([](const Inputs& inputs) {
    const Tensor chosen = where(inputs[0], dequantized(inputs, 1), dequantized(inputs, 4));
    return quantized(chosen, inputs, 7, inputs[1].type());
  });
}

Tensor matrix(const Tensor& x, std::string_view name, bool is_transposed) {
  if (x.rank() != 2) reject("{} has shape {}; it must be a matrix", name, x.shape());
  return is_transposed ? transpose(x) : x;
}

Decomposition define_quantized_gemm(AttributeReader& node) {
  enum Input : std::uint8_t { kA, kAScale, kAZero, kB, kBScale, kBZero, kC, kYScale, kYZero };
  const bool transposes_a = node.flag("transA", false);
  const bool transposes_b = node.flag("transB", false);
  const float alpha = node.real("alpha").value_or(1);
  return one_output([=](const Inputs& inputs) {
    Tensor sums =
        integer_matmul(matrix(inputs[kA], "A", transposes_a), matrix(inputs[kB], "B", transposes_b),
                       per_tensor(inputs[kAZero], "a_zero_point"), inputs[kBZero]);
    const auto fitting = [shape = shape_of(sums)](const Tensor& x, std::string_view name) {
      if (broadcast_shapes(shape_of(x), shape) == shape) return x;
      reject("{} has shape {}; it must broadcast to {}", name, x.shape(), shape);
    };
    if (const Tensor c = optional_input(inputs, kC); c.defined()) sums = sums + fitting(c, "C");
    const Tensor scale =
        alpha * per_tensor(inputs[kAScale], "a_scale") * fitting(inputs[kBScale], "b_scale");
    const Tensor y_scale = per_tensor(optional_input(inputs, kYScale), "y_scale");
    if (!y_scale.defined()) return cast(sums, DataType::Float) * scale;
    return requantized(sums, scale / y_scale, required_input(inputs, kYZero));
  });
}

}  // namespace

Definitions quantizer_operators() {
  return {
      definition_of("QuantizeLinear"),
      definition_of("DequantizeLinear"),
      {"QGemm", 1, {6, 9}, define_quantized_gemm},
      {"QLinearAdd", 1, {2, 8}, defined_around("Add", 2)},
      {"QLinearMul", 1, {2, 8}, defined_around("Mul", 2)},
      {"QLinearLeakyRelu", 1, {2, 5}, defined_around("LeakyRelu", 1)},
      {"QLinearSigmoid", 1, {2, 5}, defined_around("Sigmoid", 1)},
      {"QLinearSoftmax", 1, {2, 5}, define_quantized_softmax},
      {"QLinearAveragePool", 1, {2, 5}, defined_around_pool("AveragePool")},
      {"QLinearGlobalAveragePool", 1, {5, 5}, defined_around_pool("GlobalAveragePool")},
      {"QLinearConcat", 1, {5, InputCount::kAny}, define_quantized_concat},
      {"QLinearWhere", 1, {9, 9}, define_quantized_where},
  };
}

}  // namespace tercet::composites
