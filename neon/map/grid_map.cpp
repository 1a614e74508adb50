#include "neon/map/grid_map.hpp"

#include <algorithm>

#include "core/base/fail.hpp"
#include "neon/strings/string_map.hpp"

namespace tercet::neon {
namespace {

std::vector<Dims> groups_of(const Dims& shape, const Dims& grid) {
  std::vector<Dims> groups(grid.size());
  int next = shape.size();
  int rank = 0;
  std::int64_t left = 1;  // Of axis `next`.
  for (int axis = grid.size() - 1; axis >= 0; --axis) {
    for (std::int64_t needed = grid[axis]; needed > 1;) {
      while (left == 1) left = shape[--next];
      const std::int64_t part = std::min(left, needed);
      if (std::max(left, needed) % part != 0 || ++rank > kMaxRank) {
        fail(ErrorCode::Unsupported, "cpu: a map over {} cannot be fused into a kernel over {}",
             to_string(shape), to_string(grid));
      }
      groups[axis].insert(0, part);
      left /= part;
      needed /= part;
    }
  }
  return groups;
}

}  // namespace

bool is_worth_fusing(std::int64_t tile_size, std::int64_t total_size) {
  constexpr std::int64_t kSmallTile = 1024;
  constexpr std::int64_t kManyTiles = 64;
  return tile_size > kSmallTile || total_size <= kManyTiles * tile_size;
}

void require_worth_fusing(std::int64_t tile_size, std::int64_t total_size) {
  if (!is_worth_fusing(tile_size, total_size)) {
    fail(ErrorCode::Unsupported, "cpu: a map is faster apart than on tiles of {} elements",
         tile_size);
  }
}

struct GridMap::Request {
  Evaluator& evaluator;
  const Box& box;
  const Dims& strides;
  Box split_box;
  Dims split_strides;
};

GridMap::GridMap(const FusedMap& map, const Dims& grid, const Dims& given_strides,
                 FastMath fast_math)
    : groups_(groups_of(map.shape, grid)),
      given_strides_(given_strides),
      shape_(split_shape()),
      plan_(make_plan(map, fast_math)) {}

Dims GridMap::split_shape() const {
  Dims shape;
  for (const Dims& group : groups_) {
    for (const std::int64_t extent : group) shape.push_back(extent);
  }
  return shape.empty() ? Dims{1} : shape;
}

Dims GridMap::split_strides(const Dims& strides) const {
  Dims split = shape_;
  int next = split.size();
  for (int axis = strides.size() - 1; axis >= 0; --axis) {
    std::int64_t stride = strides[axis];
    for (int count = groups_[axis].size(); count > 0; --count) {
      split[--next] = stride;
      stride *= shape_[next];
    }
  }
  return split;
}

MapPlan GridMap::make_plan(const FusedMap& map, FastMath fast_math) const {
  if (has_strings(map.expression)) fail(ErrorCode::Unsupported, "cpu: strings are not fused");
  KernelSpec spec{{}, {}, View::dense({map.expression.result_type(), shape_})};
  spec.fast_math = fast_math;
  if (!given_strides_.empty()) {
    spec.inputs.push_back({.shape = shape_, .strides = split_strides(given_strides_)});
  }
  for (const View& input : map.inputs) {
    const std::optional<View> split = reshaped(input, shape_);
    if (!split) fail(ErrorCode::Unsupported, "cpu: an input lacks its fused map's shape");
    spec.inputs.push_back(*split);
  }
  return {map.expression, spec, /*takes_runs=*/false};
}

void GridMap::evaluate(Evaluator& evaluator, const Box& box, std::byte* to,
                       const Dims& strides) const {
  Request request{evaluator, box, strides, {shape_, shape_}, split_strides(strides)};
  request.split_box.start[0] = 0;  // No group has the axis of a single element.
  evaluate_from(0, 0, request, to);
}

// The split box is settled for the groups before `axis`.
void GridMap::evaluate_from(int axis, int first_split_axis, Request& request, std::byte* to) const {
  Box& split = request.split_box;
  if (axis == std::ssize(groups_)) {
    return request.evaluator.evaluate(split, to, request.split_strides);
  }
  const Dims& group = groups_[axis];
  const std::int64_t start = request.box.start[axis];
  const std::int64_t extent = request.box.extents[axis];
  for (std::int64_t done = 0; done < extent;) {
    const Box part = leading_box(group, {start + done, start + extent});
    for (int k = 0; k < group.size(); ++k) {
      split.start[first_split_axis + k] = part.start[k];
      split.extents[first_split_axis + k] = part.extents[k];
    }
    evaluate_from(axis + 1, first_split_axis + group.size(), request,
                  to + done * request.strides[axis] * plan_.result_size());
    done += part.extents.product();
  }
}

}  // namespace tercet::neon
