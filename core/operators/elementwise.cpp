// The operators that are one map.
#include <array>
#include <numeric>

#include "core/base/fail.hpp"
#include "core/operators/families.hpp"
#include "core/tensor/narrow_types.hpp"

namespace tercet {
namespace {

// Select lines a condition of lower rank up with the outermost axis.
template <class AnyView>
AnyView outermost(AnyView condition, int rank) {
  while (condition.rank() < rank) {
    condition.shape.push_back(1);
    condition.strides.push_back(0);
  }
  return condition;
}

}  // namespace

View coalesce_map(std::vector<View>& inputs, const View& output) {
  inputs.push_back(output);
  if (coalesce(inputs, 0, output.rank()) == 0) {
    for (View& view : inputs) view.shape = view.strides = {1};
  }
  const View coalesced = inputs.back();
  inputs.pop_back();
  return coalesced;
}

Launch map_launch(Expression expression, int result, std::span<const View> inputs,
                  const View& output) {
  expression.finish(result);
  std::vector<View> views;
  views.reserve(inputs.size() + 1);
  for (const View& input : inputs) views.push_back(broadcast_to(input, output.shape));
  const View coalesced_output = coalesce_map(views, output);

  std::vector<int> sources(inputs.size());
  std::iota(sources.begin(), sources.end(), 0);
  return {{MapPrimitive{std::move(expression)}, std::move(views), coalesced_output},
          std::move(sources)};
}

SymbolicView broadcast_operand(const Operator& op, const SymbolicView& operand,
                               const Shape& shape) {
  return broadcast_to(
      std::holds_alternative<Select>(op) ? outermost(operand, shape.size()) : operand, shape);
}

}  // namespace tercet

