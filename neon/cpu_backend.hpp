// The CPU back end: NEON on Arm, and AVX2 or AVX-512 on x86-64.
#pragma once

#include "core/backend.hpp"

namespace tercet {

/// `threads` is only reported, in DeviceInfo: the scheduler owns the threads.
BackendPtr make_cpu_backend(int threads);

}  // namespace tercet
