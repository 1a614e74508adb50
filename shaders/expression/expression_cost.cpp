#include "shaders/expression/expression_cost.hpp"

#include <algorithm>

#include "core/fail.hpp"

namespace tercet::shaders {
namespace {

// The only operator that loops, once for each bit.
bool is_long_division(const Instruction& instruction) {
  return instruction.op == ElementOp::Divide && size_of(instruction.type) == 8;
}

// Invocations that run side by side each pay for every path that any of them takes, and a kernel
// has up to two: one for packets, and one for single elements.
std::int64_t iterations_per_element(const Expression& expression,
                                    std::span<const Operand> operands) {
  constexpr std::int64_t kPaths = 2;
  constexpr std::int64_t kKernelsOwn = 6;
  constexpr std::int64_t kLongDivision = 66;
  const std::span<const Instruction> all = expression.instructions();
  std::int64_t iterations =
      kKernelsOwn +
      kPaths * kLongDivision * std::count_if(all.begin(), all.end(), is_long_division);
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
    if (is_long_division(instruction)) {
      operations += 1000;
    } else if (has_row && row_of(instruction.op).ulps.gpu > 0) {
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
