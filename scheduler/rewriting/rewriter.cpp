#include "scheduler/rewriting/rewriter.hpp"

#include <algorithm>

namespace tercet {

Rewriter::Rewriter(const Program& source)
    : source_(source),
      tape_(std::make_shared<Tape>(Tape::Reader())),
      values_(source.entries.size()),
      is_constant_(constant_entries(source)) {
  tape_->reserve(2 * source.entries.size());
}

Program Rewriter::apply(const Rule& rule) {
  for (int entry = 0; entry < std::ssize(values_); ++entry) {
    const auto& [info, origin] = source_.entries[entry];
    Tensor& value = values_[entry];
    if (const auto* input = std::get_if<TapeEntry::Input>(&origin)) {
      value = tape_->add_input(input->number, info);
    } else if (const auto* call = std::get_if<Call>(&origin)) {
      tape_->enter_node(call->node);
      value = rule(entry, *call);
      if (!value.defined()) value = record(call->op, operands_of(*call));
    } else {
      value = std::get<Tensor>(origin);
    }
  }
  std::vector<int> outputs;
  outputs.reserve(source_.outputs.size());
  for (const int entry : source_.outputs) outputs.push_back(tape_->entry_of(values_[entry]));
  return {tape_->close(), std::move(outputs)};
}

std::vector<Tensor> Rewriter::operands_of(const Call& call) const {
  std::vector<Tensor> operands;
  operands.reserve(call.operands.size());
  for (const int operand : call.operands) operands.push_back(values_[operand]);
  return operands;
}

Tensor Rewriter::record(const Operator& op, const std::vector<Tensor>& operands) {
  return tape_->record(op, operands);
}

std::vector<bool> constant_entries(const Program& program) {
  std::vector<bool> is_constant(program.entries.size());
  for (std::size_t entry = 0; entry < is_constant.size(); ++entry) {
    const TapeEntry::Call* call = program.call_at(entry);
    is_constant[entry] = call != nullptr
                             ? std::all_of(call->operands.begin(), call->operands.end(),
                                           [&](int operand) { return is_constant[operand]; })
                             : std::holds_alternative<Tensor>(program.entries[entry].source);
  }
  return is_constant;
}

}  // namespace tercet
