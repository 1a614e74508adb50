#include "neon/map/tabulation.hpp"

#include "core/tensor/types.hpp"

namespace tercet::neon {
namespace {

bool is_byte(DataType type) { return type == DataType::Int8 || type == DataType::Uint8; }

}  // namespace

Tabulation::Tabulation(const Expression& expression, bool is_wanted) : expression_(expression) {
  for (const Instruction& instruction : expression.instructions()) {
    int source = instruction.op == ElementOp::Input ? kMore : kNothing;
    for (int k = 0; k < instruction.operand_count; ++k) {
      const int other = sources_[instruction.operands[k]];
      if (other != kNothing) source = source == kNothing || source == other ? other : kMore;
    }
    const bool is_source = source == kMore && is_byte(instruction.type) && is_wanted;
    sources_.push_back(is_source ? static_cast<int>(sources_.size()) : source);
  }
}

std::optional<int> Tabulation::key_of(int index) const {
  const Instruction& instruction = expression_.instructions()[index];
  const bool ends_floats = instruction.op == ElementOp::Cast && is_byte(instruction.type) &&
                           kFloats.contains(expression_.type_of(instruction.operands[0]));
  const int source = sources_[index];
  return ends_floats && source >= 0 && source != index ? std::optional(source) : std::nullopt;
}

Expression Tabulation::function_of(int index) const {
  std::vector instructions(expression_.instructions().begin(), expression_.instructions().end());
  Instruction& key = instructions[sources_[index]];
  key = {ElementOp::Input, key.type};
  Expression function(std::move(instructions));
  function.finish(index);
  return function;
}

}  // namespace tercet::neon
