// A stage as text, for `tercet check --print-graph`.
#pragma once

#include <string>

#include "scheduler/compiling/stage.hpp"
#include "scheduler/fusion/schedule.hpp"

namespace tercet {

/// Lines that say what the stage is a part of, where it ends, and which extents it serves.
std::string heading_of(const Regions& regions, const Stage& stage, const SymbolTable& symbols);

/// Of what the outputs need.
std::string listing_of(const GraphState& graph, const Stage& stage, const Program& program);

/// Both programs, and then a line for each task, whose values are storages:
/// `$2 = add_float32($0, $1) : float32[3] on cpu`.
std::string listing_after_passes(const GraphState& graph, const Stage& stage,
                                 const Program& program, const Program& per_shape,
                                 const Schedule& schedule, const Backend& device);

}  // namespace tercet
