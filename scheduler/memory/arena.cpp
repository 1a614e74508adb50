#include "scheduler/memory/arena.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <vector>

#include "core/tensor/buffer.hpp"

namespace tercet {
namespace {

// With more neighbours than this, a block goes on top of them all, so that time stays near linear.
constexpr std::size_t kMostNeighbours = 1024;

std::size_t end_of(const ArenaBlock& block) {
  return block.offset + (block.bytes + kHostAlignment - 1) / kHostAlignment * kHostAlignment;
}

// The blocks that have been placed, in a tree over their first steps that knows the latest last
// step below each node.
class PlacedBlocks {
 public:
  explicit PlacedBlocks(std::span<ArenaBlock> blocks)
      : by_start_(blocks.size()),
        place_(blocks.size()),
        blocks_(blocks),
        leaves_(std::bit_ceil(blocks.size())),
        latest_(2 * leaves_, -1) {
    std::iota(by_start_.begin(), by_start_.end(), 0);
    std::stable_sort(by_start_.begin(), by_start_.end(), [&](std::size_t a, std::size_t b) {
      return blocks[a].first_step < blocks[b].first_step;
    });
    for (std::size_t i = 0; i < by_start_.size(); ++i) place_[by_start_[i]] = i;
  }

  void add(std::size_t block) {
    for (std::size_t node = leaves_ + place_[block]; node > 0; node /= 2) {
      latest_[node] = std::max(latest_[node], blocks_[block].last_step);
    }
  }

  /// Those that are alive together with `block`, or else just over kMostNeighbours of them.
  std::vector<const ArenaBlock*> neighbours_of(const ArenaBlock& block) const {
    std::vector<const ArenaBlock*> found;
    collect(block, 1, 0, leaves_, found);
    return found;
  }

 private:
  void collect(const ArenaBlock& block, std::size_t node, std::size_t begin, std::size_t count,
               std::vector<const ArenaBlock*>& found) const {
    if (latest_[node] < block.first_step || found.size() > kMostNeighbours) return;
    const ArenaBlock& earliest = blocks_[by_start_[begin]];
    if (earliest.first_step > block.last_step) return;
    if (count == 1) return found.push_back(&earliest);
    collect(block, 2 * node, begin, count / 2, found);
    collect(block, 2 * node + 1, begin + count / 2, count / 2, found);
  }

  std::vector<std::size_t> by_start_;
  std::vector<std::size_t> place_;
  std::span<ArenaBlock> blocks_;
  std::size_t leaves_;
  std::vector<int> latest_;
};

std::size_t lowest_gap(std::vector<const ArenaBlock*> neighbours, std::size_t bytes) {
  std::sort(neighbours.begin(), neighbours.end(),
            [](const auto* a, const auto* b) { return a->offset < b->offset; });
  std::size_t offset = 0;
  for (const ArenaBlock* neighbour : neighbours) {
    if (offset + bytes <= neighbour->offset) break;
    offset = std::max(offset, end_of(*neighbour));
  }
  return offset;
}

template <class Order>
std::size_t pack_in_order(std::span<ArenaBlock> blocks, const Order& comes_first) {
  std::vector<std::size_t> order(blocks.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](std::size_t a, std::size_t b) { return comes_first(blocks[a], blocks[b]); });
  PlacedBlocks placed(blocks);
  std::size_t total = 0;
  for (const std::size_t number : order) {
    ArenaBlock& block = blocks[number];
    std::vector<const ArenaBlock*> neighbours = placed.neighbours_of(block);
    block.offset = neighbours.size() > kMostNeighbours
                       ? total
                       : lowest_gap(std::move(neighbours), block.bytes);
    total = std::max(total, end_of(block));
    placed.add(number);
  }
  return total;
}

// What is alive at the busiest step, which no packing can go below.
std::size_t peak_of(std::span<const ArenaBlock> blocks) {
  if (blocks.empty()) return 0;
  // At the start of each step.
  std::vector<std::ptrdiff_t> changes(
      std::ranges::max(blocks, {}, &ArenaBlock::last_step).last_step + 2);
  for (const ArenaBlock& block : blocks) {
    const auto bytes = static_cast<std::ptrdiff_t>(end_of(block) - block.offset);
    changes[block.first_step] += bytes;
    changes[block.last_step + 1] -= bytes;
  }
  std::partial_sum(changes.begin(), changes.end(), changes.begin());
  return std::ranges::max(changes);
}

}  // namespace

