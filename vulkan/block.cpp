#include "vulkan/block.hpp"

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include "core/base/fail.hpp"

namespace tercet::vulkan {
namespace {

constexpr VkMemoryPropertyFlags kLocal = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
constexpr VkMemoryPropertyFlags kVisible = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT;
constexpr VkMemoryPropertyFlags kCached = VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
constexpr VkMemoryPropertyFlags kCoherent = VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;

/// Best first. Arm's driver has memory that is cached or coherent, seldom both. Whatever the host
/// reads back should be cached, since uncached reads are many times slower. Tensors are shared only
/// with an integrated GPU, whose "local" memory is the same DRAM as the rest.
std::vector<VkMemoryPropertyFlags> preferences(MemoryUse use) {
  switch (use) {
    case MemoryUse::DeviceOnly: return {kLocal, 0};
    case MemoryUse::Staging: return {kVisible | kCached, kVisible};
    case MemoryUse::Parameters: return {kLocal | kVisible | kCoherent, kVisible | kCoherent};
    case MemoryUse::Shared: break;
  }
  return {kLocal | kVisible | kCached | kCoherent,
          kLocal | kVisible | kCached,
          kVisible | kCached | kCoherent,
          kVisible | kCached,
          kLocal | kVisible,
          kVisible};
}

/// For each preference, the first of the `allowed` memory types that meets it. Vulkan orders the
/// types so that this is the one with the fewest other properties.
std::vector<std::uint32_t> candidate_types(const VkPhysicalDeviceMemoryProperties& memory,
                                           std::uint32_t allowed, MemoryUse use) {
  std::vector<std::uint32_t> types;
  for (const VkMemoryPropertyFlags wanted : preferences(use)) {
    for (std::uint32_t type = 0; type < memory.memoryTypeCount; ++type) {
      const bool meets = (memory.memoryTypes[type].propertyFlags & wanted) == wanted;
      if (!meets || (allowed >> type & 1U) == 0) continue;
      if (std::ranges::find(types, type) == types.end()) types.push_back(type);
      break;
    }
  }
  return types;
}

}  // namespace

Block::Block(ContextPtr context, std::size_t bytes, MemoryUse use) : context_(std::move(context)) {
  const Instance& vk = context_->api();
  auto info = structure<VkBufferCreateInfo>(VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO);
  info.size = bytes;
  info.usage = use == MemoryUse::Parameters
                   ? VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT
                   : VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                         VK_BUFFER_USAGE_TRANSFER_DST_BIT;
  buffer_ = context_->create("create a buffer", vk.vkCreateBuffer, vk.vkDestroyBuffer, info);

  allocate(use);
  check(vk.vkBindBufferMemory(context_->device(), buffer(), memory_.get(), 0), "bind memory");
  if (use != MemoryUse::DeviceOnly) mapping_.emplace(*context_, memory_.get(), allocated_bytes_);
}

void Block::allocate(MemoryUse use) {
  const Instance& vk = context_->api();
  const VkPhysicalDeviceMemoryProperties& offered = context_->found().memory;
  VkMemoryRequirements needs{};
  vk.vkGetBufferMemoryRequirements(context_->device(), buffer(), &needs);

  auto info = structure<VkMemoryAllocateInfo>(VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO);
  info.allocationSize = allocated_bytes_ = needs.size;
  VkResult result = VK_ERROR_OUT_OF_DEVICE_MEMORY;
  for (const std::uint32_t type : candidate_types(offered, needs.memoryTypeBits, use)) {
    const auto [properties, heap] = offered.memoryTypes[type];
    if (needs.size > offered.memoryHeaps[heap].size) continue;
    info.memoryTypeIndex = type;
    VkDeviceMemory memory{};
    result = vk.vkAllocateMemory(context_->device(), &info, nullptr, &memory);
    if (result != VK_SUCCESS) continue;
    memory_ = context_->own(memory, vk.vkFreeMemory);
    is_coherent_ = (properties & kCoherent) != 0 && !context_->found().simulates_host_cache;
    return;
  }
  check(result, fmt::format("allocate {} bytes", needs.size));
}

VkMappedMemoryRange Block::atoms_around(std::size_t offset, std::size_t bytes) const {
  const VkDeviceSize atom = context_->found().properties.limits.nonCoherentAtomSize;
  const VkDeviceSize end = std::min((offset + bytes + atom - 1) / atom * atom, allocated_bytes_);
  auto range = structure<VkMappedMemoryRange>(VK_STRUCTURE_TYPE_MAPPED_MEMORY_RANGE);
  range.memory = memory_.get();
  range.offset = offset / atom * atom;
  range.size = end - range.offset;
  return range;
}

void Block::invalidate(std::size_t offset, std::size_t bytes) const {
  mapping_->invalidate(atoms_around(offset, bytes));
}

void Block::write(std::span<const std::byte> from, std::size_t offset) const {
  if (is_coherent_) {
    std::memcpy(mapping_->data() + offset, from.data(), from.size());
    return;
  }
  // The flush writes whole atoms, so the host must first see what the GPU left in partial ones.
  const VkMappedMemoryRange range = atoms_around(offset, from.size());
  const std::size_t end = offset + from.size();
  if (range.offset != offset) invalidate(offset, 1);
  if (range.offset + range.size != end) invalidate(end - 1, 1);
  std::memcpy(mapping_->data() + offset, from.data(), from.size());
  mapping_->flush(range);
}

void Block::read(std::size_t offset, std::span<std::byte> to) const {
  if (!is_coherent_) invalidate(offset, to.size());
  std::memcpy(to.data(), mapping_->data() + offset, to.size());
}

}  // namespace tercet::vulkan
