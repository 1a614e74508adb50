// Timing a few kernels and transfers, to find a device's costs.
#pragma once

#include <chrono>
#include <functional>

#include "scheduler/placement/costs.hpp"

namespace tercet {

/// The time since any fixed moment.
using ProbeClock = std::function<std::chrono::duration<double>()>;

/// At the speed that the device reaches under load. It takes about a third of a second.
DeviceCosts measure_costs(const BackendPtr& backend, const BackendPtr& cpu, const ProbeClock& now);

}  // namespace tercet