// Each block takes the lowest gap. No one order is best for every graph, so up to three are tried.
std::size_t pack_arena(std::span<ArenaBlock> blocks) {
  using Order = bool (*)(const ArenaBlock&, const ArenaBlock&);
  const Order largest = [](const ArenaBlock& a, const ArenaBlock& b) { return a.bytes > b.bytes; };
  const Order earliest = [](const ArenaBlock& a, const ArenaBlock& b) {
    return a.first_step < b.first_step;
  };
  const Order longest = [](const ArenaBlock& a, const ArenaBlock& b) {
    return a.last_step - a.first_step > b.last_step - b.first_step;
  };

  std::size_t best = pack_in_order(blocks, largest);
  std::vector<ArenaBlock> trial(blocks.begin(), blocks.end());
  const std::size_t least = peak_of(blocks);
  for (const Order order : {earliest, longest}) {
    if (best == least) break;
    const std::size_t total = pack_in_order(trial, order);
    if (total >= best) continue;
    best = total;
    std::copy(trial.begin(), trial.end(), blocks.begin());
  }
  return best;
}

Arena::Arena(std::vector<ArenaBlock> blocks, std::vector<Extent> sizes, std::size_t alignment)
    : sizes_(std::move(sizes)), alignment_(alignment), example_{std::move(blocks)} {
  set_sizes(example_, {});
  example_.bytes = pack_arena(example_.blocks);
  if (std::ranges::all_of(sizes_, &Extent::is_fixed)) {
    sizes_.clear();
    return;
  }
  example_waste_ =
      static_cast<double>(example_.bytes + 1) / static_cast<double>(peak_of(example_.blocks) + 1);
  note_stacking();
}

void Arena::set_sizes(ArenaLayout& layout, const ExtentValues& extents) const {
  for (std::size_t i = 0; i < sizes_.size(); ++i)
    layout.blocks[i].bytes = (extents(sizes_[i]) + alignment_ - 1) & ~(alignment_ - 1);
}

void Arena::note_stacking() {
  constexpr std::size_t kMostBelowEach = 64;
  std::vector<ArenaBlock>& blocks = example_.blocks;
  upwards_.resize(blocks.size());
  std::iota(upwards_.begin(), upwards_.end(), 0);
  std::ranges::stable_sort(upwards_, {}, [&](int block) { return blocks[block].offset; });
  PlacedBlocks placed(blocks);
  for (const int block : upwards_) {
    const std::vector<const ArenaBlock*> neighbours = placed.neighbours_of(blocks[block]);
    for (const ArenaBlock* each : neighbours)
      below_.push_back(static_cast<int>(each - blocks.data()));
    below_ends_.push_back(below_.size());
    placed.add(block);
    if (neighbours.size() > kMostNeighbours || below_.size() > kMostBelowEach * blocks.size()) {
      upwards_ = below_ = {};
      return;
    }
  }
}

ArenaLayout Arena::layout_at(const ExtentValues& extents) const {
  // Below this, what a fresh packing could save is not worth its time.
  constexpr std::size_t kSmallArena = std::size_t{1} << 20;
  constexpr double kToleratedWaste = 1.1;
  ArenaLayout layout = example_;
  if (sizes_.empty()) return layout;
  set_sizes(layout, extents);
  layout.bytes = 0;
  for (std::size_t i = 0, edge = 0; i < upwards_.size(); ++i) {
    ArenaBlock& block = layout.blocks[upwards_[i]];
    for (block.offset = 0; edge < below_ends_[i]; ++edge)
      block.offset = std::max(block.offset, end_of(layout.blocks[below_[edge]]));
    layout.bytes = std::max(layout.bytes, end_of(block));
  }
  const auto is_wasteful = [&] {
    return static_cast<double>(layout.bytes) >
           kToleratedWaste * example_waste_ * static_cast<double>(peak_of(layout.blocks));
  };
  if (upwards_.empty() || (layout.bytes > kSmallArena && is_wasteful()))
    layout.bytes = pack_arena(layout.blocks);
  return layout;
}

}  // namespace tercet
