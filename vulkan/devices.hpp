// Finding the Vulkan devices that can run Tercet's kernels.
#pragma once

#include <memory>
#include <vector>

#include "core/gpu_driver.hpp"
#include "vulkan/api.hpp"
#include "vulkan/glsl_compiler.hpp"

namespace tercet::vulkan {

struct FoundDevice {
  std::shared_ptr<const Instance> instance;
  VkPhysicalDevice handle = nullptr;
  VkPhysicalDeviceProperties properties{};
  VkPhysicalDeviceMemoryProperties memory{};
  std::uint32_t queue_family = 0;
  FloatControls float_controls;
  DeviceInfo info;
  GpuLimits limits;
};

/// Those of the first library that has any, hardware first. Searches once.
const std::vector<FoundDevice>& found_devices();

}  // namespace tercet::vulkan
