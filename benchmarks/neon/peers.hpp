// The workloads in other libraries, each in the layout that it prefers.
#pragma once

#include "workloads.hpp"

namespace tercet::benchmarks {

/// For all but the products.
Contender in_compute_library(const Workload& workload);
/// For the products.
Contender in_xnnpack(const Workload& workload);

}  // namespace tercet::benchmarks
