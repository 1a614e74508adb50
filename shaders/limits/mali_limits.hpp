// Holding any driver to the limits of a real Mali.
#pragma once

#include <memory>
#include <string_view>

#include "shaders/driver/gpu_driver.hpp"

namespace tercet {

/// Wraps `driver` so that it reports `limits`, under `name`, and throws on a breach of them.
std::unique_ptr<GpuDriver> with_limits(std::unique_ptr<GpuDriver> driver, const GpuLimits& limits,
                                       std::string_view name);

/// What to open a driver with, before with_mali_limits(). Throws as that does.
GpuFeatures mali_features(std::string_view name, DeviceKind kind);

/// Wraps `driver` so that it reports the tighter of its own limits and those of the Mali called
/// `name`, and throws on a breach. Throws if there is no such Mali for the driver's API.
std::unique_ptr<GpuDriver> with_mali_limits(std::unique_ptr<GpuDriver> driver,
                                            std::string_view name);

}  // namespace tercet
