// Elementwise operators on stored values. On a sparse tensor, one must leave the zeros as they are.
#include <algorithm>

#include "api/layouts/conversion.hpp"
#include "api/layouts/operators.hpp"
#include "core/base/fail.hpp"
#include "core/kernels/element_op.hpp"
#include "core/tensor/types.hpp"
#include "tercet/layouts.hpp"

namespace tercet::layouts {
namespace {

bool is_known_number(const Tensor& x) {
  return !has_layout(x) && x.rank() == 0 && !is_symbolic(x) && x.type() != DataType::String &&
         x.device().info().kind == DeviceKind::Cpu;
}

bool is_zero(const Tensor& number) { return !cast(number, DataType::Bool).to_vector<bool>()[0]; }

// Whether it is known to be zero wherever a sparse operand stores nothing.
bool is_zero_between(const Tensor& x) {
  return has_layout(x) || (is_known_number(x) && is_zero(x));
}

// As in PyTorch and SciPy, scaling leaves implicit zeros alone, even by infinity.
bool scales(const Binary& op, Tensors inputs) {
  return op.op == BinaryOp::Multiply || op.op == BinaryOp::And || op.op == BinaryOp::BitwiseAnd ||
         (op.op == BinaryOp::Divide && !has_layout(inputs[1]));
}

// What can be told without a look at any number.
bool always_keeps_zero(const Operator& op) {
  if (const auto* unary = std::get_if<Unary>(&op)) return row_of(unary->op).maps_zero_to_zero;
  const auto* activation = std::get_if<Activation>(&op);
  if (activation != nullptr && activation->op <= ActivationOp::Tanh)
    return row_of(activation->op).maps_zero_to_zero;
  return std::holds_alternative<Cast>(op) || std::holds_alternative<Copy>(op);
}

bool keeps_zero(const Operator& op, Tensors inputs) {
  if (always_keeps_zero(op)) return true;
  if (std::holds_alternative<Where>(op))
    return is_zero_between(inputs[2]) && (has_layout(inputs[0]) || is_zero_between(inputs[1]));
  if (const auto* binary = std::get_if<Binary>(&op)) {
    if (scales(*binary, inputs)) return true;
    if (std::ranges::all_of(inputs, has_layout)) return row_of(binary->op).maps_zero_to_zero;
  }
  std::vector<Tensor> numbers;
  for (const Tensor& input : inputs) {
    if (!has_layout(input) && !is_known_number(input)) return false;
    numbers.push_back(has_layout(input) ? cast(Tensor::from({0}, {}), input.type()) : input);
  }
  return is_zero(compute(op, numbers));
}

// Select is Where, once a condition of rank 1 stands along the first axis.
Tensor select_values(Tensors inputs) {
  if (inputs.size() != 3) reject("the number of inputs is {}; it must be 3", inputs.size());
  Tensor condition = inputs[0];
  const Tensor& x = inputs[1];
  if (x.shape() != inputs[2].shape())
    reject("x has shape {}, but y has shape {}", x.shape(), inputs[2].shape());
  if (condition.shape() != x.shape()) {
    if (has_layout(condition) || x.rank() == 0 || condition.shape() != Dims{x.shape()[0]}) {
      reject(
          "condition is {}, but x has shape {}; it must have that shape, or be Strided with "
          "x's first extent",
          condition.info(), x.shape());
    }
    condition = regrouped(condition, 1, Dims::filled(x.rank() - 1, 1));
  }
  return map_values(Where{}, std::vector{condition, x, inputs[2]});
}

}  // namespace

Tensor with_zero_padding(const Tensor& model, const Tensor& values) {
  const StructurePtr& structure = structured_of(model).structure;
  Tensor result = compose(structure, values);
  if (model.layout() != Layout::Mkldnn || model.shape()[1] % values.shape().back() == 0)
    return result;
  Dims shape = Dims::filled(values.rank() - 1, 1);
  shape[0] = values.shape()[1];
  shape.back() = values.shape().back();
  const Tensor is_channel = Tensor::empty({DataType::Bool, shape});
  std::ranges::fill(is_channel.data<bool>(), false);
  std::ranges::fill(is_channel.data<bool>().first(model.shape()[1]), true);
  return compose(structure, where(beside(values, is_channel), values, 0));
}

Tensor map_values(const Operator& op, Tensors inputs) {
  if (std::holds_alternative<Select>(op)) return select_values(inputs);
  const Tensor& model = *std::ranges::find_if(inputs, has_layout);
  std::vector<Tensor> operands;
  for (const Tensor& input : inputs) {
    if (has_layout(input)) {
      if (input.shape() != model.shape()) {
        reject("the tensors are {} and {}; only a Strided one broadcasts", model.info(),
               input.info());
      }
      structure_of(model).expect_same_as(structure_of(input));
    }
    operands.push_back(has_layout(input) ? values_of(input) : elements_at(input, model));
  }
  const Tensor values = compute(op, operands);
  if (always_keeps_zero(op)) return composed_like(model, values);
  if (is_sparse(model.layout()) && !keeps_zero(op, inputs)) {
    reject(
        "the result would not be zero where the {} tensor stores nothing. Convert that with "
        "to_layout(x, Layout::Strided), or work on x.values() and use x.with_values()",
        model.layout());
  }
  return with_zero_padding(model, values);
}

}  // namespace tercet::layouts
