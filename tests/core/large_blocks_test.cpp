#include "core/tensor/large_blocks.hpp"

#include <gtest/gtest.h>
#include <malloc.h>

#include <cstring>

#include "core/tensor/buffer.hpp"

namespace tercet {
namespace {

std::size_t bytes_in_use() { return mallinfo2().hblkhd + mallinfo2().uordblks; }

TEST(LargeBlocks, AreUsedAgainButNeverByTwoAtOnce) {
  const BufferPtr held = allocate_host(kLargeBlockBytes + 1);
  const std::size_t before = bytes_in_use();
  const std::byte* const released = allocate_host(kLargeBlockBytes + 1)->host_data();
  EXPECT_GT(bytes_in_use(), before + kLargeBlockBytes);

  const BufferPtr longer = allocate_host(kLargeBlockBytes + 4096);
  EXPECT_EQ(longer->host_data(), released);
  std::memset(longer->host_data(), 1, longer->size());
  EXPECT_NE(allocate_host(longer->size())->host_data(), released);
}

TEST(LargeBlocks, AreFreedWhenAnotherSizeIsWanted) {
  allocate_host(16 * kLargeBlockBytes);
  const std::size_t with_kept_block = bytes_in_use();
  const BufferPtr smaller = allocate_host(kLargeBlockBytes);
  EXPECT_LT(bytes_in_use(), with_kept_block - 8 * kLargeBlockBytes);
}

}  // namespace
}  // namespace tercet
