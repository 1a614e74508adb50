// Packing blocks with known lifetimes into one buffer.
#pragma once

#include <cstddef>
#include <span>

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

}  // namespace tercet
