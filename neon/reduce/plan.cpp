#include "neon/reduce/plan.hpp"

#include <algorithm>
#include <cstdlib>

#include "core/base/fail.hpp"
#include "neon/product/matrix.hpp"

namespace tercet::neon {
namespace {

using product::divide_up;

constexpr std::int64_t kStagedBytes = 16384;
constexpr std::int64_t kMaxTileOutputs = 1024;
constexpr std::int64_t kMaxRowLength = 16384;
constexpr std::int64_t kMaxChunkTerms = 65536;
constexpr std::int64_t kMaxChunkTiles = 128;
// Below this, the work on a tile in place is outweighed by the walk from one tile to the next.
constexpr std::int64_t kSmallTileBytes = 512;
// Tiles of a reduction cut the cache lines of a transposed input, which is dear once it is larger.
constexpr std::int64_t kMaxTransposedLoad = 1 << 16;

AxisGroup axes_of(const View& view, int from, int to) {
  return {view.shape.slice(from, to), view.strides.slice(from, to), {}};
}

void swap_axes(AxisGroup& group, int a, int b) {
  std::swap(group.shape[a], group.shape[b]);
  std::swap(group.strides[a], group.strides[b]);
}

// How far apart in memory neighbours are. A broadcast axis gains nothing from being innermost.
std::int64_t spread(std::int64_t stride) { return stride == 0 ? INT64_MAX : std::abs(stride); }

std::int64_t last_extent(const AxisGroup& group) {
  return group.shape.empty() ? 1 : group.shape.back();
}

Dims tile_along_last_axis(const AxisGroup& group, std::int64_t capacity) {
  Dims tile = Dims::filled(group.shape.size(), 1);
  if (!tile.empty()) tile.back() = std::min(group.shape.back(), capacity);
  return tile;
}

}  // namespace

ReducePlan::ReducePlan(const ReducePrimitive& reduce, const KernelSpec& spec)
    : primitive(reduce),
      reducer(find_reducer(reduce.reduction, spec.inputs[0].type)),
      output(spec.output),
      element_size(static_cast<std::int64_t>(size_of(spec.inputs[0].type))),
      accumulator_size(static_cast<std::int64_t>(size_of(reducer.accumulator))),
      output_size(static_cast<std::int64_t>(size_of(output.type))),
      input_offset(spec.inputs[0].offset),
      to_output(
          convert_function(gives_indices() ? DataType::Int64 : reducer.accumulator, output.type)) {
  const View& input = spec.inputs[0];
  const int kept_rank = input.rank() - reduce.reduced_rank;
  kept = axes_of(input, 0, kept_rank);
  reduced = axes_of(input, kept_rank, input.rank());
  output.shape = kept.shape;
  output.strides = output_strides = dense_strides(kept.shape);
  order_kept_axes();
  if (!gives_indices()) order_reduced_axes();

  const bool has_short_rows = reduced.shape.product() * accumulator_size < kRowStripBytes;
  const bool has_close_columns = last_extent(kept) * accumulator_size >= kColumnStripBytes &&
                                 spread(kept.strides.back()) < spread(reduced.strides.back());
  by_columns = has_short_rows || has_close_columns;
  if (by_columns) {
    tile_by_columns();
  } else {
    tile_by_rows();
  }

  chunk =
      choose_tile(reduced.shape, std::min(kMaxChunkTerms, kMaxChunkTiles * reduced.tile.product()));
  for (int axis = 0; axis < chunk.size(); ++axis) {
    chunk_count *= divide_up(reduced.shape[axis], chunk[axis]);
  }
  if (spec.load) fuse_load(*spec.load);
}

void ReducePlan::order_kept_axes() {
  if (kept.shape.empty()) return;
  const int last = kept.shape.size() - 1;
  swapped_axis = last;
  for (int axis = last - 1; axis >= 0; --axis) {
    if (spread(kept.strides[axis]) < spread(kept.strides[swapped_axis])) swapped_axis = axis;
  }
  swap_axes(kept, swapped_axis, last);
  std::swap(output_strides[swapped_axis], output_strides[last]);
}

// The terms may come in any order, so they are taken as they lie in memory.
void ReducePlan::order_reduced_axes() {
  for (int axis = 0; axis < reduced.shape.size(); ++axis) {
    if (reduced.strides[axis] < 0) {
      input_offset += (reduced.shape[axis] - 1) * reduced.strides[axis];
      reduced.strides[axis] = -reduced.strides[axis];
    }
    for (int k = axis; k > 0 && spread(reduced.strides[k - 1]) < spread(reduced.strides[k]); --k) {
      swap_axes(reduced, k - 1, k);
    }
  }
  for (int outer = reduced.shape.size() - 2; outer >= 0; --outer) {
    if (reduced.strides[outer] != reduced.strides[outer + 1] * reduced.shape[outer + 1]) continue;
    reduced.shape[outer + 1] *= reduced.shape[outer];
    reduced.shape.erase(outer);
    reduced.strides.erase(outer);
  }
}

void ReducePlan::tile_by_rows() {
  is_staged =
      reduced.strides.back() != 1 || reduced.shape.back() * accumulator_size < kRowStripBytes;
  if (is_staged) {
    kept.tile = tile_along_last_axis(kept, kColumnStripBytes / accumulator_size);
    reduced.tile = choose_tile(reduced.shape, kStagedBytes / element_size / kept.tile.product());
  } else {
    kept.tile = tile_along_last_axis(kept, kMaxTileOutputs);
    reduced.tile = tile_along_last_axis(reduced, kMaxRowLength);
  }
}

void ReducePlan::tile_by_columns() {
  // Wide tiles take few rows, so that the lines in flight fit L1 even if they share a set. Indices
  // are dearer to merge than values, and so take more.
  const std::int64_t fewest_rows = gives_indices() ? 32 : 16;
  kept.tile = tile_along_last_axis(kept, kMaxTileOutputs);
  const std::int64_t row_bytes = kept.tile.product() * element_size;
  reduced.tile = tile_along_last_axis(
      reduced, std::clamp(kStagedBytes / row_bytes, fewest_rows, kMaxColumnLength));
  is_staged = kept.shape.empty() || kept.strides.back() != 1 ||
              row_bytes * reduced.tile.product() < kSmallTileBytes;
  if (is_staged) {
    reduced.tile = choose_tile(reduced.shape, kMaxColumnLength);
    const std::int64_t room = kStagedBytes / element_size / reduced.tile.product();
    kept.tile = choose_tile(kept.shape, std::min(room, kMaxTileOutputs));
  }
}

// The cuts of the terms stay as they are, and so do the results.
void ReducePlan::fuse_load(const FusedMap& map) {
  const Dims shape = joined(kept.shape, reduced.shape);
  const Dims strides = joined(kept.strides, reduced.strides);
  for (int axis = 0; axis < shape.size(); ++axis) {
    const auto* const place = std::ranges::find_if(load_order, [&](std::int64_t other) {
      return strides[static_cast<int>(other)] < strides[axis];
    });
    load_order.insert(static_cast<int>(place - load_order.begin()), axis);
  }
  load.emplace(map, in_order(shape, load_order));
  if (load->plan().transposed && shape.product() > kMaxTransposedLoad) {
    fail(ErrorCode::Unsupported, "cpu: a large transposing map is faster apart from a reduction");
  }
  if (!by_columns && !kept.shape.empty()) {
    const std::int64_t rows = kStagedBytes / element_size / reduced.tile.product();
    kept.tile.back() = std::clamp<std::int64_t>(rows, 1, kept.tile.back());
  }
  require_worth_fusing(kept.tile.product() * reduced.tile.product(), shape.product());
  is_staged = true;
}

Box ReducePlan::in_kept_order(Box box) const {
  if (!kept.shape.empty()) {
    std::swap(box.start[swapped_axis], box.start.back());
    std::swap(box.extents[swapped_axis], box.extents.back());
  }
  return box;
}

Box ReducePlan::chunk_at(std::int64_t number) const {
  Box box{chunk, chunk};
  for (int axis = chunk.size() - 1; axis >= 0; --axis) {
    const std::int64_t count = divide_up(reduced.shape[axis], chunk[axis]);
    box.start[axis] = number % count * chunk[axis];
    box.extents[axis] = std::min(chunk[axis], reduced.shape[axis] - box.start[axis]);
    number /= count;
  }
  return box;
}

}  // namespace tercet::neon
