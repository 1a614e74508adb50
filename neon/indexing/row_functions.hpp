// Copying rows, or combining them with the rows that are there.
#pragma once

#include <cstddef>
#include <functional>

#include "neon/indexing/places.hpp"

namespace tercet::neon {

/// Takes the rows in order. Both sides have as many, of one length.
using RowFunction = std::function<void(const std::byte* from, const Rows& sources, std::byte* to,
                                       const Rows& targets)>;

RowFunction row_function(ScatterOp op, DataType type);

}  // namespace tercet::neon
