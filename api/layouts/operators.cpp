#include "api/layouts/operators.hpp"

#include <algorithm>

#include "api/layouts/boundary.hpp"
#include "core/base/fail.hpp"
#include "core/ir/builder.hpp"
#include "core/operators/families.hpp"
#include "scheduler/prepared_operator.hpp"
#include "tercet/layouts.hpp"

namespace tercet::layouts {
namespace {

Tensor convolve_blocks(const Convolution& op, Tensors inputs) {
  std::vector<Tensor> operands(inputs.begin(), inputs.end());
  operands[0] = values_of(inputs[0]);
  operands[1] = with_fixed_axes(inputs[1], 0, 2);
  const Dims& block = pattern_of(inputs[0]).block;
  const Tensor values = compute(BlockedConvolution{op, static_cast<int>(block[0])}, operands);
  const Pattern pattern{Layout::Mkldnn, {inputs[1].shape()[0]}, block};
  return compose(std::make_shared<Structure>(pattern), values);
}

// The lanes are one more spatial axis, along which nothing happens.
Tensor pool_blocks(Pool op, const Tensor& x) {
  for (Dims* values : {&op.window, &op.strides, &op.dilations, &op.pads_begin, &op.pads_end}) {
    if (!values->empty())
      values->push_back(values == &op.pads_begin || values == &op.pads_end ? 0 : 1);
  }
  return with_zero_padding(x, compute(op, {values_of(x)}));
}

Tensor lower(const Operator& op, Tensors inputs) {
  if (is_elementwise(op)) return map_values(op, inputs);
  if (std::holds_alternative<MatMul>(op) && inputs.size() == 2)
    return multiply_matrices(inputs[0], inputs[1]);
  if (any_has_layout(inputs.subspan(1))) reject_layouts(inputs);
  const Tensor& x = inputs[0];
  const bool is_alone = inputs.size() == 1;
  if (const auto* reduce = std::get_if<Reduce>(&op); reduce && is_alone)
    return reduce_values(*reduce, x);
  if (const auto* arg = std::get_if<ArgMinMaxDescriptor>(&op); arg && is_alone)
    return reduce_values(*arg, x);
  if (const auto* norm = std::get_if<Normalize>(&op); norm && x.layout() == Layout::Jagged)
    return normalize_jagged(*norm, inputs);
  if (x.layout() != Layout::Mkldnn) reject_layouts(inputs);

  std::vector<TensorInfo> plain = infos_of(inputs);
  plain[0] = {x.type(), x.shape()};
  if (const auto* convolution = std::get_if<Convolution>(&op)) {
    infer_unnamed(op, plain);
    return convolve_blocks(*convolution, inputs);
  }
  const auto* pool = std::get_if<Pool>(&op);
  if (pool == nullptr || pool->op == PoolOp::ArgMax) reject_layouts(inputs);
  infer_unnamed(op, plain);
  return pool_blocks(*pool, x);
}

Status support_of(const Backend& device, const Program& program) {
  const auto view_of = [&](int value) { return View::dense(program.values[value].info.example()); };
  for (const Operation& operation : program.operations) {
    std::vector<View> views(operation.operands.size());
    std::ranges::transform(operation.operands, views.begin(), view_of);
    const View result = view_of(operation.results[0]);
    Status status =
        device_support(device, views, result, lower_operator(operation.op(), views, result));
    if (!status) return status;
  }
  return {};
}

}  // namespace

bool has_layout(const Tensor& x) { return x.layout() != Layout::Strided; }

bool any_has_layout(Tensors tensors) { return std::ranges::any_of(tensors, has_layout); }

void reject_layouts(Tensors inputs) {
  reject_layout(std::ranges::find_if(inputs, has_layout)->layout());
}

Tensor compute_on_arrays(const Operator& op, Tensors inputs) {
  const std::string_view name = name_of(op);
  try {
    std::vector<Tensor> sorted;
    for (const Tensor& input : inputs) {
      if (!input.defined()) reject("input {} is undefined", sorted.size());
      sorted.push_back(coalesce(input));
    }
    return lower(op, sorted);
  } catch (const Error& error) {
    // The same operator on the values has named itself.
    if (std::string_view(error.what()).starts_with(fmt::format("{}: ", name))) throw;
    fail(error.code(), "{}: {}", name, error.what());
  }
}

void copy_into(const Tensor& result, const Tensor& output) {
  if (result.info() != output.info())
    reject("the output is {}, but these inputs give {}", output.info(), result.info());
  if (!has_layout(output)) return compute_into(Copy{}, {result}, output);
  structure_of(output).expect_same_as(structure_of(result));
  compute_into(Copy{}, {values_of(result)}, values_of(output));
}

Status validate_on_arrays(const Backend* device, const Operator& op,
                          const std::vector<TensorInfo>& inputs, const TensorInfo& output) {
  const auto builder = std::make_shared<Builder>();
  const TensorInfo result = compute(op, std::make_shared<BoundaryRecorder>(builder)->add_inputs(
                                            {inputs.begin(), inputs.end()}))
                                .info();
  if (output.type != DataType::Undefined && output != result)
    reject("{}: the output is {}, but these inputs give {}", name_of(op), output, result);
  return device != nullptr ? support_of(*device, builder->finish()) : Status();
}

}  // namespace tercet::layouts
