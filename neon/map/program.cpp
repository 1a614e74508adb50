#include "neon/map/program.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>

#include "core/base/fail.hpp"
#include "neon/cpu_features.hpp"
#include "neon/map/gates.hpp"
#include "neon/map/half_functions.hpp"
#include "neon/map/tabulation.hpp"
#include "neon/math/binary_functions.hpp"
#include "neon/math/library_functions.hpp"

namespace tercet::neon {
namespace {

using Action = decltype(Step::action);

constexpr std::int64_t kElementaryCost = 6;
constexpr std::int64_t kTableCost = 4;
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

Work function_of(const Instruction& instruction, DataType type,
                 [[maybe_unused]] FastMath fast_math) {
  const ElementOp op = instruction.op;
#if defined(__aarch64__)
  if (type == DataType::Float16 && cpu_has(CpuFeature::Float16)) {
    if (const BinaryFunction half = half_binary_function(op)) return {half};
    if (op == ElementOp::Sigmoid && fast_math.half_arithmetic)
      return {UnaryFunction{half_sigmoid}, kElementaryCost};
  }
#endif
  if (op == ElementOp::Cast) return {convert_function(type, instruction.type)};
  if (op == ElementOp::Reinterpret) return {convert_function(type, type)};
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

/// An instruction as a link of a RegisterChain, and its operand that is not the constant.
struct LinkOn {
  RegisterChain::Link link;
  int operand;
};

std::optional<LinkOn> as_link(const Instruction& instruction, const Expression& expression) {
  if (instruction.type != DataType::Float || !RegisterChain::takes(instruction.op) ||
      expression.type_of(instruction.operands[0]) != DataType::Float) {
    return std::nullopt;
  }
  if (instruction.operand_count == 1) return LinkOn{{instruction.op}, instruction.operands[0]};
  for (const int side : {1, 0}) {
    const Instruction& operand = expression.instructions()[instruction.operands[side]];
    const auto constant = std::bit_cast<float>(static_cast<std::uint32_t>(operand.immediate));
    if (operand.op != ElementOp::Constant || std::isnan(constant)) continue;
    return LinkOn{{instruction.op, constant, 0, side == 0}, instruction.operands[1 - side]};
  }
  return std::nullopt;
}

class StepBuilder {
 public:
  StepBuilder(const Expression& expression, const KernelSpec& spec)
      : expression_(expression),
        spec_(spec),
        instructions_(expression.instructions()),
        steps_(instructions_.size(), kNoStep) {
    program_.steps.reserve(instructions_.size() + 1);
  }

  MapProgram build() {
    const int last = static_cast<int>(instructions_.size()) - 1;
    if (const Instruction& result = instructions_[last]; result.operand_count == 0) {
      step_of(last);
      if (result.type == DataType::Bool) {  // Any non-zero byte must become 1.
        append({convert_function(result.type, result.type)}, result.type, std::array{last});
      }
      return std::move(program_);
    }
    const std::vector<std::optional<Shortcut>> shortcuts = count_uses();
    for (int index = 0; index <= last; ++index) {
      if (instructions_[index].op == ElementOp::Input && uses_[index] > 0) step_of(index);
    }
    for (int index = 0; index <= last; ++index) {
      if (instructions_[index].operand_count == 0 || (uses_[index] == 0 && index < last)) continue;
      const std::optional<Shortcut>& shortcut = shortcuts[index];
      steps_[index] = shortcut
                          ? append(shortcut->work, expression_.type_of(index), shortcut->operands)
                          : compute(index);
    }
    return std::move(program_);
  }

 private:
  static constexpr int kNoStep = -1;

  // One function that stands for several instructions.
  struct Shortcut {
    Work work;
    std::vector<int> operands;
  };

  // Returns the shortcuts. Their inner values have no uses.
  std::vector<std::optional<Shortcut>> count_uses() {
    // Making a table is itself a map of 256 elements.
    const Tabulation tables(expression_,
                            spec_.output.size() > 4 * std::ssize(ByteTable::Entries()));
    std::vector<std::optional<Shortcut>> shortcuts(instructions_.size());
    uses_.resize(instructions_.size());
    for (int index = static_cast<int>(uses_.size()) - 1; index >= 0; --index) {
      if (uses_[index] == 0 && index + 1 < std::ssize(uses_)) continue;
      const Instruction& instruction = instructions_[index];
      std::span operands = std::span(instruction.operands).first(instruction.operand_count);
      if (const std::optional<Shortcut>& shortcut = shortcuts[index] = find_shortcut(index, tables))
        operands = shortcut->operands;
      for (const int operand : operands) ++uses_[operand];
    }
    return shortcuts;
  }

  std::optional<Shortcut> find_shortcut(int index, const Tabulation& tables) const {
    if (const std::optional<int> key = tables.key_of(index))
      return Shortcut{{ByteTable(tables.function_of(index)), kTableCost}, {*key}};
    if (const std::optional<ByteSum> sum = ByteSum::ending_at(expression_, index))
      return Shortcut{{*sum, kElementaryCost}, {sum->operands[0], sum->operands[1]}};
    if (const auto quantizer = DynamicQuantizer::ending_at(expression_, spec_, index)) {
      return Shortcut{{*quantizer, kTableCost},
                      {quantizer->operands.begin(), quantizer->operands.end()}};
    }
    if (const std::optional<Gate> gate = gate_ending_at(expression_, index))
      return Shortcut{{gate->function, kElementaryCost}, {gate->operand}};
    return std::nullopt;
  }

  int last_step() const { return static_cast<int>(program_.steps.size()) - 1; }

  // A constant becomes a step when it is first needed, which that of a chain never is.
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

  int compute(int index) {
    const Instruction& instruction = instructions_[index];
    const int first = instruction.operands[0];
    if (const std::optional<LinkOn> on = as_link(instruction, expression_)) {
      if (!chain_ending_in(on->operand))
        append({RegisterChain(), 0}, DataType::Float, std::array{on->operand});
      return add_link(on->link);
    }
    if (instruction.op == ElementOp::Cast && starts_chain(index))
      return append({RegisterChain(expression_.type_of(first))}, DataType::Float,
                    std::array{first});
    if (RegisterChain* chain = instruction.op == ElementOp::Cast ? chain_ending_in(first) : nullptr;
        chain != nullptr && chain->try_to_cast(instruction.type)) {
      program_.steps.back().element_size = static_cast<std::int64_t>(size_of(instruction.type));
      return last_step();
    }
    if (const std::optional<int> step = try_to_link_array(instruction)) return *step;
    return append(function_of(instruction, expression_.type_of(first), spec_.fast_math),
                  instruction.type,
                  std::span(instruction.operands).first(instruction.operand_count));
  }

  // The last step, if it is a chain that gives `value` as float32, and nothing else reads that.
  RegisterChain* chain_ending_in(int value) {
    if (program_.steps.empty() || steps_[value] != last_step() || uses_[value] != 1) return nullptr;
    auto* chain = std::get_if<RegisterChain>(&program_.steps.back().action);
    return chain != nullptr && chain->to == DataType::Float ? chain : nullptr;
  }

  int add_link(const RegisterChain::Link& link) {
    std::get<RegisterChain>(program_.steps.back().action).append(link);
    program_.widest_element = std::max<std::int64_t>(program_.widest_element, sizeof(float));
    ++program_.cost;
    return last_step();
  }

  // Whether the cast's one reader is a link.
  bool starts_chain(int cast) const {
    const Instruction& instruction = instructions_[cast];
    const auto is_link_on_it = [&](const Instruction& reader) {
      const std::optional<LinkOn> on = as_link(reader, expression_);
      return on && on->operand == cast;
    };
    return instruction.type == DataType::Float && uses_[cast] == 1 &&
           RegisterChain::loads(expression_.type_of(instruction.operands[0])) &&
           std::ranges::any_of(instructions_.subspan(cast), is_link_on_it);
  }

  std::optional<int> try_to_link_array(const Instruction& instruction) {
    if (instruction.type != DataType::Float || !RegisterChain::takes_array(instruction.op))
      return std::nullopt;
    for (const int side : {0, 1}) {
      const int other = steps_[instruction.operands[1 - side]];
      if (chain_ending_in(instruction.operands[side]) == nullptr || other == kNoStep) continue;
      Step& step = program_.steps.back();
      if (step.operand_count == std::ssize(step.operands)) break;
      step.operands[step.operand_count] = other;
      program_.steps[other].last_use = last_step();
      return add_link({.op = instruction.op, .array = step.operand_count++});
    }
    return std::nullopt;
  }

  const Expression& expression_;
  const KernelSpec& spec_;
  std::span<const Instruction> instructions_;
  std::vector<int> steps_;  // For each instruction, as is the next.
  std::vector<int> uses_;
  MapProgram program_;
};

// A slot that no later step reads, or a new one. Sources keep theirs, since what they hold may
// serve the next tile as well.
int take_slot(MapProgram& program, int step) {
  for (Step& earlier : std::span(program.steps).first(step)) {
    if (earlier.last_use < step && !std::holds_alternative<Source>(earlier.action)) {
      earlier.last_use = static_cast<int>(program.steps.size());  // So that it is taken once.
      return earlier.slot;
    }
  }
  return program.slot_count++;
}

void assign_slots(MapProgram& program, const KernelSpec& spec, bool tiles_are_runs) {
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

MapProgram compile(const Expression& expression, const KernelSpec& spec, bool tiles_are_runs) {
  MapProgram program = StepBuilder(expression, spec).build();
  assign_slots(program, spec, tiles_are_runs);
  return program;
}

}  // namespace tercet::neon
