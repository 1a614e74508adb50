#include "vulkan/context.hpp"

#include <utility>

namespace tercet::vulkan {

Context::Context(const FoundDevice& found) : found_(found) {
  const float priority = 1;
  auto queue = structure<VkDeviceQueueCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO);
  queue.queueFamilyIndex = found.queue_family;
  queue.queueCount = 1;
  queue.pQueuePriorities = &priority;

  const char* const float_controls = VK_KHR_SHADER_FLOAT_CONTROLS_EXTENSION_NAME;
  auto info = structure<VkDeviceCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO);
  info.queueCreateInfoCount = 1;
  info.pQueueCreateInfos = &queue;
  info.enabledExtensionCount = found.float_controls.any() ? 1 : 0;
  info.ppEnabledExtensionNames = &float_controls;

  VkDevice device = nullptr;
  check(api().vkCreateDevice(found.handle, &info, nullptr, &device), "open the device");
  device_ =
      Handle(device, [destroy = api().vkDestroyDevice](VkDevice old) { destroy(old, nullptr); });
  api().vkGetDeviceQueue(device, found.queue_family, 0, &queue_);
}

Context::Context(FoundDevice found, const Queue& callers)
    : found_(std::move(found)),
      is_callers_(true),
      device_(callers.device, [](VkDevice /*device*/) {}),
      queue_(callers.queue) {}

}  // namespace tercet::vulkan
