// Checking a GPU against the CPU on a user's own graph and inputs.
#pragma once

#include <span>
#include <vector>

#include "core/ir/graph.hpp"
#include "scheduler/settings.hpp"

namespace tercet {

/// Runs the graph on the GPU one operator at a time, since only then does each result have an error
/// bound, and runs each on the CPU from the same inputs. Throws ResultsDiffer for the first node at
/// which they disagree. What the policy keeps off the GPU runs on the CPU alone, as it does in the
/// plan. Returns the outputs, on the CPU.
std::vector<Tensor> run_verified(const GraphState& graph, const Program& program,
                                 const ExtentValues& extents, std::span<const Tensor> inputs,
                                 const Targets& targets, const PlacementPolicy& policy);

/// Throws ResultsDiffer unless the fused plan gave what run_verified() did for these `values`.
void expect_same_outputs(const GraphState& graph, std::span<const int> values,
                         std::span<const Tensor> fused, std::span<const Tensor> verified,
                         const Targets& targets);

}  // namespace tercet
