#include "api/layouts/recoding.hpp"

#include <algorithm>

#include "api/layouts/grouping.hpp"
#include "api/layouts/transposition.hpp"
#include "core/base/fail.hpp"
#include "tercet/functions.hpp"

namespace tercet::layouts {
namespace {

std::int64_t largest_of(DataType index_type) {
  return index_type == DataType::Int32 ? INT32_MAX : INT64_MAX;
}

void expect_room(std::int64_t count, DataType index_type) {
  if (count > largest_of(index_type)) reject("{} is too large for int32 indices", count);
}

// Calls `visit(line, element, is_first)` in order. An entry is a run of elements in one block.
template <class Visitor>
void for_each_sorted(const Grouping& grouping, std::int64_t block_size, const Visitor& visit) {
  for (std::int64_t line = 0, i = 0, lines = grouping.offsets.size() - 1; line < lines; ++line) {
    std::int64_t before = -1;
    for (const std::int64_t end = grouping.offsets[line + 1]; i < end; ++i) {
      const std::int64_t position = grouping.positions[i];
      const std::int64_t entry = block_size == 1 ? position : position / block_size;
      visit(line, i, entry != std::exchange(before, entry));
    }
  }
}

// Leaves `grouping` with one position for each entry. Returns the number of entries, and says in
// `derived` how their values are made.
std::int64_t merge_entries(Grouping& grouping, const Dims& block, Derived& derived) {
  const std::int64_t elements = grouping.positions.size();
  const std::int64_t size = block.product();
  std::int64_t entries = 0;
  for_each_sorted(grouping, size, [&](auto, auto, bool is_first) { entries += is_first ? 1 : 0; });
  if (block.empty() && entries == elements) return entries;

  const HostIndices sources({block.empty() ? entries + 1 : entries * size}, elements);
  if (!block.empty()) std::ranges::fill(sources.tensor().bytes(), std::byte{0xFF});
  const HostIndices offsets(grouping.offsets.tensor().shape(), elements);
  std::int64_t entry = -1;
  std::int64_t next_line = 0;
  for_each_sorted(grouping, size, [&](std::int64_t line, std::int64_t i, bool is_first) {
    const std::int64_t position = grouping.positions[i];
    if (is_first) {
      grouping.positions.set(++entry, position / size);
      while (next_line <= line) offsets.set(next_line++, entry);
      if (block.empty()) sources.set(entry, i);
    }
    if (!block.empty()) sources.set(entry * size + position % size, grouping.order[i]);
  });
  while (next_line < offsets.size()) offsets.set(next_line++, entries);
  if (block.empty()) sources.set(entries, elements);
  grouping.offsets = offsets;
  (block.empty() ? derived.offsets : derived.order) = sources.tensor();
  return entries;
}

void set_coordinates(Pattern& target, const Grouping& grouping, int line_rank, DataType type) {
  const HostIndices indices({target.rank(), target.entries}, largest_of(type));
  const auto set = [&](std::int64_t entry, int from, int to, std::int64_t number) {
    for (int axis = to - 1; axis > from; number /= target.shape[axis--])
      indices.set(axis * target.entries + entry, number % target.shape[axis]);
    if (from < to) indices.set(from * target.entries + entry, number);
  };
  for_each_sorted(grouping, 1, [&](std::int64_t line, std::int64_t entry, bool) {
    set(entry, 0, line_rank, line);
    set(entry, line_rank, target.rank(), grouping.positions[entry]);
  });
  target.indices = indices.tensor();
}

// Each matrix of a batch counts its offsets from 0.
void set_compressed(Pattern& target, const Grouping& grouping, DataType type) {
  const std::int64_t total = target.entries;
  const std::int64_t matrices = target.batch().product();
  const std::int64_t lines = target.lines();
  target.entries = matrices == 0 ? 0 : grouping.offsets[lines];
  expect_room(target.entries, type);
  const HostIndices offsets(joined(target.batch(), {lines + 1}), largest_of(type));
  for (std::int64_t matrix = 0; matrix < matrices; ++matrix) {
    const std::int64_t first = grouping.offsets[matrix * lines];
    const std::int64_t own = grouping.offsets[(matrix + 1) * lines] - first;
    if (own != target.entries) {
      reject(
          "matrix {} of the batch has {} entries, and the first has {}; in {} all must have "
          "equally many. Layout Sparse has no such rule",
          matrix, own, target.entries, target.layout);
    }
    for (std::int64_t line = 0; line <= lines; ++line)
      offsets.set(matrix * (lines + 1) + line, grouping.offsets[matrix * lines + line] - first);
  }
  target.offsets = offsets.tensor();
  const Tensor used = slice(grouping.positions.tensor(), 0, 0, total);
  // Blocks have far fewer indices than elements, so the rest is let go.
  const bool is_ready = used.type() == type && !has_blocks(target.layout);
  target.indices =
      reshape(is_ready ? used : cast(used, type), joined(target.batch(), {target.entries}));
}

// The leading axes that the counting sort takes, with no more lines than there are elements.
int line_rank_for(const Pattern& host, const Dims& shape) {
  int rank = std::max(shape.size() - 1, 0);
  while (rank > 0 && shape.slice(0, rank).product() > host.value_axes().product()) --rank;
  return rank;
}

bool is_turned_matrix(const Pattern& host, const Pattern& target) {
  const auto is_plain = [](Layout layout) { return is_compressed(layout) && !has_blocks(layout); };
  return host.rank() == 2 && is_plain(host.layout) && is_plain(target.layout) &&
         host.layout != target.layout;
}

}  // namespace

Derived recode(const Pattern& host, Pattern target, DataType index_type) {
  for (const std::int64_t extent : target.shape_in_blocks()) expect_room(extent - 1, index_type);
  const int rank = target.rank();
  const AxisSet all = axes_between(0, rank);
  const bool is_coo = target.layout == Layout::Sparse;
  const int line_rank = line_rank_for(host, target.shape);
  const AxisSet along = is_coo ? axes_between(line_rank, rank)
                               : AxisSet().set(rank - (is_by_columns(target.layout) ? 2 : 1));
  const Ordering ordering{all & ~along, along, false, target.block};

  Derived derived;
  if (is_coo && is_in_order(host, ordering)) {
    target.indices = list_coordinates(host, all, false, largest_of(index_type));
    target.entries = target.indices.shape()[1];
  } else if (is_turned_matrix(host, target)) {
    const Grouping grouping = group_across(host);
    derived.order = grouping.order.tensor();
    target.entries = host.entries;
    set_compressed(target, grouping, index_type);
  } else {
    Grouping grouping = group(host, ordering);
    derived.order = grouping.order.tensor();
    target.entries = merge_entries(grouping, target.block, derived);
    if (is_coo) {
      set_coordinates(target, grouping, line_rank, index_type);
    } else {
      set_compressed(target, grouping, index_type);
    }
  }
  derived.structure = std::make_shared<Structure>(std::move(target));
  return derived;
}

}  // namespace tercet::layouts
