// The one place that knows which back ends there are.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/backend.hpp"

namespace tercet {

std::vector<DeviceInfo> list_devices();

/// What may make a missing GPU appear in that list. Empty if nothing is known to.
std::string driver_advice();

/// As Device::open.
BackendPtr open_backend(std::string_view name, const DeviceOptions& options);

/// The CPU with default options.
const BackendPtr& default_cpu();

}  // namespace tercet
