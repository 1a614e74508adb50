// Finding what a kernel's text asks of a GPU beyond the baseline.
#pragma once

#include <string_view>

#include "shaders/driver/gpu_driver.hpp"

namespace tercet {

/// The first word of its text that needs float64 or, in Vulkan, integers other than of
/// 32 bits; or float16, subgroups or an extension, unless it says that it uses a capability for
/// that. Empty if there is none.
std::string_view first_undeclared_feature(const GpuProgramSource& source, DeviceKind kind);

}  // namespace tercet
