// Fusing a map into the store of the matmul or convolution before it.
#pragma once

#include "scheduler/fusion/schedule.hpp"

namespace tercet {

/// Where a map alone reads a product, element for element.
void fuse_stores(Schedule& schedule, const FusionRules& rules);

/// A map whose result is only the end of a Concat along the first axis writes it there, as a
/// decoder's new keys go into its cache.
void fuse_appends(Schedule& schedule, const FusionRules& rules);

}  // namespace tercet
