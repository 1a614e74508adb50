#if TERCET_VULKAN

#include <bit>

#include "api/interop.hpp"
#include "core/base/fail.hpp"
#include "core/tensor/handles.hpp"
#include "tercet/vulkan.hpp"
#include "vulkan/vulkan_driver.hpp"

namespace tercet::vulkan {

Device adopt(const Queue& queue) {
  return in_context([] { return "vulkan::adopt"; },
                    [&] { return device_over(adopt_vulkan_queue(queue)); });
}

Tensor wrap(const Device& device, const BufferInfo& buffer, const TensorInfo& info,
            const Dims& byte_strides, std::size_t offset) {
  const CallersBuffer callers{std::bit_cast<std::uint64_t>(buffer.buffer), buffer.size,
                              buffer.usage};
  const auto make = [&] {
    if (callers.handle == 0) reject("the buffer is null");
    if ((buffer.usage & VK_BUFFER_USAGE_STORAGE_BUFFER_BIT) == 0) {
      reject("the buffer's usage lacks VK_BUFFER_USAGE_STORAGE_BUFFER_BIT, which kernels need");
    }
    return tensor_over(device, DeviceKind::Vulkan, callers, info, byte_strides, offset);
  };
  return in_context([] { return "vulkan::wrap"; }, make);
}

void submit(const Device& device) { Internal::backend(device)->flush(); }

}  // namespace tercet::vulkan

#endif
