#include "neon/indexing/places.hpp"

#include <algorithm>

#include "core/base/fail.hpp"
#include "core/tensor/bad_index.hpp"

namespace tercet::neon {
namespace {

// Calls `visit(offset, done, count, stride)` for each run along the last axis of a box of `counts`,
// whose first element lies at `offset`. `done` counts the elements before the run.
template <class Visit>
void for_each_run(const Dims& counts, const Dims& strides, std::int64_t offset,
                  const Visit& visit) {
  int last = counts.size() - 1;
  while (last > 0 && counts[last] == 1) --last;
  std::array<std::int64_t, kMaxRank> position{};
  for (std::int64_t done = 0;; done += counts[last]) {
    visit(offset, done, counts[last], strides[last]);
    int axis = last - 1;
    for (; axis >= 0 && ++position[axis] == counts[axis]; --axis) {
      position[axis] = 0;
      offset -= (counts[axis] - 1) * strides[axis];
    }
    if (axis < 0) return;
    offset += strides[axis];
  }
}

std::int64_t first_of(const Box& tile, const View& view) {
  return view.offset + offset_of(tile.start, view.strides);
}

/// An axis of the table.
struct IndexedAxis {
  std::int64_t extent;
  std::int64_t stride;
};

// Moves each start along the axis by its index. False if one is out of range.
template <class Index>
bool add_indices(const Index* indices, const Dims& counts, const Dims& strides, IndexedAxis axis,
                 std::int64_t* starts) {
  std::uint64_t highest = 0;
  const auto add_run = [&](std::int64_t first, std::int64_t done, std::int64_t count,
                           std::int64_t step) {
    std::uint64_t reached = highest;
    for (std::int64_t i = 0; i < count; ++i) {
      const std::int64_t index = indices[first + i * step];
      // Unsigned, so that a wild index wraps.
      const auto position = static_cast<std::uint64_t>(index < 0 ? index + axis.extent : index);
      reached = std::max(reached, position);
      starts[done + i] = static_cast<std::int64_t>(starts[done + i] + position * axis.stride);
    }
    highest = reached;
  };
  for_each_run(counts, strides, 0, add_run);
  return highest < static_cast<std::uint64_t>(axis.extent);
}

template <class Action>
auto with_indices(const View& view, const Buffer& buffer, std::int64_t first,
                  const Action& action) {
  return view.type == DataType::Int32
             ? action(reinterpret_cast<const std::int32_t*>(buffer.host_data()) + first)
             : action(reinterpret_cast<const std::int64_t*>(buffer.host_data()) + first);
}

}  // namespace

Places::Places(const Indexing& indexing, const KernelSpec& spec, const View& table)
    : indexing_(indexing),
      walk_{table.type, spec.inputs[1].shape, indexing.walk, table.offset},
      indices_(spec.inputs.begin() + 1, spec.inputs.end()),
      has_rows_(indices_[0].strides.back() == 0) {}

Dims Places::row_counts(const Box& tile) const {
  Dims counts = tile.extents;
  if (has_rows_) counts.back() = 1;
  return counts;
}

Dims Places::tile_for(const Box& box) const {
  Dims tile = choose_tile(row_counts(box), kMostRows);
  if (has_rows_) tile.back() = box.extents.back();
  return tile;
}

Rows Places::rows_at(const Box& tile, const View& view, const Offsets& starts) const {
  return {std::span(starts).first(row_counts(tile).product()), has_rows_ ? tile.extents.back() : 1,
          view.strides.back()};
}

Rows Places::rows_of(const Box& tile, const View& view, Offsets& starts) const {
  for_each_run(row_counts(tile), view.strides, first_of(tile, view),
               [&](std::int64_t first, std::int64_t done, std::int64_t count, std::int64_t step) {
                 for (std::int64_t i = 0; i < count; ++i) starts[done + i] = first + i * step;
               });
  return rows_at(tile, view, starts);
}

bool Places::locate(const Box& tile, const Bindings& bindings, Offsets& starts) const {
  rows_of(tile, walk_, starts);
  const Dims counts = row_counts(tile);
  for (int k = 0; k < std::ssize(indices_); ++k) {
    const View& view = indices_[k];
    const auto add = [&](const auto* indices) {
      return add_indices(indices, counts, view.strides,
                         {indexing_.extents[k], indexing_.strides[k]}, starts.data());
    };
    if (!with_indices(view, *bindings.inputs[k + 1], first_of(tile, view), add)) return false;
  }
  return true;
}

void Places::raise_first_bad_index(const Box& tile, const Bindings& bindings) const {
  const auto read = [](const auto* index) -> std::int64_t { return *index; };
  const Box rows{tile.start, row_counts(tile)};
  for_each_tile(rows, Dims::filled(shape().size(), 1), [&](const Box& row) {
    for (int k = 0; k < std::ssize(indices_); ++k) {
      const std::int64_t extent = indexing_.extents[k];
      const std::int64_t index =
          with_indices(indices_[k], *bindings.inputs[k + 1], first_of(row, indices_[k]), read);
      if (index < -extent || index >= extent) BadIndex{index, extent}.raise();
    }
  });
  reject("the indices changed while they were read");
}

std::int64_t indexing_grain(std::int64_t row_length, DataType type) {
  constexpr std::int64_t kGrainBytes = 1 << 17;
  constexpr std::int64_t kGrainRows = 1 << 12;
  return std::min(kGrainBytes / static_cast<std::int64_t>(size_of(type)), kGrainRows * row_length);
}

}  // namespace tercet::neon
