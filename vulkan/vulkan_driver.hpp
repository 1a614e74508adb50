// The Vulkan driver, which is opened at run time.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "core/gpu_driver.hpp"

namespace tercet {
namespace vulkan {
struct Queue;
}

/// Named "vulkan:0" onwards, hardware first. Empty if there is no library, driver or device.
std::vector<DeviceInfo> list_vulkan_devices();

/// How data moves between the host and the device. Tests choose, to reach each path on one device.
enum class VulkanTransfers {
  Fastest,  ///< Mapped, unless the GPU is discrete.
  Flushed,  ///< Mapped, and treated as not coherent, like a Mali's cached memory.
  Staged,   ///< As on a discrete GPU.
};

/// `index` is a position in list_vulkan_devices().
std::unique_ptr<GpuDriver> open_vulkan_driver(std::size_t index);
std::unique_ptr<GpuDriver> open_vulkan_driver_with(std::size_t index, VulkanTransfers transfers);

/// A driver that runs everything on the application's queue.
std::unique_ptr<GpuDriver> adopt_vulkan_queue(const vulkan::Queue& queue);

}  // namespace tercet