namespace tercet::operators {
namespace {

constexpr TypeSet kConditionTypes{DataType::Bool, DataType::Uint8};

void expect_select_types(Infos inputs) {
  expect_input_count(inputs, 3);
  expect_type("condition", inputs[0].type, kConditionTypes);
  expect_same_type("y", inputs[2].type, "x", inputs[1].type);
}

// The one kernel of select and where, which differ only in how the condition broadcasts.
Launches lower_select(View condition, const View& x, const View& y, const View& output) {
  condition.type = DataType::Bool;
  Expression expression;
  const int picks = expression.input(0, condition.type);
  const int if_true = expression.input(1, x.type);
  const int if_false = expression.input(2, y.type);
  const int result = expression.select(picks, if_true, if_false);
  return only(map_launch(std::move(expression), result, std::array{condition, x, y}, output));
}

}  // namespace

Launches only(Launch launch) {
  Launches launches;
  launches.push_back(std::move(launch));
  return launches;
}

Launch copy_launch(const View& from, int source, const View& to) {
  Expression expression;
  const int result = expression.cast(expression.input(0, from.type), to.type);
  Launch launch = map_launch(std::move(expression), result, {&from, 1}, to);
  launch.sources[0] = source;
  return launch;
}

Launch fill_launch(double value, const View& to) {
  Expression expression;
  const int result = expression.constant(to.type, element_bits(to.type, value));
  return map_launch(std::move(expression), result, {}, to);
}

SymbolicInfo infer(const Unary& op, Infos inputs) {
  const ElementOpRow& row = row_of(op.op);
  expect_input_count(inputs, 1);
  expect_type("x", inputs[0].type, row.types);
  return {row.result_type(inputs[0].type), inputs[0].shape};
}

Launches lower(const Unary& op, Views inputs, const View& output) {
  Expression expression;
  const int result = expression.unary(row_of(op.op).op, expression.input(0, inputs[0].type));
  return only(map_launch(std::move(expression), result, inputs, output));
}

SymbolicInfo infer(const Binary& op, Infos inputs) {
  const ElementOpRow& row = row_of(op.op);
  expect_input_count(inputs, 2);
  const SymbolicInfo& a = inputs[0];
  const SymbolicInfo& b = inputs[1];
  expect_type("a", a.type, row.types);
  expect_same_type("b", b.type, "a", a.type);
  const std::optional<Shape> shape = broadcast_shapes(a.shape, b.shape);
  if (!shape) reject("a has shape {} and b has shape {}, which do not broadcast", a.shape, b.shape);
  return {row.result_type(a.type), *shape};
}

Launches lower(const Binary& op, Views inputs, const View& output) {
  Expression expression;
  const int a = expression.input(0, inputs[0].type);
  const int b = expression.input(1, inputs[1].type);
  const int result = expression.binary(row_of(op.op).op, a, b);
  return only(map_launch(std::move(expression), result, inputs, output));
}

SymbolicInfo infer(const Cast& op, Infos inputs) {
  expect_input_count(inputs, 1);
  const DataType from = inputs[0].type;
  constexpr TypeSet kWithoutText = kComplex | kNarrowTypes;
  if ((from == DataType::String && kWithoutText.contains(op.to)) ||
      (kWithoutText.contains(from) && op.to == DataType::String)) {
    fail(ErrorCode::InvalidType, "there is no cast from {} to {}", from, op.to);
  }
  return {op.to, inputs[0].shape};
}

Launches lower(const Cast& /*op*/, Views inputs, const View& output) {
  return only(copy_launch(inputs[0], 0, output));
}

SymbolicInfo infer(const CastBits& op, Infos inputs) {
  expect_input_count(inputs, 1);
  const DataType from = inputs[0].type;
  if (from == DataType::String || op.to == DataType::String)
    fail(ErrorCode::InvalidType, "a string has no bits to reinterpret");
  if (bits_in(from) != bits_in(op.to)) {
    fail(ErrorCode::InvalidType, "{} has {} bits, but {} has {}", from, bits_in(from), op.to,
         bits_in(op.to));
  }
  return {op.to, inputs[0].shape};
}

// A complex number is less aligned than an integer of its size, and a copy would change a bool.
Launches lower(const CastBits& /*op*/, Views inputs, const View& output) {
  View from = inputs[0];
  View to = output;
  from.type = to.type = kComplex.contains(to.type) ? to.type
                        : size_of(to.type) == 1    ? DataType::Uint8
                                                   : from.type;
  return only(copy_launch(from, 0, to));
}

SymbolicInfo infer(const Copy& /*op*/, Infos inputs) {
  expect_input_count(inputs, 1);
  return inputs[0];
}

Launches lower(const Copy& /*op*/, Views inputs, const View& output) {
  return only(copy_launch(inputs[0], 0, output));
}

SymbolicInfo infer(const Select& /*op*/, Infos inputs) {
  expect_select_types(inputs);
  const Shape& condition = inputs[0].shape;
  const Shape& shape = inputs[1].shape;
  if (inputs[2].shape != shape) {
    reject("y has shape {}, but x has shape {}; they must be equal, or use where", inputs[2].shape,
           shape);
  }
  if (condition == shape) return inputs[1];
  if (shape.empty())
    reject("condition has shape {}, but x has shape []; they must be equal", condition);
  if (condition != Shape{shape[0]}) {
    reject(
        "condition has shape {}, but x has shape {}; it must equal x's shape or have x's first "
        "extent, {}",
        condition, shape, shape[0]);
  }
  return inputs[1];
}

Launches lower(const Select& /*op*/, Views inputs, const View& output) {
  return lower_select(outermost(inputs[0], output.rank()), inputs[1], inputs[2], output);
}

SymbolicInfo infer(const Where& /*op*/, Infos inputs) {
  expect_select_types(inputs);
  std::optional<Shape> shape = broadcast_shapes(inputs[1].shape, inputs[2].shape);
  if (shape) shape = broadcast_shapes(inputs[0].shape, *shape);
  if (!shape) {
    reject("condition, x and y have shapes {}, {} and {}, which do not broadcast", inputs[0].shape,
           inputs[1].shape, inputs[2].shape);
  }
  return {inputs[1].type, *shape};
}

Launches lower(const Where& /*op*/, Views inputs, const View& output) {
  return lower_select(inputs[0], inputs[1], inputs[2], output);
}

}  // namespace tercet::operators
