// From one sparse pattern to another, on the host.
#pragma once

#include "api/layouts/structure.hpp"

namespace tercet::layouts {

/// The structure of `host`'s elements in the layout, shape and blocks of `target`. Its values are
/// the old elements in `order`, where -1 is a zero, and then the sum of each segment of `offsets`.
/// A pattern with duplicates must not be put into blocks.
Derived recode(const Pattern& host, Pattern target, DataType index_type);

}  // namespace tercet::layouts
