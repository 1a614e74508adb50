#include "shaders/expression/expression_cost.hpp"

#include <algorithm>

#include "core/base/fail.hpp"

namespace tercet::shaders {
namespace {

// The most loop iterations of an instruction: one for each bit of an integer quotient or exponent,
// or for each 8 bits of the quotient of two floats.
std::int64_t iterations_of(const Instruction& instruction) {
  const auto bits = 8 * static_cast<std::int64_t>(size_of(instruction.type));
  switch (instruction.op) {
    case ElementOp::Divide: return bits == 64 ? bits + 2 : 0;
    case ElementOp::Power: return kIntegers.contains(instruction.type) ? bits + 2 : 0;
    case ElementOp::Fmod: return 36;
    default: return 0;
  }
}

// Invocations that run side by side each pay for every path that any of them takes, and a kernel
// has up to two: one for packets, and one for single elements.
std::int64_t iterations_per_element(const Expression& expression,
                                    std::span<const Operand> operands) {
  constexpr std::int64_t kPaths = 2;
  constexpr std::int64_t kKernelsOwn = 6;
  std::int64_t iterations = kKernelsOwn;
  for (const Instruction& instruction : expression.instructions())
    iterations += kPaths * iterations_of(instruction);
  for (const Operand& operand : operands) {
    View view = operand.view;
    const std::int64_t to_locate = std::max(coalesce({&view, 1}, 0, view.rank()) - 1, 1);
    iterations += kPaths + (kPaths + 1) * to_locate;
  }
  return iterations;
}

}  // namespace

double operations_per_element(const Expression& expression, int rank) {
  double operations = 0;
  for (const Instruction& instruction : expression.instructions()) {
    const bool has_row = instruction.op < ElementOp::Input;
    if (const std::int64_t iterations = iterations_of(instruction); iterations > 0) {
      operations += 15 * static_cast<double>(iterations);
    } else if (instruction.op == ElementOp::Power) {
      operations += 300;
    } else if (instruction.op == ElementOp::DivideRounded ||
               (has_row && row_of(instruction.op).ulps.gpu > 0)) {
      operations += 100;
    } else {
      operations += instruction.op == ElementOp::Input ? 4 * rank : 10;
    }
  }
  return operations;
}

void check_iterations(const Expression& expression, std::span<const Operand> operands,
                      std::int64_t elements, std::int64_t budget) {
  const std::int64_t iterations = elements * iterations_per_element(expression, operands);
  if (iterations <= budget) return;
  fail(ErrorCode::Unsupported, "{}: may need {} loop iterations, but an invocation has {}",
       expression.name(), iterations, budget);
}

}  // namespace tercet::shaders
