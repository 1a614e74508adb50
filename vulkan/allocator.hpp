// Tensors' memory. Small ones share blocks, since a device may allow only 4096 allocations.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "shaders/driver/buffer_pool.hpp"
#include "shaders/driver/gpu_driver.hpp"
#include "vulkan/block.hpp"
#include "vulkan/serial_number.hpp"

namespace tercet::vulkan {

class Arena;

/// A range of a block, or a buffer of the application's. It may be destroyed on any thread, and a
/// block goes with its last range.
class Memory final : public GpuMemory {
 public:
  Memory(std::shared_ptr<Arena> arena, std::size_t offset, std::size_t bytes);
  explicit Memory(const CallersBuffer& callers);
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;
  ~Memory() override;

  /// Not for the application's buffers.
  const Block& block() const;
  VkBuffer buffer() const { return buffer_; }
  bool allows(VkBufferUsageFlags usage) const { return (usage_ & usage) == usage; }
  std::size_t offset() const { return offset_; }

  const std::uint64_t serial_number = next_serial_number();

 private:
  std::shared_ptr<Arena> arena_;
  VkBuffer buffer_;
  VkBufferUsageFlags usage_ = ~VkBufferUsageFlags{0};
  std::size_t offset_ = 0;
  std::size_t bytes_ = 0;
};

class Allocator {
 public:
  Allocator(ContextPtr context, MemoryUse use) : context_(std::move(context)), use_(use) {}

  std::unique_ptr<Memory> allocate(std::size_t bytes);

 private:
  ContextPtr context_;
  MemoryUse use_;
  std::vector<std::weak_ptr<Arena>> arenas_;
};

}  // namespace tercet::vulkan
