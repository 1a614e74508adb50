// Copies between any two layouts. Kernels stage through it whatever is not contiguous.
#pragma once

#include <cstddef>

#include "tercet/dims.hpp"

namespace tercet::neon {

/// Copies a box of `extents`, whose elements have 1, 2, 4, 8 or 16 bytes. Strides are in elements.
/// The two sides are apart, or the very same. It is meant for boxes that fit the cache if it must
/// transpose.
void copy_strided(const std::byte* from, const Dims& from_strides, std::byte* to,
                  const Dims& to_strides, const Dims& extents, std::size_t element_size);

}  // namespace tercet::neon
