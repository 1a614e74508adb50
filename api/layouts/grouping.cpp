#include "api/layouts/grouping.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "core/base/fail.hpp"
#include "tercet/functions.hpp"

namespace tercet::layouts {
namespace {

using Coordinates = std::array<std::int64_t, kMaxRank>;

std::int64_t element_count(const Pattern& pattern, bool by_entries) {
  return pattern.batch().product() * pattern.entries * (by_entries ? 1 : pattern.block_size());
}

template <class Visitor>
void for_each_compressed(const Pattern& pattern, bool by_entries, const Visitor& visit) {
  const HostIndices offsets(pattern.offsets);
  const HostIndices indices(pattern.indices);
  const int row = pattern.rank() - 2;
  const int column = row + 1;
  const bool by_columns = is_by_columns(pattern.layout);
  const Dims block = has_blocks(pattern.layout) && !by_entries ? pattern.block : Dims{1, 1};
  const std::int64_t lines = pattern.offsets.shape().back() - 1;
  Coordinates at{};
  std::int64_t number = 0;
  for (std::int64_t matrix = 0, count = pattern.batch().product(); matrix < count; ++matrix) {
    std::int64_t rest = matrix;
    for (int axis = row - 1; axis >= 0; rest /= pattern.shape[axis--])
      at[axis] = rest % pattern.shape[axis];
    for (std::int64_t line = 0, entry = 0; line < lines; ++line) {
      for (const std::int64_t end = offsets[matrix * (lines + 1) + line + 1]; entry < end;
           ++entry) {
        const std::int64_t index = indices[matrix * pattern.entries + entry];
        for (std::int64_t i = 0; i < block[0]; ++i) {
          at[row] = (by_columns ? index : line) * block[0] + i;
          for (std::int64_t j = 0; j < block[1]; ++j) {
            at[column] = (by_columns ? line : index) * block[1] + j;
            visit(number++, at);
          }
        }
      }
    }
  }
}

// Calls `visit(number, coordinates)` in the order of storage.
template <class Visitor>
void for_each_element(const Pattern& pattern, bool by_entries, const Visitor& visit) {
  if (is_compressed(pattern.layout)) return for_each_compressed(pattern, by_entries, visit);
  const HostIndices offsets(pattern.offsets);
  const HostIndices indices(pattern.indices);
  Coordinates at{};
  for (std::int64_t entry = 0; entry < pattern.entries; ++entry) {
    if (pattern.layout == Layout::Jagged) {
      while (offsets[at[0] + 1] <= entry) ++at[0];
      at[1] = entry - offsets[at[0]];
    } else {
      for (int axis = 0; axis < pattern.rank(); ++axis)
        at[axis] = indices[axis * pattern.entries + entry];
    }
    visit(entry, at);
  }
}

// An element's line and position.
class Keys {
 public:
  Keys(const Dims& extents, const Ordering& ordering)
      : rank_(extents.size()), block_(ordering.into_blocks) {
    std::int64_t line_step = 1;
    std::int64_t position_step = block_.product();
    for (int axis = rank_ - 1; axis >= 0; --axis) {
      if (ordering.lines[axis]) lines_[axis] = std::exchange(line_step, line_step * extents[axis]);
      if (ordering.positions[axis])
        positions_[axis] = std::exchange(position_step, position_step * extents[axis]);
    }
  }

  [[gnu::always_inline]] void find(const Coordinates& at, std::int64_t& line,
                                   std::int64_t& position) const {
    const int whole = rank_ - block_.size();
    std::int64_t own_line = 0;
    std::int64_t own_position = 0;
    for (int axis = 0; axis < rank_; ++axis) {
      const std::int64_t index = axis < whole ? at[axis] : at[axis] / block_[axis - whole];
      own_line += index * lines_[axis];
      own_position += index * positions_[axis];
    }
    if (whole < rank_)
      own_position += at[whole] % block_[0] * block_[1] + at[whole + 1] % block_[1];
    line = own_line;
    position = own_position;
  }

 private:
  int rank_;
  Dims block_;
  Coordinates lines_{};
  Coordinates positions_{};
};

// Some elements in a row. Loops over them are tight enough to keep many cache misses in flight.
struct Batch {
  static constexpr int kMost = 256;

