// Quantize and Dequantize, each one map.
#include <limits>

#include "core/base/fail.hpp"
#include "core/operators/families.hpp"

namespace tercet::operators {
namespace {

constexpr TypeSet kQuantizedTypes{DataType::Int8, DataType::Uint8, DataType::Int16,
                                  DataType::Uint16, DataType::Int32};

Shape shape_of_result(Infos inputs) {
  std::optional<Shape> shape = broadcast_shapes(inputs[1].shape, inputs[2].shape);
  if (shape) shape = broadcast_shapes(inputs[0].shape, *shape);
  if (!shape) {
    reject("x, scale and zero point have shapes {}, {} and {}, which do not broadcast",
           inputs[0].shape, inputs[1].shape, inputs[2].shape);
  }
  return *shape;
}

// It holds every value of the narrow integers, and every sum of two.
DataType arithmetic_type(DataType scale) {
  return scale == DataType::Double ? scale : DataType::Float;
}

// Float32 cannot hold every int32, so this adds in int64.
int add_saturating_to_int32(Expression& expression, int quotient, int zero_point) {
  const auto clamp = [&](int x, double low, double high) {
    const DataType type = expression.type_of(x);
    x = expression.binary(ElementOp::Maximum, x,
                          expression.constant(type, element_bits(type, low)));
    return expression.binary(ElementOp::Minimum, x,
                             expression.constant(type, element_bits(type, high)));
  };
  using Limits = std::numeric_limits<std::int32_t>;
  const int whole = expression.cast(clamp(quotient, -0x1p33, 0x1p33), DataType::Int64);
  const int sum =
      expression.binary(ElementOp::Add, whole, expression.cast(zero_point, DataType::Int64));
  const int result = expression.cast(clamp(sum, Limits::min(), Limits::max()), DataType::Int32);
  const int is_nan = expression.unary(ElementOp::IsNaN, quotient);
  return expression.select(is_nan, expression.constant(DataType::Int32, 0), result);
}

}  // namespace

SymbolicInfo infer(const Quantize& /*op*/, Infos inputs) {
  expect_input_count(inputs, 3);
  expect_type("x", inputs[0].type, kFloats);
  expect_same_type("scale", inputs[1].type, "x", inputs[0].type);
  expect_type("zero point", inputs[2].type, kQuantizedTypes);
  return {inputs[2].type, shape_of_result(inputs)};
}

Launches lower(const Quantize& /*op*/, Views inputs, const View& output) {
  const DataType type = arithmetic_type(inputs[1].type);
  Expression expression;
  const int x = expression.input(0, inputs[0].type);
  const int scale = expression.input(1, inputs[1].type);
  const int zero_point = expression.input(2, inputs[2].type);
  int result = 0;
  if (output.type == DataType::Int32) {
    const int quotient = expression.binary(ElementOp::DivideRounded, x, scale);
    result = add_saturating_to_int32(expression, expression.cast(quotient, type), zero_point);
  } else {
    const int offset = expression.cast(zero_point, type);
    const int quotient = expression.binary(ElementOp::DivideRounded, x, scale);
    const int sum = expression.binary(ElementOp::Add, expression.cast(quotient, type), offset);
    result = expression.cast(sum, output.type);
  }
  return only(map_launch(std::move(expression), result, inputs, output));
}

SymbolicInfo infer(const Dequantize& /*op*/, Infos inputs) {
  expect_input_count(inputs, 3);
  expect_type("x", inputs[0].type, kQuantizedTypes | kSignedNarrowFloats);
  expect_type("scale", inputs[1].type, kFloats);
  expect_same_type("zero point", inputs[2].type, "x", inputs[0].type);
  return {inputs[1].type, shape_of_result(inputs)};
}

Launches lower(const Dequantize& /*op*/, Views inputs, const View& output) {
  const DataType type = arithmetic_type(inputs[1].type);
  const DataType exact = inputs[0].type == DataType::Int32 ? DataType::Int64 : type;
  Expression expression;
  const int zero_point = expression.cast(expression.input(2, inputs[2].type), exact);
  const int scale = expression.cast(expression.input(1, inputs[1].type), type);
  const int x = expression.cast(expression.input(0, inputs[0].type), exact);
  const int steps = expression.cast(expression.binary(ElementOp::Subtract, x, zero_point), type);
  const int result =
      expression.cast(expression.binary(ElementOp::Multiply, steps, scale), output.type);
  return only(map_launch(std::move(expression), result, inputs, output));
}

}  // namespace tercet::operators
