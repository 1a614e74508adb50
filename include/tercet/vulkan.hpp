// Running Tercet on an application's own Vulkan device, on its buffers. tercet.hpp leaves this out,
// since it needs the Vulkan headers and a build with TERCET_VULKAN.
//
// Who synchronises what:
// - Each of Tercet's submissions begins and ends with a barrier over all commands and memory. It
//   sees what you submitted to the queue before, and what you submit later sees its results.
// - Tercet holds kernels back, to submit them in batches. Call submit() before you submit anything
//   that reads their outputs or overwrites their inputs. Call Device::finish() before the host
//   does.
// - Any call that involves the device may submit to the queue. So may stopping or reading a trace,
//   and an asynchronous run until it is done. No other thread may use the queue meanwhile.
// - Other queues, transfers of ownership between queue families, and flushing and invalidating your
//   mapped memory are for you to see to.
#pragma once

#include <vulkan/vulkan_core.h>

#include <cstddef>
#include <cstdint>

#include "tercet/device.hpp"
#include "tercet/tensor.hpp"

#pragma GCC visibility push(default)
namespace tercet::vulkan {

/// Vulkan 1.0 is enough, with no feature enabled.
struct Queue {
  VkInstance instance = nullptr;
  VkPhysicalDevice physical_device = nullptr;
  VkDevice device = nullptr;
  std::uint32_t family = 0;  ///< It must support compute.
  VkQueue queue = nullptr;
  /// Whether `device` has Vulkan 1.2, or VK_KHR_shader_float_controls enabled. Without that, its
  /// driver is free to lose NaN, infinities, the sign of zero and subnormals.
  bool has_float_controls = false;
  /// Null means that of the system's loader.
  PFN_vkGetInstanceProcAddr get_instance_proc_addr = nullptr;
  /// Whether you enabled these features of `device`. The first is used only with float controls.
  bool has_shader_float16 = false;
  bool has_shader_integer_dot_product = false;
  /// Whether the instance and the device are of Vulkan 1.1, with shuffles in compute shaders, whose
  /// subgroups are full and of consecutive invocations. So are a Mali's.
  bool has_subgroup_shuffle = false;
};

/// A buffer of that device, bound to memory, as its VkBufferCreateInfo describes it.
struct BufferInfo {
  VkBuffer buffer{};
  VkDeviceSize size = 0;
  /// Kernels need STORAGE_BUFFER. Copies to the host need TRANSFER_SRC, and from it TRANSFER_DST.
  VkBufferUsageFlags usage = 0;
};

/// A device that runs on your queue. Release it, and every tensor, kernel and session on it, before
/// you destroy the VkDevice.
Device adopt(const Queue& queue);

/// A tensor over `buffer`, on a device from adopt(). It never copies, but throws if the buffer
/// cannot be used as it is. `offset` is that of the first element. It and `byte_strides` are in
/// bytes, and multiples of an element's size; empty strides mean contiguous rows.
///
/// Kernels access memory in aligned blocks of 16 bytes, so the buffer must reach to the end of the
/// last element's block. Destroy it only after its tensors are released and their work has
/// finished. Tercet takes different handles not to overlap.
Tensor wrap(const Device& device, const BufferInfo& buffer, const TensorInfo& info,
            const Dims& byte_strides = {}, std::size_t offset = 0);

/// Submits all that was asked of `device`, without waiting for it.
void submit(const Device& device);

}  // namespace tercet::vulkan
#pragma GCC visibility pop
