// The host's view of one allocation of Vulkan memory.
#pragma once

#include <cstddef>

#include "core/tensor/buffer.hpp"
#include "vulkan/context.hpp"

namespace tercet::vulkan {

/// Where the device simulates a host cache, the host sees a separate copy, and data crosses only at
/// a flush or an invalidation. A missing one then fails on any machine, and not only on a Mali.
class Mapping {
 public:
  /// Of all `bytes` of `memory`, until that is freed.
  Mapping(const Context& context, VkDeviceMemory memory, std::size_t bytes);

  std::byte* data() const { return cache_ ? cache_->host_data() : mapped_; }
  void flush(const VkMappedMemoryRange& range) const;
  void invalidate(const VkMappedMemoryRange& range) const;

 private:
  const Context& context_;
  std::byte* mapped_ = nullptr;
  BufferPtr cache_;
};

}  // namespace tercet::vulkan
