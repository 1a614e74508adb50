// Finding what a kernel's text asks of a GPU beyond the baseline.
#pragma once

#include <string_view>

#include "tercet/device.hpp"

namespace tercet {

/// The first word of `text` that needs float64, float16 arithmetic, subgroups, an extension or, in
/// Vulkan, integers other than of 32 bits. Empty if there is none. Some Mali lacks each of these.
std::string_view first_optional_feature(std::string_view text, DeviceKind kind);

}  // namespace tercet
