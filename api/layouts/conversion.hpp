// The parts of to_layout() that operators use too.
#pragma once

#include "api/layouts/arrays.hpp"
#include "api/layouts/structure.hpp"

namespace tercet::layouts {

/// The values with one axis for all elements, or all entries, before the dense ones.
Tensor flat_values(const Tensor& x, bool by_entries = false);
/// The inverse, by elements.
Tensor shaped_values(const Pattern& pattern, const Tensor& elements);
/// [N, C, ...] as [N, blocks, ..., width].
Tensor in_blocks_of_channels(const Tensor& x, std::int64_t width);
/// `rest` stands where a sparse x has no entry.
Tensor sparse_to_strided(const Tensor& x, std::int64_t rest = 0);

}  // namespace tercet::layouts
