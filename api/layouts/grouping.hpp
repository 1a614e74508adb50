// Sorting a pattern's elements into lines, on the host.
#pragma once

#include <bitset>

#include "api/layouts/structure.hpp"

namespace tercet::layouts {

using AxisSet = std::bitset<kMaxRank>;

/// The axes [from, to).
AxisSet axes_between(int from, int to);

/// An element's line is its row-major number over one set of axes, and its position over another.
struct Ordering {
  AxisSet lines{};
  AxisSet positions{};
  bool by_entries = false;  ///< Takes a block as one element, and counts in blocks.
  /// Counts the last two axes in blocks of this shape. The place in the block ends the position.
  Dims into_blocks{};
};

struct Grouping {
  HostIndices offsets;
  HostIndices positions;
  HostIndices order;  ///< Undefined if the layout has that order already.
};

/// The extents that an Ordering counts in. A jagged tensor's is that of its longest row.
Dims extents_for(const Pattern& host, const Ordering& ordering);
std::int64_t product_over(const Dims& extents, AxisSet axes);

/// Elements with the same line and position keep their order.
Grouping group(const Pattern& host, const Ordering& ordering);

/// Whether the elements of every pattern like this one are stored in that order.
bool is_in_order(const Pattern& pattern, const Ordering& ordering);

/// Each element's index along `axes`, as [axes, elements], in a type that holds `most`.
Tensor list_coordinates(const Pattern& host, AxisSet axes, bool by_entries, std::int64_t most);

// These two use a structure's own arrays where they serve, and else keep what the host derives.
Derived lines_of(const Structure& structure, const Ordering& ordering);
/// As [elements, axes].
Tensor coordinates_of(const Structure& structure, AxisSet axes, bool by_entries,
                      const Tensor& values);

}  // namespace tercet::layouts
