// How views lie in a GPU's memory, for the families to arrange and cost their work.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "core/tensor/view.hpp"
#include "shaders/launch/pass.hpp"

namespace tercet::shaders {

/// The widest access, and the one that Mali prefers.
inline constexpr std::size_t kQuadBytes = 16;

/// For a count that is not negative.
constexpr std::int64_t divide_up(std::int64_t count, std::int64_t divisor) {
  return (count + divisor - 1) / divisor;
}

/// The permutation that orders the axes from the longest stride to the shortest.
Dims axes_by_stride(const View& view);

/// The bytes that move when `view` is walked in row-major order, counting whole cache lines.
double memory_traffic(const View& view);

/// Whether its last axis is made of whole fours of neighbours, which each start at a multiple of 4.
bool has_aligned_fours(const View& view);

/// The text that defines four_of_`buffer`(). See elements/four_floats.shader.
std::string four_floats_of(const std::string& buffer, const View& view, bool are_whole);

/// Axes for make_pass() that may be cut anywhere.
std::vector<WorkAxis> work_axes(const Dims& shape);

}  // namespace tercet::shaders
