// Packing blocks with known lifetimes into one buffer.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/extents/extent_values.hpp"

namespace tercet {

struct ArenaBlock {
  std::size_t bytes = 0;
  int first_step = 0;
  int last_step = 0;       ///< It is alive in both.
  std::size_t offset = 0;  ///< The result: a multiple of kHostAlignment.
};

/// Sets the offsets so that blocks that are alive together do not overlap. Returns the bytes
/// needed.
std::size_t pack_arena(std::span<ArenaBlock> blocks);

struct ArenaLayout {
  std::vector<ArenaBlock> blocks{};
  std::size_t bytes = 0;
};

/// Blocks whose sizes may be symbolic. They are packed for the example, and at other extents each
/// keeps its place above those that it lay above, which is far quicker than packing them again.
class Arena {
 public:
  Arena() = default;
  /// `blocks` give the lifetimes. Offsets are multiples of `alignment`, which kHostAlignment
  /// divides.
  Arena(std::vector<ArenaBlock> blocks, std::vector<Extent> sizes, std::size_t alignment);

  ArenaLayout layout_at(const ExtentValues& extents) const;

 private:
  void set_sizes(ArenaLayout& layout, const ExtentValues& extents) const;
  void note_stacking();

  std::vector<Extent> sizes_;
  std::size_t alignment_ = 1;
  ArenaLayout example_;
  double example_waste_ = 1;  // Its bytes over the least that any packing needs.
  // Each block from the lowest up, and those below it that are alive with it. Empty if there are
  // too many.
  std::vector<int> upwards_;
  std::vector<int> below_;
  std::vector<std::size_t> below_ends_;
};

}  // namespace tercet
