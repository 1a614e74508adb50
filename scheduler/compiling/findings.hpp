// Saying which nodes do not run on a device, and why.
#pragma once

#include <vector>

#include "scheduler/fusion/schedule.hpp"
#include "tercet/session.hpp"

namespace tercet {

/// One finding for each node with a task that runs on the CPU instead of the device.
std::vector<NodeFinding> fallbacks_of(const GraphState& graph, const Schedule& schedule);

/// What check() returns: a trial compilation, which goes on past errors. `known` describes each
/// input, and `values` holds those that are defined.
std::vector<NodeFinding> survey(const GraphState& graph, const std::vector<ValueInfo>& known,
                                std::span<const Tensor> values, const Backend& device,
                                const BackendPtr& cpu);

}  // namespace tercet
