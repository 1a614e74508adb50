#include "core/tensor/large_blocks.hpp"

#include <malloc.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <mutex>
#include <utility>

#include "core/base/fences.hpp"

namespace tercet {
namespace {

constexpr std::size_t kHugePage = std::size_t{2} << 20;
constexpr std::size_t kMostKeptBytes = std::size_t{256} << 20;
constexpr std::size_t kMostHeldBytes = std::size_t{64} << 20;  // As much as glibc's malloc holds.

struct KeptBlock {
  // This slows the next write to each page, so the block that is likeliest to be used is spared.
  void offer_to_system() {
    if (data != nullptr && !std::exchange(is_offered, true)) madvise(data, bytes, MADV_FREE);
  }

  std::byte* data = nullptr;
  std::size_t bytes = 0;
  bool is_offered = false;
};

// Nobody waits for the lock, which a forked child may find held for good.
constinit std::mutex kept_mutex;
// The latest first. A decoder gives two of one size for each layer.
constinit std::array<KeptBlock, 32> kept_blocks;

std::size_t in_whole_pages(std::size_t bytes) {
  return (bytes + kHugePage - 1) / kHugePage * kHugePage;
}

// The system may promise more than it has, and then kill the process that uses it.
bool could_fit(std::size_t bytes) {
  struct sysinfo system {};
  return sysinfo(&system) != 0 || bytes / system.mem_unit <= system.totalram + system.totalswap;
}

std::byte* take_kept_block(std::size_t bytes) {
  const std::unique_lock lock(kept_mutex, std::try_to_lock);
  if (!lock) return nullptr;
  auto* const found = std::ranges::find(kept_blocks, bytes, &KeptBlock::bytes);
  if (found != kept_blocks.end()) {
    std::rotate(found, found + 1, kept_blocks.end());
    return std::exchange(kept_blocks.back(), {}).data;
  }
  for (KeptBlock& block : kept_blocks) std::free(std::exchange(block, {}).data);
  return nullptr;
}

}  // namespace

std::byte* allocate_large_block(std::size_t bytes) {
  const std::size_t rounded = in_whole_pages(bytes);
  std::byte* block = take_kept_block(rounded);
  if (block == nullptr) {
    if (!could_fit(bytes)) return nullptr;
    block = static_cast<std::byte*>(memalign(kHugePage, rounded));
    if (block == nullptr) return nullptr;
    madvise(block, bytes, MADV_HUGEPAGE);
  }
  fence_around(block, rounded, block, bytes);
  return block;
}

void release_large_block(std::byte* block, std::size_t bytes) noexcept {
  const std::unique_lock lock(kept_mutex, std::try_to_lock);
  if (!lock || bytes > kMostKeptBytes) return std::free(block);
  fence_around(block, in_whole_pages(bytes), block, 0);
  std::free(std::exchange(kept_blocks.back(), {block, in_whole_pages(bytes)}).data);
  std::rotate(kept_blocks.begin(), kept_blocks.end() - 1, kept_blocks.end());
  std::size_t total = 0;
  for (KeptBlock& kept : kept_blocks) {
    total += kept.bytes;
    if (total > kMostKeptBytes) std::free(std::exchange(kept, {}).data);
    if (&kept != kept_blocks.data() || kept.bytes > kMostHeldBytes) kept.offer_to_system();
  }
}

}  // namespace tercet
