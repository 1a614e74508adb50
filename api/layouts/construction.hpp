// Checked patterns with no arrays yet, for constructors, conversions and captures.
#pragma once

#include "api/layouts/pattern.hpp"

namespace tercet::layouts {

Pattern sparse_pattern(Layout layout, const Dims& shape, int dense_rank, const Dims& block);
Pattern channel_pattern(const Dims& shape, const Dims& block);

/// `given`, or if that is Undefined `otherwise`, or else int64.
DataType chosen_index_type(DataType given, DataType otherwise);

}  // namespace tercet::layouts