  std::int64_t first = 0;
  int size = 0;
  std::array<std::int64_t, kMost> lines;
  std::array<std::int64_t, kMost> positions;
};

void for_each_batch(const Pattern& host, const Keys& keys, bool by_entries,
                    const std::function<void(Batch&)>& visit) {
  Batch batch;
  for_each_element(host, by_entries, [&](std::int64_t number, const Coordinates& at) {
    keys.find(at, batch.lines[batch.size], batch.positions[batch.size]);
    if (++batch.size < Batch::kMost) return;
    visit(batch);
    batch.first = number + 1;
    batch.size = 0;
  });
  visit(batch);
}

// Advances the cursor of each element's line, which is the offset after the line's own. Each line
// becomes the place that its cursor had.
void take_places(Batch& batch, const HostIndices& offsets) {
  for (int i = 0; i < batch.size; ++i) offsets.prefetch(batch.lines[i] + 1);
  for (int i = 0; i < batch.size; ++i) {
    const std::int64_t next = batch.lines[i] + 1;
    batch.lines[i] = offsets[next];
    offsets.set(next, batch.lines[i] + 1);
  }
}

void sort_lines(const Grouping& grouping) {
  std::vector<std::pair<std::int64_t, std::int64_t>> elements;
  for (std::int64_t line = 0, lines = grouping.offsets.size() - 1; line < lines; ++line) {
    const std::int64_t begin = grouping.offsets[line];
    const std::int64_t end = grouping.offsets[line + 1];
    std::int64_t i = begin + 1;
    while (i < end && grouping.positions[i - 1] <= grouping.positions[i]) ++i;
    if (i >= end) continue;
    elements.resize(end - begin);
    for (i = begin; i < end; ++i) elements[i - begin] = {grouping.positions[i], grouping.order[i]};
    std::sort(elements.begin(), elements.end());
    for (i = begin; i < end; ++i) {
      grouping.positions.set(i, elements[i - begin].first);
      grouping.order.set(i, elements[i - begin].second);
    }
  }
}

// Whether the pattern's own offsets and indices count in the Ordering's units.
bool is_plain_matrix(const Pattern& pattern, bool by_entries) {
  return is_compressed(pattern.layout) && pattern.rank() == 2 &&
         (by_entries || pattern.block_size() == 1);
}

Tensor own_coordinate(const Structure& structure, int axis, bool by_entries, const Tensor& values) {
  const Pattern& pattern = structure.pattern();
  if (pattern.layout == Layout::Sparse)
    return slice(structure.arrays().positions, 0, axis, axis + 1);
  const bool is_matrix = is_plain_matrix(pattern, by_entries);
  if (!is_matrix && pattern.layout != Layout::Jagged) return {};
  const Derived arrays = structure.arrays();
  if (axis == (is_by_columns(pattern.layout) ? 1 : 0))
    return unsqueeze(compute(SegmentIds{}, {is_matrix ? arrays.positions : values, arrays.offsets}),
                     {0});
  return is_matrix ? unsqueeze(arrays.positions, {0}) : Tensor();
}

}  // namespace

AxisSet axes_between(int from, int to) { return {(1U << to) - (1U << from)}; }

Dims extents_for(const Pattern& host, const Ordering& ordering) {
  Dims extents = ordering.by_entries ? host.shape_in_blocks() : host.shape;
  if (host.layout == Layout::Jagged) extents[1] = longest_row(host);
  for (int i = 0; i < ordering.into_blocks.size(); ++i)
    extents[host.rank() - 2 + i] /= ordering.into_blocks[i];
  return extents;
}

std::int64_t product_over(const Dims& extents, AxisSet axes) {
  std::int64_t product = 1;
  for (int axis = 0; axis < extents.size(); ++axis) product *= axes[axis] ? extents[axis] : 1;
  return product;
}

bool is_in_order(const Pattern& pattern, const Ordering& ordering) {
  const bool splits_blocks = !ordering.by_entries && pattern.block_size() > 1;
  if (!pattern.is_coalesced || splits_blocks || !ordering.into_blocks.empty()) return false;
  Dims wanted;
  for (const AxisSet axes : {ordering.lines, ordering.positions & ~ordering.lines}) {
    for (int axis = 0; axis < pattern.rank(); ++axis) {
      if (axes[axis]) wanted.push_back(axis);
    }
  }
  if (is_by_columns(pattern.layout)) std::swap(wanted[wanted.size() - 2], wanted.back());
  return std::is_sorted(wanted.begin(), wanted.end());
}

// A counting sort by line.
Grouping group(const Pattern& host, const Ordering& ordering) {
  const Dims extents = extents_for(host, ordering);
  const Keys keys(extents, ordering);
  const std::int64_t lines = product_over(extents, ordering.lines);
  const std::int64_t length =
      product_over(extents, ordering.positions) * ordering.into_blocks.product();
  const std::int64_t count = element_count(host, ordering.by_entries);
  const bool reorders = !is_in_order(host, ordering);
  Grouping grouping{{{lines + 1}, count},
                    {{count}, length},
                    reorders ? HostIndices({count}, count) : HostIndices()};
  const HostIndices& offsets = grouping.offsets;

  std::ranges::fill(offsets.tensor().bytes(), std::byte{0});
  for_each_batch(host, keys, ordering.by_entries,
                 [&](Batch& batch) { take_places(batch, offsets); });
  for (std::int64_t line = 0, begin = 0; line < lines; ++line) {
    const std::int64_t size = offsets[line + 1];
    offsets.set(line + 1, begin);
    begin += size;
  }
  for_each_batch(host, keys, ordering.by_entries, [&](Batch& batch) {
    take_places(batch, offsets);
    for (int i = 0; i < batch.size; ++i) {
      grouping.positions.prefetch(batch.lines[i]);
      if (reorders) grouping.order.prefetch(batch.lines[i]);
    }
    for (int i = 0; i < batch.size; ++i) {
      grouping.positions.set(batch.lines[i], batch.positions[i]);
      if (reorders) grouping.order.set(batch.lines[i], batch.first + i);
    }
  });
  if (reorders) sort_lines(grouping);
  return grouping;
}

Tensor list_coordinates(const Pattern& host, AxisSet axes, bool by_entries, std::int64_t most) {
  const std::int64_t count = element_count(host, by_entries);
  const HostIndices listed({static_cast<std::int64_t>(axes.count()), count}, most);
  for_each_element(host, by_entries, [&](std::int64_t number, const Coordinates& at) {
    for (int axis = 0; axis < host.rank(); ++axis) {
      if (axes[axis]) listed.set(std::exchange(number, number + count), at[axis]);
    }
  });
  return listed.tensor();
}

Derived lines_of(const Structure& structure, const Ordering& ordering) {
  const Pattern& pattern = structure.pattern();
  if (is_plain_matrix(pattern, ordering.by_entries) && ordering.lines.count() == 1 &&
      is_in_order(pattern, ordering))
    return structure.arrays();
  const std::string key =
      fmt::format("lines {} {} {}", ordering.lines.to_ulong(), ordering.positions.to_ulong(),
                  ordering.by_entries && has_blocks(pattern.layout));
  return structure.derive("sort_indices", key, [=](const Pattern& host) {
    const Grouping grouping = group(host, ordering);
    return Derived{nullptr, grouping.offsets.tensor(), grouping.positions.tensor(),
                   grouping.order.tensor()};
  });
}

Tensor coordinates_of(const Structure& structure, AxisSet axes, bool by_entries,
                      const Tensor& values) {
  const Pattern& pattern = structure.pattern();
  if (pattern.layout == Layout::Sparse && std::cmp_equal(axes.count(), pattern.rank()))
    return transpose(structure.arrays().positions);
  std::vector<Tensor> rows;
  for (int axis = pattern.rank() - 1; axis >= 0; --axis) {
    if (!axes[axis]) continue;
    rows.insert(rows.begin(), own_coordinate(structure, axis, by_entries, values));
    if (!rows[0].defined()) break;
  }
  if (rows[0].defined()) return transpose(rows.size() == 1 ? rows[0] : concat(rows, 0));
  const std::string key = fmt::format("coordinates {} {}", axes.to_ulong(), by_entries);
  const auto list = [=](const Pattern& host) {
    const Dims extents = extents_for(host, {});
    return Derived{.positions =
                       list_coordinates(host, axes, by_entries, std::ranges::max(extents))};
  };
  return transpose(structure.derive("list_indices", key, list).positions);
}

}  // namespace tercet::layouts
