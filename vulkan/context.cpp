#include "vulkan/context.hpp"

#include <utility>
#include <vector>

namespace tercet::vulkan {

Context::Context(const FoundDevice& found) : found_(found) {
  const float priority = 1;
  auto queue = structure<VkDeviceQueueCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO);
  queue.queueFamilyIndex = found.queue_family;
  queue.queueCount = 1;
  queue.pQueuePriorities = &priority;

  auto info = structure<VkDeviceCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO);
  info.queueCreateInfoCount = 1;
  info.pQueueCreateInfos = &queue;

  std::vector<const char*> extensions;
  const auto enable = [&](const char* extension, auto& features) {
    extensions.push_back(extension);
    features.pNext = const_cast<void*>(std::exchange(info.pNext, &features));
  };
  auto float16 = structure<VkPhysicalDeviceShaderFloat16Int8Features>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_FLOAT16_INT8_FEATURES);
  float16.shaderFloat16 = VK_TRUE;
  auto dots = structure<VkPhysicalDeviceShaderIntegerDotProductFeatures>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_INTEGER_DOT_PRODUCT_FEATURES);
  dots.shaderIntegerDotProduct = VK_TRUE;
  const GpuCapabilities& capabilities = found.limits.capabilities;
  if (capabilities.float16_storage || capabilities.float16_arithmetic)
    enable(VK_KHR_SHADER_FLOAT16_INT8_EXTENSION_NAME, float16);
  if (capabilities.dot_products) enable(VK_KHR_SHADER_INTEGER_DOT_PRODUCT_EXTENSION_NAME, dots);
  if (found.float_controls.any() || found.half_controls.any())
    extensions.push_back(VK_KHR_SHADER_FLOAT_CONTROLS_EXTENSION_NAME);
  info.enabledExtensionCount = extensions.size();
  info.ppEnabledExtensionNames = extensions.data();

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
