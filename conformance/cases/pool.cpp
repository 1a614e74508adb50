// Pools: every type on a few shapes, and every shape on float32.
#include <cmath>

#include "conformance/cases/case_list.hpp"
#include "conformance/cases/special_values.hpp"

namespace tercet::conformance {
namespace {

using enum DataType;

struct PoolShape {
  std::string_view label;
  Dims x;
  Pool options;
};

Pool padded(const Dims& window, const Dims& strides, const Dims& pads) {
  return {.window = window, .strides = strides, .pads_begin = pads, .pads_end = pads};
}

Pool with_overhang(Pool options) {
  options.ceil_mode = true;
  options.count_padding = true;
  return options;
}

std::vector<PoolShape> common_shapes() {
  return {
      {"2d_stride_2", {2, 2, 9, 139}, padded({3, 3}, {2, 2}, {1, 1})},
      {"2d_same", {1, 3, 7, 37}, padded({3, 3}, {1, 1}, {1, 1})},
      {"blocked_by_8", {1, 2, 7, 9, 8}, padded({3, 3, 1}, {2, 2, 1}, {1, 1, 0})},
      {"3d_everything",
       {2, 2, 7, 6, 11},
       {{}, {3, 2, 4}, {2, 1, 3}, {1, 2, 2}, {1, 0, 2}, {0, 2, 1}, true, true}},
      {"windows_of_padding", {1, 2, 2, 2, 3}, padded({1, 2, 2}, {1, 1, 1}, {1, 3, 4})},
  };
}

std::vector<PoolShape> further_shapes() {
  return {
      {"1d", {2, 3, 67}, padded({4}, {1}, {2})},
      {"1d_several_tiles", {1, 2, 4999}, padded({5}, {2}, {3})},
      {"1d_stride_beyond_window", {1, 2, 100}, padded({2}, {7}, {0})},
      {"2d_halving", {1, 3, 12, 40}, padded({2, 2}, {2, 2}, {0, 0})},
      {"2d_several_bands", {1, 1, 67, 75}, padded({3, 2}, {1, 1}, {1, 1})},
      {"2d_wide_window", {1, 2, 10, 10}, padded({9, 9}, {1, 1}, {4, 4})},
      {"2d_global", {2, 5, 7, 7}, padded({7, 7}, {1, 1}, {0, 0})},
      {"2d_columns", {1, 2, 9, 21}, padded({3, 1}, {2, 1}, {1, 0})},
      {"2d_dilated", {1, 2, 9, 23}, {{}, {2, 3}, {1, 2}, {3, 2}, {2, 1}, {0, 3}}},
      {"2d_overhang", {1, 2, 6, 20}, with_overhang(padded({3, 3}, {2, 2}, {1, 1}))},
      {"2d_overhang_dropped", {1, 2, 5, 5}, with_overhang(padded({2, 2}, {2, 2}, {1, 1}))},
      {"2d_window_beyond_image", {1, 2, 2, 3}, with_overhang(padded({3, 5}, {2, 4}, {0, 0}))},
      {"2d_more_taps_than_a_loop", {1, 2, 260, 261}, padded({260, 260}, {1, 1}, {0, 0})},
      {"1d_more_taps_than_a_loop", {1, 1, 70001}, padded({70000}, {2}, {1})},
      {"blocked_by_4", {2, 2, 5, 6, 4}, padded({3, 3, 1}, {1, 1, 1}, {1, 1, 0})},
      {"blocked_by_16", {1, 1, 4, 270, 16}, padded({2, 3, 1}, {2, 2, 1}, {0, 1, 0})},
      {"blocked_3d", {1, 2, 4, 5, 6, 4}, padded({2, 3, 2, 1}, {2, 1, 2, 1}, {0, 1, 1, 0})},
      {"odd_lanes", {1, 2, 11, 3}, padded({3, 1}, {2, 1}, {1, 0})},
      {"empty_batch", {0, 3, 5, 5}, padded({2, 2}, {1, 1}, {0, 0})},
  };
}

void add_shape(CaseList& list, PoolOp op, PoolShape shape, DataType type, const Fill& fill,
               Spacing spacing = Spacing::Dense) {
  shape.options.op = op;
  list.add(shape.options, shape.label, {{{type, shape.x}, fill, spacing}});
}

// A sum of the largest numbers may overflow in one order and not in another.
Fill hard_values(PoolOp op, DataType type) {
  if (op != PoolOp::Average) return one_of(special_values(type));
  return sprinkled(between(-1, 1), bits_of(type, {HUGE_VAL, -HUGE_VAL, std::nan("")}), 41);
}

void add_cases_of(CaseList& list, PoolOp op) {
  for (const DataType type : accepted_types(Pool{op, {1}}, {{1, 1, 1}})) {
    for (const PoolShape& shape : common_shapes()) add_shape(list, op, shape, type, between(-1, 1));
    const Pool pairs = padded({2, 2}, {1, 1}, {1, 1});
    add_shape(list, op, {"special_values", {1, 2, 9, 35}, pairs}, type, hard_values(op, type));
    add_shape(list, op, {"ties", {1, 2, 9, 35}, pairs}, type,
              one_of(bits_of(type, {0.0, -0.0, -1, op == PoolOp::Average ? 1 : -HUGE_VAL})));
  }
  for (const PoolShape& shape : further_shapes()) add_shape(list, op, shape, Float, between(-1, 1));
  for (const Spacing spacing : kViewSpacings) {
    const Pool options = padded({2, 3, 3}, {1, 2, 2}, {0, 1, 1});
    add_shape(list, op, {label_of(spacing), {2, 2, 3, 5, 19}, options}, Float, between(-1, 1),
              spacing);
    const std::string label = fmt::format("blocked_{}", label_of(spacing));
    add_shape(list, op, {label, {2, 2, 5, 7, 4}, padded({3, 3, 1}, {2, 2, 1}, {1, 1, 0})}, Float16,
              between(-1, 1), spacing);
  }
}

}  // namespace

void add_pool_cases(CaseList& list) {
  for (const PoolOp op : {PoolOp::Max, PoolOp::Average, PoolOp::ArgMax}) add_cases_of(list, op);
}

}  // namespace tercet::conformance
