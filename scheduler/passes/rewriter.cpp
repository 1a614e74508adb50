#include "scheduler/passes/rewriter.hpp"

#include <algorithm>

namespace tercet {

Rewriter::Rewriter(const Program& source)
    : source_(source),
      builder_(std::make_shared<Builder>()),
      values_(source.values.size()),
      is_precomputed_(precomputed_values(source)) {
  builder_->reserve(source.operations.size() * 3 / 2);
}

Program Rewriter::apply(const Rule& rule) {
  for (int value = 0; value < std::ssize(values_); ++value) {
    Tensor& tensor = values_[value];
    if (const Operation* call = source_.writer_of(value)) {
      builder_->enter_node(call->node);
      tensor = rule(value, *call);
      if (!tensor.defined()) tensor = record(call->symbolic_op(), operands_of(*call));
    } else if (const auto* constant = std::get_if<Tensor>(&source_.values[value].source)) {
      tensor = *constant;
    } else {
      tensor = builder_->add(source_.values[value]);
    }
  }
  std::vector<Tensor> outputs;
  outputs.reserve(source_.outputs.size());
  for (const int value : source_.outputs) outputs.push_back(values_[value]);
  return builder_->finish(outputs);
}

std::vector<Tensor> Rewriter::operands_of(const Operation& call) const {
  std::vector<Tensor> operands;
  operands.reserve(call.operands.size());
  for (const int operand : call.operands) operands.push_back(values_[operand]);
  return operands;
}

Tensor Rewriter::record(SymbolicOperator op, const std::vector<Tensor>& operands) {
  return builder_->record(std::move(op), operands);
}

Tensor Rewriter::reshape(const Tensor& x, const Shape& shape) {
  return is_same(shape_of(x), shape) ? x : record(reshape_to(shape), {x});
}

std::vector<bool> precomputed_values(const Program& program) {
  std::vector<bool> is_precomputed;
  for (const Dependence dependence : dependences_in(program))
    is_precomputed.push_back(dependence != Dependence::Data);
  return is_precomputed;
}

}  // namespace tercet
