// Finding a decoder's caches: outputs that are an input with rows added.
#pragma once

#include <vector>

#include "core/ir/program.hpp"
#include "scheduler/compiling/signature.hpp"

namespace tercet {

struct Append {
  int input;  ///< Of the program, as the next is.
  int output;
  int axis;
  /// The input has that axis outermost, and the program gives the output with it in front. So the
  /// input is the output's start, and needs no copying if it lies there already.
  bool is_in_order;
};

/// For the stage that ends a graph.
std::vector<Append> arrange_appends(Program& program, const Signature& signature,
                                    const GraphState& graph);

}  // namespace tercet
