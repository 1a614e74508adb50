// What a tuner may choose for a kernel. No choice changes the order of a sum.
#pragma once

#include <array>
#include <cstdint>

namespace tercet::shaders {

/// The results that one invocation of a matmul keeps in registers. For a blocked convolution,
/// the rows are pixels and the columns are channels.
struct TileShape {
  int rows = 4;
  int columns = 4;

  friend bool operator==(const TileShape&, const TileShape&) = default;
};

/// The defaults are Arm's advice for a Mali.
struct KernelShape {
  std::uint32_t group_size = 64;
  TileShape tile{};

  friend bool operator==(const KernelShape&, const KernelShape&) = default;
};

inline constexpr std::array<std::uint32_t, 5> kGroupSizes{16, 32, 64, 128, 256};
inline constexpr std::array<TileShape, 6> kTileShapes{
    {{4, 4}, {4, 8}, {8, 4}, {8, 8}, {4, 16}, {8, 16}}};

}  // namespace tercet::shaders
