#include "scheduler/passes/per_shape.hpp"

#include <algorithm>

#include "core/operators/definition.hpp"
#include "core/tensor/types.hpp"
#include "scheduler/compiling/host_values.hpp"

namespace tercet {
namespace {

// A row of numbers against a column costs its reader little, and would take quadratic memory.
bool is_outer_comparison(const Program& program, const Operation& operation) {
  const SymbolicInfo& result = program.values[operation.results[0]].info;
  const auto is_smaller = [&](int operand) {
    const SymbolicInfo& info = program.values[operand].info;
    return kIntegers.contains(info.type) &&
           info.shape.example().product() < result.shape.example().product();
  };
  return std::holds_alternative<Binary>(operation.op()) && result.type == DataType::Bool &&
         std::ranges::all_of(operation.operands, is_smaller);
}

// That is cheap to fuse into its reader, and its operand is a quarter of the size.
bool is_dequantizing(const Operation& operation) {
  return std::holds_alternative<Dequantize>(operation.op());
}

bool is_narrowing(const Program& program, const Operation& operation) {
  return operation.op() == Operator(Cast{DataType::Float16}) &&
         program.values[operation.operands[0]].info.type == DataType::Float;
}

}  // namespace

void settle_pinned_extents(Program& program, const BackendPtr& cpu) {
  const auto is_pinned = [](Extent extent) { return extent.simplified().is_fixed(); };
  for (Operation& operation : program.operations) {
    if (!operation.symbolic_op().is_fixed())
      operation.kind = SymbolicOperator(operation.op(), operation.symbolic_op().extents());
  }
  for (Value& value : program.values) {
    const auto* list = std::get_if<Value::ExtentList>(&value.source);
    const bool is_iota = std::holds_alternative<Value::Iota>(value.source);
    if (list != nullptr ? std::ranges::all_of(list->elements, is_pinned)
                        : is_iota && is_pinned(value.info.shape[0]))
      value.source = source_on_host(value, {}, cpu);
  }
}

Program split_off_per_shape(Program& program, bool watches_overflow) {
  const std::vector<Dependence> dependences = dependences_in(program);
  std::vector<bool> is_read(dependences.size());
  for (const int output : program.outputs) is_read[output] = true;
  std::vector<int> chosen;
  for (int value = static_cast<int>(dependences.size()) - 1; value >= 0; --value) {
    if (!is_read[value]) continue;
    const Operation* writer = program.writer_of(value);
    const bool stays =
        writer != nullptr &&
        (is_view_operator(writer->op()) || is_outer_comparison(program, *writer) ||
         is_dequantizing(*writer) || (watches_overflow && is_narrowing(program, *writer)));
    if (dependences[value] == Dependence::Extents && !stays) {
      chosen.push_back(value);
    } else if (writer != nullptr) {
      for (const int operand : writer->operands) is_read[operand] = true;
    }
  }
  Program per_shape = part_behind(program, chosen);
  for (int number = 0; number < std::ssize(chosen); ++number)
    program.values[chosen[number]].source = Value::PerShape{number};
  return per_shape;
}

}  // namespace tercet
