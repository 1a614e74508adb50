// From a session's options to the devices that it runs on.
#pragma once

#include "scheduler/running/planner.hpp"
#include "tercet/session.hpp"

namespace tercet {

/// `device`, if not null, stands for `options.device`.
RunSettings settings_for(const GraphState& graph, BackendPtr device, const SessionOptions& options);

}  // namespace tercet
