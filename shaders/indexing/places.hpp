// What the gather and scatter kernels share: finding places, and tables too large for one binding.
#pragma once

#include <cstdint>
#include <span>

#include "core/kernels/primitive.hpp"
#include "shaders/launch/pass.hpp"

namespace tercet::shaders {

/// The host's side of places.shader.
struct PlaceFinder {
  /// `spec` has the indices from input 1 on, evenly spaced in one buffer, as lowering leaves them.
  /// Throws ErrorCode::Unsupported if places in `table` do not fit 32 bits.
  PlaceFinder(const Indexing& indexing, const KernelSpec& spec, const View& table);

  /// Begins a launch, with the operands `indices` and `status`. Places count from `origin`.
  ShaderLaunch launch_for(std::span<const Range> picks, std::int64_t origin) const;

  View walk;     ///< The places for indices of 0.
  View indices;  ///< The first index of each pick.
  std::int64_t index_step = 0;
  Dims extents;
  Dims strides;
};

/// A table is bound a slab at a time, and each dispatch passes over the elements outside its slab.
/// This is the last work axis, along which make_pass() cuts the table into slabs.
WorkAxis slab_axis(const View& table);
View slab_of(const View& table, Range range);

/// The elements in a 128-bit access.
int lanes_of(DataType type);

}  // namespace tercet::shaders
