// Turning one CSR matrix into CSC, or the other way round, on the host.
#pragma once

#include "api/layouts/grouping.hpp"

namespace tercet::layouts {

/// The offsets that a matrix without blocks has in the other layout.
HostIndices crossing_offsets(const Pattern& host);

/// What group() gives for that layout, several times faster.
Grouping group_across(const Pattern& host);

}  // namespace tercet::layouts
