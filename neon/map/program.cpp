#include "neon/map/program.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>

#include "core/fail.hpp"
#include "neon/math/binary_functions.hpp"
#include "neon/math/library_functions.hpp"

namespace tercet::neon {
namespace {

using Action = decltype(Step::action);

constexpr std::int64_t kElementaryCost = 6;
constexpr std::int64_t kPowerCost = 24;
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
    if (const BinaryFunction other = power_remainder_or_shift(op, type))
      return {other, op == ElementOp::Power ? kPowerCost : kElementaryCost};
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

/// An instruction as a link of a ConstantChain, and its operand that is not the constant.
struct LinkOn {
  ConstantChain::Link link;
  int operand;
};

std::optional<LinkOn> as_link(const Instruction& instruction, const Expression& expression) {
  if (instruction.type != DataType::Float || !ConstantChain::takes(instruction.op) ||
      expression.type_of(instruction.operands[0]) != DataType::Float) {
    return std::nullopt;
  }
  if (instruction.operand_count == 1) return LinkOn{{instruction.op}, instruction.operands[0]};
  for (const int side : {1, 0}) {
    const Instruction& operand = expression.instructions()[instruction.operands[side]];
    const auto constant = std::bit_cast<float>(static_cast<std::uint32_t>(operand.immediate));
    if (operand.op != ElementOp::Constant || std::isnan(constant)) continue;
    return LinkOn{{instruction.op, constant, side == 0}, instruction.operands[1 - side]};
  }
  return std::nullopt;
}

class StepBuilder {
 public:
  StepBuilder(const Expression& expression, const KernelSpec& spec)
      : expression_(expression),
        spec_(spec),
        instructions_(expression.instructions()),
        steps_(instructions_.size(), kNoStep),
        uses_(instructions_.size()) {
    for (const Instruction& instruction : instructions_) {
      for (int k = 0; k < instruction.operand_count; ++k) ++uses_[instruction.operands[k]];
    }
  }

  Program build() {
    const int last = static_cast<int>(instructions_.size()) - 1;
    if (const Instruction& result = instructions_[last]; result.operand_count == 0) {
      step_of(last);
      if (result.type == DataType::Bool) {  // Any non-zero byte must become 1.
        append({convert_function(result.type, result.type)}, result.type, std::array{last});
      }
      return std::move(program_);
    }
    for (int index = 0; index <= last; ++index) {
      if (instructions_[index].operand_count > 0) steps_[index] = compute(instructions_[index]);
    }
    return std::move(program_);
  }

 private:
  static constexpr int kNoStep = -1;

  int last_step() const { return static_cast<int>(program_.steps.size()) - 1; }

  // A source becomes a step when it is first needed, which a chain's constant never is.
  int step_of(int value) {
    if (steps_[value] == kNoStep) {
      steps_[value] =
          append({source_of(instructions_[value], spec_)}, expression_.type_of(value), {});
    }
    return steps_[value];
  }

  int append(const Work& work, DataType type, std::span<const int> operands) {
    Step step{.action = work.action, .element_size = static_cast<std::int64_t>(size_of(type))};
    for (const int operand : operands) step.operands[step.operand_count++] = step_of(operand);
    for (const int operand : operands) program_.steps[step_of(operand)].last_use = last_step() + 1;
    program_.widest_element = std::max(program_.widest_element, step.element_size);
    program_.cost += work.cost;
    program_.steps.push_back(std::move(step));
    return last_step();
  }

  int compute(const Instruction& instruction) {
    const std::optional<LinkOn> on = as_link(instruction, expression_);
    if (!on) {
      return append(function_of(instruction, expression_.type_of(instruction.operands[0])),
                    instruction.type,
                    std::span(instruction.operands).first(instruction.operand_count));
    }
    const int previous = step_of(on->operand);
    const bool continues = previous == last_step() && uses_[on->operand] == 1 &&
                           std::holds_alternative<ConstantChain>(program_.steps.back().action);
    if (!continues) append({ConstantChain(), 0}, DataType::Float, std::array{on->operand});
    std::get<ConstantChain>(program_.steps.back().action).append(on->link);
    ++program_.cost;
    return last_step();
  }

  const Expression& expression_;
  const KernelSpec& spec_;
  std::span<const Instruction> instructions_;
  std::vector<int> steps_;  // For each instruction, as is the next.
  std::vector<int> uses_;
  Program program_;
};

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
    } else if (index < last) {
      step.slot = take_slot(program, index);
    } else if (!is_in_place(spec.output)) {
      step.slot = program.slot_count++;  // It gathers a whole tile, while the others hold a row.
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
  Program program = StepBuilder(expression, spec).build();
  assign_slots(program, spec, tiles_are_runs);
  return program;
}

}  // namespace tercet::neon
