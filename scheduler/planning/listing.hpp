// A stage as text, for `tercet check --print-graph`.
#pragma once

#include <string>

#include "scheduler/planning/schedule.hpp"
#include "scheduler/planning/unfolding.hpp"

namespace tercet {

/// What the stage is a part of, and where it ends.
std::string heading_of(const Regions& regions, const Stage& stage);

/// A line for each value that an output needs: `%2 = add(%0, %1) : float32[3]  # "bias"`.
std::string listing_of(const GraphState& graph, const Stage& stage, const Program& program);

/// A line for each task, whose values are storages: `$2 = add_float32($0, $1) : float32[3] on cpu`.
std::string listing_of(const GraphState& graph, const Schedule& schedule, const Backend& device);

}  // namespace tercet
