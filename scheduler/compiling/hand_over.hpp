// How a stage's values reach the stages after it.
#pragma once

#include <optional>
#include <span>
#include <utility>

#include "scheduler/compiling/stage.hpp"

namespace tercet {

/// Sorts the graph's values that are needed later, with their tensors in `program`, into those that
/// kernels must compute, which become outputs, and the rest. `waiting_read` is the program's value
/// whose read has ended the stage.
void hand_over(std::span<const std::pair<int, Tensor>> values, std::optional<int> waiting_read,
               const GraphState& graph, Stage& stage, Program& program);

}  // namespace tercet
