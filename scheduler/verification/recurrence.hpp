// Judging a Recurrence. Its errors may grow from step to step without any bound, so each step is
// judged by itself, from the states that the device had before it.
#pragma once

#include <span>
#include <vector>

#include "scheduler/verification/allowance.hpp"

namespace tercet {

/// The inputs and the result of a Recurrence of one step, whose rows are all the steps' rows.
struct StepsSideBySide {
  std::vector<Tensor> inputs;
  Tensor result;
};

StepsSideBySide side_by_side(std::span<const Tensor> inputs, const Tensor& result,
                             const BackendPtr& cpu);

Allowance allowance_for_one_step(const Recurrence& op, std::span<const Tensor> inputs,
                                 const BackendPtr& cpu);

}  // namespace tercet
