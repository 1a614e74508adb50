#include "scheduler/memory/buffer_assignment.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <new>
#include <random>

#include "planning.hpp"
#include "scheduler/memory/arena.hpp"
#include "support/every_device.hpp"
#include "support/tensors.hpp"

namespace {
std::atomic<std::int64_t> heap_allocations{0};
}  // namespace

// Not inlined, or GCC takes free() for a mismatch with new.
[[gnu::noinline]] void* operator new(std::size_t bytes) {
  ++heap_allocations;
  if (void* memory = std::malloc(std::max<std::size_t>(bytes, 1))) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*bytes*/) noexcept {
  std::free(memory);
}

namespace tercet::testing {
namespace {

using Tensors = std::vector<Tensor>;

TERCET_DEVICE_SUITE(Memory, cpu_and_one_gpu());

std::size_t largest_live_set(const std::vector<ArenaBlock>& blocks) {
  std::vector<std::size_t> live(blocks.size() + 64);
  for (const ArenaBlock& block : blocks) {
    for (int step = block.first_step; step <= block.last_step; ++step) live[step] += block.bytes;
  }
  return *std::max_element(live.begin(), live.end());
}

bool overlaps_an_earlier_block(const ArenaBlock& a, const std::vector<ArenaBlock>& blocks) {
  return std::any_of(blocks.data(), &a, [&](const ArenaBlock& b) {
    return b.last_step >= a.first_step && a.offset < b.offset + b.bytes &&
           b.offset < a.offset + a.bytes;
  });
}

TEST(Arena, KeepsLiveBlocksApartWithinAFifthOfTheLargestLiveSet) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 300; ++trial) {
    // As in a network: most values die at once, and some skip far ahead.
    std::vector<ArenaBlock> blocks(5 + random() % 100);
    for (int step = 0; step < std::ssize(blocks); ++step) {
      const int life = random() % 5 == 0 ? 2 + static_cast<int>(random() % 20) : 1;
      blocks[step] = {(kHostAlignment << random() % 8) * (1 + random() % 3), step, step + life};
    }
    const std::size_t total = pack_arena(blocks);
    ASSERT_LE(total * 5, largest_live_set(blocks) * 6) << trial;
    for (const ArenaBlock& a : blocks) {
      ASSERT_LE(a.offset + a.bytes, total);
      ASSERT_FALSE(overlaps_an_earlier_block(a, blocks)) << trial;
    }
  }
}

TEST(Arena, KeepsLiveBlocksApartAtOtherExtents) {
  std::mt19937 random(2);
  for (int trial = 0; trial < 50; ++trial) {
    SymbolTable symbols;
    const Extent length = symbols.add_symbol(2 + trial);
    std::vector<ArenaBlock> lifetimes;
    std::vector<Extent> sizes;
    for (int step = 0; step < 40; ++step) {
      lifetimes.push_back({0, step, step + static_cast<int>(1 + random() % 6)});
      sizes.push_back(std::array{Extent(5000), length * 384, length * length * 12}[random() % 3]);
    }
    const Arena arena(lifetimes, sizes, kHostAlignment);
    for (const std::int64_t other : {2, 33, 700}) {
      ExtentValues extents(symbols);
      extents.set(length, other);
      ASSERT_TRUE(extents.evaluate_first(symbols.size()));
      const ArenaLayout layout = arena.layout_at(extents);
      for (const ArenaBlock& a : layout.blocks) {
        ASSERT_GE(a.bytes, extents(sizes[a.first_step]));
        ASSERT_LE(a.offset + a.bytes, layout.bytes);
        ASSERT_FALSE(overlaps_an_earlier_block(a, layout.blocks)) << trial;
      }
    }
  }
}

TEST(Arena, TakesThousandsOfBlocksThatAreAllAlive) {
  std::vector<ArenaBlock> blocks(3000, {kHostAlignment, 0, 1});
  EXPECT_EQ(pack_arena(blocks), blocks.size() * kHostAlignment);
}

TEST(BufferAssignment, AMapOverwritesAnInputOnlyIfItReadsItInStep) {
  const auto arena_for = [](bool is_transposed) {
    const auto chain = [=](const Tensors& x) {
      const Tensor first = concat({x[0], x[0]}, 0);
      const Tensor second = exp(is_transposed ? transpose(first) : first);
      return Tensors{concat({second, second}, 0)};
    };
    return assign_buffers(schedule_of(chain, {noise({16, 32}, 1)}))
        .arenas[kHost]
        .layout_at({})
        .bytes;
  };
  EXPECT_EQ(arena_for(false), sizeof(float) * 32 * 32);
  EXPECT_EQ(arena_for(true), 2 * sizeof(float) * 32 * 32);
}

TEST(BufferAssignment, FusingALongSumOfBranchesDoesNotKeepThemAllAlive) {
  const auto total = [](const Tensors& x) {
    Tensor result = x[0];
    for (int branch = 0; branch < 30; ++branch)
      result = result + matmul(x[0], noise({32, 32}, branch));
    return Tensors{result};
  };
  EXPECT_LE(
      assign_buffers(schedule_of(total, {noise({32, 32}, 1)})).arenas[kHost].layout_at({}).bytes,
      3 * sizeof(float) * 32 * 32);
}

TEST_P(Memory, ARepeatedRunIntoBoundOutputsAllocatesAndCompilesNothing) {
  const Tensor weights = noise({64, 64}, 1);
  const auto layers = [&](const Tensor& x) {
    const Tensor hidden = tanh(matmul(x, weights.to(x.device())));
    return hidden / sum(abs(hidden), {1}, true);
  };
  const Tensors inputs{noise({300, 64}, 2)};
  const Tensors outputs{Tensor::empty(inputs[0].info())};
  SessionOptions options = strict_options();
  options.threads = 1;  // A worker allocates its scratch whenever it first happens to help.
  const Session session(Graph::capture(layers, {inputs[0].info()}), options);
  session.run_into(inputs, outputs);

  const DeviceCounters before = device().counters();
  const std::int64_t heap_before = heap_allocations;
  session.run_into(inputs, outputs);
  const std::int64_t heap_used = heap_allocations - heap_before;
  const DeviceCounters after = device().counters();
  EXPECT_EQ(after.allocations, before.allocations);
  EXPECT_EQ(after.compiles + after.cache_hits, before.compiles + before.cache_hits);
  EXPECT_TRUE(heap_used == 0 || GetParam().name != "cpu")
      << heap_used;  // Drivers use the heap too.
  EXPECT_TRUE(same_bits(outputs[0], layers(inputs[0].to(device()))));
}

}  // namespace
}  // namespace tercet::testing
