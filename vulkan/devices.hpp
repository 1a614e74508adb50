// Finding the Vulkan devices that can run Tercet's kernels.
#pragma once

#include <memory>
#include <vector>

#include "shaders/driver/gpu_driver.hpp"
#include "vulkan/api.hpp"
#include "vulkan/glsl_compiler.hpp"

namespace tercet::vulkan {

struct FoundDevice {
  std::shared_ptr<const Instance> instance;
  VkPhysicalDevice handle = nullptr;
  VkPhysicalDeviceProperties properties{};
  VkPhysicalDeviceMemoryProperties memory{};
  std::uint32_t queue_family = 0;
  std::uint32_t timestamp_bits = 0;  ///< Of that family. Zero if it has no timestamps.
  FloatControls float_controls;
  FloatControls half_controls;
  bool shares_host_memory = false;
  bool simulates_host_cache = false;  ///< See Mapping.
  DeviceInfo info;
  GpuLimits limits;
};

/// Hardware first. Searches once. Throws unless can_use_gpu_drivers().
const std::vector<FoundDevice>& found_devices();

/// `device`, as if it had no more than `features`.
FoundDevice restricted(FoundDevice device, const GpuFeatures& features);

/// The device of an application's queue. Throws if it cannot be used.
FoundDevice device_of(const Queue& callers);

}  // namespace tercet::vulkan
