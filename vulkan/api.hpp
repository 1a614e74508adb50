// The Vulkan functions that the driver calls, found at run time.
#pragma once

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include "shaders/driver/handle.hpp"
#include "tercet/vulkan.hpp"

namespace tercet::vulkan {

#define TERCET_VULKAN_FUNCTIONS(X)            \
  X(vkAllocateCommandBuffers)                 \
  X(vkAllocateDescriptorSets)                 \
  X(vkAllocateMemory)                         \
  X(vkBeginCommandBuffer)                     \
  X(vkBindBufferMemory)                       \
  X(vkCmdBindDescriptorSets)                  \
  X(vkCmdBindPipeline)                        \
  X(vkCmdCopyBuffer)                          \
  X(vkCmdDispatch)                            \
  X(vkCmdPipelineBarrier)                     \
  X(vkCmdPushConstants)                       \
  X(vkCmdResetQueryPool)                      \
  X(vkCmdWriteTimestamp)                      \
  X(vkCreateBuffer)                           \
  X(vkCreateCommandPool)                      \
  X(vkCreateComputePipelines)                 \
  X(vkCreateDescriptorPool)                   \
  X(vkCreateDescriptorSetLayout)              \
  X(vkCreateDevice)                           \
  X(vkCreateFence)                            \
  X(vkCreatePipelineCache)                    \
  X(vkCreatePipelineLayout)                   \
  X(vkCreateQueryPool)                        \
  X(vkCreateShaderModule)                     \
  X(vkDestroyBuffer)                          \
  X(vkDestroyCommandPool)                     \
  X(vkDestroyDescriptorPool)                  \
  X(vkDestroyDescriptorSetLayout)             \
  X(vkDestroyDevice)                          \
  X(vkDestroyFence)                           \
  X(vkDestroyInstance)                        \
  X(vkDestroyPipeline)                        \
  X(vkDestroyPipelineCache)                   \
  X(vkDestroyPipelineLayout)                  \
  X(vkDestroyQueryPool)                       \
  X(vkDestroyShaderModule)                    \
  X(vkEndCommandBuffer)                       \
  X(vkEnumerateDeviceExtensionProperties)     \
  X(vkEnumeratePhysicalDevices)               \
  X(vkFlushMappedMemoryRanges)                \
  X(vkFreeMemory)                             \
  X(vkGetBufferMemoryRequirements)            \
  X(vkGetDeviceQueue)                         \
  X(vkGetFenceStatus)                         \
  X(vkGetPhysicalDeviceMemoryProperties)      \
  X(vkGetPhysicalDeviceProperties)            \
  X(vkGetPhysicalDeviceQueueFamilyProperties) \
  X(vkGetPipelineCacheData)                   \
  X(vkGetQueryPoolResults)                    \
  X(vkInvalidateMappedMemoryRanges)           \
  X(vkMapMemory)                              \
  X(vkQueueSubmit)                            \
  X(vkQueueWaitIdle)                          \
  X(vkResetCommandPool)                       \
  X(vkResetDescriptorPool)                    \
  X(vkResetFences)                            \
  X(vkUpdateDescriptorSets)                   \
  X(vkWaitForFences)

/// A Vulkan 1.0 instance and its functions.
struct Instance {
#define TERCET_DECLARE(name) PFN_##name name = nullptr;  // NOLINT(bugprone-macro-*): a name
  TERCET_VULKAN_FUNCTIONS(TERCET_DECLARE)
#undef TERCET_DECLARE
  /// Null without their extension.
  PFN_vkGetPhysicalDeviceFeatures2KHR vkGetPhysicalDeviceFeatures2KHR = nullptr;
  PFN_vkGetPhysicalDeviceProperties2KHR vkGetPhysicalDeviceProperties2KHR = nullptr;
  bool has_version_1_1 = false;
  Handle<VkInstance> handle;
};

/// Where Vulkan may be, in the order to try.
std::span<const char* const> library_names();

/// Null if the library has no driver, or lacks a function.
std::shared_ptr<const Instance> create_instance(void* library);

/// The functions of the application's instance, which is never destroyed. Throws if any is missing.
std::shared_ptr<const Instance> borrow_instance(const Queue& callers);

/// Throws unless `result` is VK_SUCCESS.
void check(VkResult result, std::string_view action);

/// A Vulkan structure that is zero but for its type.
template <class T>
T structure(VkStructureType type) {
  T value{};
  value.sType = type;
  return value;
}

/// The items that a vkEnumerate... or vkGet...Properties function gives for `subject`. None if it
/// fails, since what it wrote is then undefined.
template <class T, class Function, class... Subject>
std::vector<T> enumerate(Function function, Subject... subject) {
  std::uint32_t count = 0;
  const auto succeeds = [&](T* items) {
    if constexpr (std::is_void_v<decltype(function(subject..., &count, items))>) {
      function(subject..., &count, items);
      return true;
    } else {
      return function(subject..., &count, items) >= VK_SUCCESS;
    }
  };
  if (!succeeds(nullptr) || count == 0) return {};
  std::vector<T> items(count);
  items.resize(succeeds(items.data()) ? count : 0);
  return items;
}

bool has_extension(std::span<const VkExtensionProperties> extensions, std::string_view name);

}  // namespace tercet::vulkan
