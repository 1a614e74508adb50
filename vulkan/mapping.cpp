#include "vulkan/mapping.hpp"

#include <cstring>

namespace tercet::vulkan {

Mapping::Mapping(const Context& context, VkDeviceMemory memory, std::size_t bytes)
    : context_(context),
      cache_(context.found().simulates_host_cache ? allocate_host(bytes) : nullptr) {
  void* mapped = nullptr;
  check(context.api().vkMapMemory(context.device(), memory, 0, VK_WHOLE_SIZE, 0, &mapped),
        "map memory");
  mapped_ = static_cast<std::byte*>(mapped);
}

void Mapping::flush(const VkMappedMemoryRange& range) const {
  if (cache_) std::memcpy(mapped_ + range.offset, data() + range.offset, range.size);
  check(context_.api().vkFlushMappedMemoryRanges(context_.device(), 1, &range), "flush memory");
}

void Mapping::invalidate(const VkMappedMemoryRange& range) const {
  check(context_.api().vkInvalidateMappedMemoryRanges(context_.device(), 1, &range),
        "invalidate memory");
  if (cache_) std::memcpy(data() + range.offset, mapped_ + range.offset, range.size);
}

}  // namespace tercet::vulkan
