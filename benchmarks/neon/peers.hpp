// The single operators in Arm Compute Library.
#pragma once

#include "workloads.hpp"

namespace tercet::benchmarks {

/// For all but the products.
Contender in_compute_library(const Workload& workload);

}  // namespace tercet::benchmarks
