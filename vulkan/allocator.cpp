#include "vulkan/allocator.hpp"

#include <algorithm>
#include <bit>
#include <iterator>
#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include "core/base/fail.hpp"

namespace tercet::vulkan {
namespace {

constexpr std::size_t kSharedBlockBytes = std::size_t{8} << 20;
/// Anything larger gets a block of its own.
constexpr std::size_t kMaxSharedBytes = kSharedBlockBytes / 4;
/// Of the device's allocations, left for parameters and staging.
constexpr std::size_t kReservedAllocations = 64;

}  // namespace

/// A block, and which parts of it are free.
class Arena {
 public:
  Arena(const ContextPtr& context, std::size_t bytes, MemoryUse use)
      : block_(context, bytes, use), free_{{0, bytes}} {}

  const Block& block() const { return block_; }

  /// The offset of the first free range that is large enough.
  std::optional<std::size_t> take(std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    const auto range = std::find_if(free_.begin(), free_.end(),
                                    [&](const auto& free) { return free.second >= bytes; });
    if (range == free_.end()) return std::nullopt;
    const auto [offset, size] = *range;
    if (size > bytes) free_.emplace(offset + bytes, size - bytes);
    free_.erase(range);
    return offset;
  }

  void give_back(std::size_t offset, std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    const auto range = free_.emplace(offset, bytes).first;
    merge_with_next(range);
    if (range != free_.begin()) merge_with_next(std::prev(range));
  }

 private:
  using Ranges = std::map<std::size_t, std::size_t>;  // From offset to size.

  void merge_with_next(Ranges::iterator range) {
    const auto next = std::next(range);
    if (next == free_.end() || range->first + range->second != next->first) return;
    range->second += next->second;
    free_.erase(next);
  }

  Block block_;
  std::mutex mutex_;
  Ranges free_;
};

Memory::Memory(std::shared_ptr<Arena> arena, std::size_t offset, std::size_t bytes)
    : arena_(std::move(arena)), buffer_(block().buffer()), offset_(offset), bytes_(bytes) {}

Memory::Memory(const CallersBuffer& callers)
    : buffer_(std::bit_cast<VkBuffer>(callers.handle)), usage_(callers.flags) {}

Memory::~Memory() {
  if (arena_) arena_->give_back(offset_, bytes_);
}

const Block& Memory::block() const { return arena_->block(); }

std::unique_ptr<Memory> Allocator::allocate(std::size_t bytes) {
  const bool shares = bytes <= kMaxSharedBytes;
  if (shares) bytes = (bytes + kBlockAlignment - 1) / kBlockAlignment * kBlockAlignment;

  std::erase_if(arenas_, [](const std::weak_ptr<Arena>& arena) { return arena.expired(); });
  if (shares) {
    for (const std::weak_ptr<Arena>& weak : arenas_) {
      const std::shared_ptr<Arena> arena = weak.lock();
      if (!arena) continue;
      if (const auto offset = arena->take(bytes)) {
        return std::make_unique<Memory>(arena, *offset, bytes);
      }
    }
  }

  const FoundDevice& device = context_->found();
  const std::size_t max_allocations = device.properties.limits.maxMemoryAllocationCount;
  if (arenas_.size() + kReservedAllocations >= max_allocations) {
    fail(ErrorCode::OutOfMemory, "{}: all of its {} memory allocations are in use",
         device.info.name, max_allocations);
  }
  const auto arena = std::make_shared<Arena>(context_, shares ? kSharedBlockBytes : bytes, use_);
  arenas_.push_back(arena);
  return std::make_unique<Memory>(arena, arena->take(bytes).value(), bytes);
}

}  // namespace tercet::vulkan
