#include "neon/map/program.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "neon/math/library_functions.hpp"

namespace tercet::neon {
namespace {

using Action = decltype(Step::action);

constexpr std::int64_t kElementaryCost = 6;
constexpr std::int64_t kLibraryCost = 32;

struct Work {
  Action action;
  std::int64_t cost = 1;
};

Source source_of(const Instruction& instruction, const KernelSpec& spec) {
  if (instruction.op == ElementOp::Constant) {
    return {.constant = {instruction.immediate, 0}, .strides = Dims::filled(spec.output.rank(), 0)};
  }
  const View& view = spec.inputs[instruction.immediate];
  return {.input = static_cast<int>(instruction.immediate),
          .offset = view.offset,
          .strides = view.strides,
          .is_uniform = std::ranges::count(view.strides, 0) == view.rank()};
}

Work function_of(const Instruction& instruction, DataType type) {
  const ElementOp op = instruction.op;
  if (op == ElementOp::Cast) return {convert_function(type, instruction.type)};
  if (op == ElementOp::Select) return {select_function(instruction.type)};
  if (instruction.operand_count == 2) {
    if (const BinaryFunction exact = binary_function(op, type)) return {exact};
    if (const BinaryFunction slow = library_binary_function(op, type)) return {slow, kLibraryCost};
  } else if (const UnaryFunction exact = unary_function(op, type)) {
    return {exact};
  } else if (const UnaryFunction slow = library_unary_function(op, type)) {
    return {slow, kLibraryCost};
  } else if (const FloatFunction function = float_function(op)) {
    if (type == DataType::Float) return {function, kElementaryCost};
    return {HalfFloatFunction{convert_function(type, DataType::Float), function,
                              convert_function(DataType::Float, type)},
            kElementaryCost};
  }
  fail(ErrorCode::Unsupported, "cpu: there is no {} for {}", row_of(op).name, type);
}

void append_step(Program& program, const Work& work, DataType type) {
  const auto size = static_cast<std::int64_t>(size_of(type));
  program.steps.push_back({.action = work.action, .element_size = size});
  program.widest_element = std::max(program.widest_element, size);
  program.cost += work.cost;
}

void append_steps(Program& program, const Expression& expression, const KernelSpec& spec) {
  const std::span<const Instruction> instructions = expression.instructions();
  program.steps.reserve(instructions.size());
  if (const Instruction& result = instructions.back(); result.operand_count == 0) {
    append_step(program, {source_of(result, spec)}, result.type);
    if (result.type == DataType::Bool) {  // Any non-zero byte must become 1.
      append_step(program, {convert_function(result.type, result.type)}, result.type);
    }
    return;
  }
  for (const Instruction& instruction : instructions) {
    if (instruction.operand_count == 0) {
      append_step(program, {source_of(instruction, spec)}, instruction.type);
      continue;
    }
    for (int k = 0; k < instruction.operand_count; ++k) {
      program.steps[instruction.operands[k]].last_use = static_cast<int>(program.steps.size());
    }
    const DataType operand_type = expression.type_of(instruction.operands[0]);
    append_step(program, function_of(instruction, operand_type), instruction.type);
    program.steps.back().operands = instruction.operands;
  }
}

// A slot that no later step reads, or a new one. Sources keep theirs, since what they hold may
// serve the next tile as well.
int take_slot(Program& program, int step) {
  for (Step& earlier : std::span(program.steps).first(step)) {
    if (earlier.last_use < step && !std::holds_alternative<Source>(earlier.action)) {
      earlier.last_use = static_cast<int>(program.steps.size());  // So that it is taken once.
      return earlier.slot;
    }
  }
  return program.slot_count++;
}

void assign_slots(Program& program, const KernelSpec& spec, bool tiles_are_runs) {
  const int last = static_cast<int>(program.steps.size()) - 1;
  if (last == 0) return;
  const auto is_in_place = [&](const View& view) { return tiles_are_runs && view.is_contiguous(); };
  for (int index = 0; index <= last; ++index) {
    Step& step = program.steps[index];
    if (const auto* source = std::get_if<Source>(&step.action)) {
      if (source->is_uniform || !is_in_place(spec.inputs[source->input])) {
        step.slot = program.slot_count++;
      }
    } else if (index < last || !is_in_place(spec.output)) {
      step.slot = take_slot(program, index);
    }
  }
}

}  // namespace

void HalfFloatFunction::operator()(const void* from, void* to, std::size_t count) const {
  alignas(64) std::array<float, 1024> floats;
  for (std::size_t start = 0; start < count; start += floats.size()) {
    const std::size_t length = std::min(floats.size(), count - start);
    widen(static_cast<const std::uint16_t*>(from) + start, floats.data(), length);
    function(floats.data(), floats.data(), length);
    round(floats.data(), static_cast<std::uint16_t*>(to) + start, length);
  }
}

Program compile(const Expression& expression, const KernelSpec& spec, bool tiles_are_runs) {
  Program program;
  append_steps(program, expression, spec);
  assign_slots(program, spec, tiles_are_runs);
  return program;
}

}  // namespace tercet::neon
