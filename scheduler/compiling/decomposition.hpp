// The pass from a graph's nodes to a program of operators, with symbolic extents.
#pragma once

#include "scheduler/compiling/stage.hpp"
#include "scheduler/settings.hpp"

namespace tercet {

struct DecomposedStage {
  Stage stage;
  Program program;
};

/// Calls the nodes' decompositions on symbolic tensors, from `start` on, with `example` for the
/// values so far. The formulas and guards go to `symbols`. An error names its node.
DecomposedStage decompose_stage(const Regions& regions, Position start, const RunValues& example,
                                InputHistory& history, SymbolTable& symbols,
                                const Targets& targets);

}  // namespace tercet
