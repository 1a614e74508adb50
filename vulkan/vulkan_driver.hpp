// The Vulkan driver, which is opened at run time.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "shaders/driver/gpu_driver.hpp"

namespace tercet {

namespace vulkan {
struct Queue;
}

/// Named "vulkan:0" onwards, hardware first. Empty if there is no library, driver or device.
std::vector<DeviceInfo> list_vulkan_devices();

/// `index` is a position in list_vulkan_devices().
std::unique_ptr<GpuDriver> open_vulkan_driver(std::size_t index, const GpuFeatures& features = {});

/// A driver that runs everything on the application's queue.
std::unique_ptr<GpuDriver> adopt_vulkan_queue(const vulkan::Queue& queue);

}  // namespace tercet
