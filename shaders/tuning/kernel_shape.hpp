// What a tuner may choose for a kernel. No choice changes the order of a sum.
#pragma once

#include <array>
#include <cstdint>

namespace tercet::shaders {

/// The results that one invocation of a product keeps in registers. For a convolution, the rows are
/// pixels and the columns are channels. Zeros leave the choice to the planner.
struct TileShape {
  int rows = 0;
  int columns = 0;

  friend bool operator==(const TileShape&, const TileShape&) = default;
};

/// The default group is Arm's advice for a Mali.
struct KernelShape {
  std::uint32_t group_size = 64;
  TileShape tile{};

  friend bool operator==(const KernelShape&, const KernelShape&) = default;
};

inline constexpr std::array<std::uint32_t, 5> kGroupSizes{16, 32, 64, 128, 256};
inline constexpr std::array<TileShape, 6> kTileShapes{
    {{4, 4}, {4, 8}, {8, 4}, {8, 8}, {4, 16}, {8, 16}}};

}  // namespace tercet::shaders
