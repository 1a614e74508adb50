// One allocation of Vulkan memory, with a buffer over all of it.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "vulkan/mapping.hpp"

namespace tercet::vulkan {

enum class MemoryUse {
  Shared,      ///< Tensors that the host maps.
  DeviceOnly,  ///< Tensors that the host reaches through staging memory.
  Staging,     ///< The source or target of a copy.
  Parameters,  ///< Uniforms, which the host only writes.
};

/// The most that Vulkan lets a device ask of a binding's offset, or of a flushed range.
inline constexpr std::size_t kBlockAlignment = 256;

class Block {
 public:
  Block(ContextPtr context, std::size_t bytes, MemoryUse use);

  VkBuffer buffer() const { return buffer_.get(); }

  /// Not for DeviceOnly memory. The GPU must not be using the range, nor the bytes around it up to
  /// the next multiples of kBlockAlignment.
  void write(std::span<const std::byte> from, std::size_t offset) const;
  void read(std::size_t offset, std::span<std::byte> to) const;

 private:
  void allocate(MemoryUse use);
  VkMappedMemoryRange atoms_around(std::size_t offset, std::size_t bytes) const;
  void invalidate(std::size_t offset, std::size_t bytes) const;

  ContextPtr context_;
  Handle<VkDeviceMemory> memory_;
  Handle<VkBuffer> buffer_;
  VkDeviceSize allocated_bytes_ = 0;
  std::optional<Mapping> mapping_;
  bool is_coherent_ = false;
};

}  // namespace tercet::vulkan
