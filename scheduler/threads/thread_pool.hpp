// Running one kernel on several threads, through the same contract that applications use.
#pragma once

#include "core/backend.hpp"

namespace tercet {

inline constexpr int kMaxThreads = 256;

/// Runs the kernel's whole window on the calling thread and up to `threads` - 1 others, which take
/// chunks as they come free. The process has one pool: a caller that finds it busy works alone.
void run_kernel(const DeviceKernel& kernel, const Bindings& bindings, int threads);

}  // namespace tercet
