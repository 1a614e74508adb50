// NonMaxSuppression.
#include <algorithm>
#include <cmath>

#include "core/fail.hpp"
#include "onnx/operators/indexing.hpp"
#include "onnx/operators/registry.hpp"

namespace tercet::onnx {
namespace {

// Lists no longer than this are sorted whole, which spares a count.
constexpr std::int64_t kShortList = 256;

// An optional input of one element, with rank 0. Exporters also leave one out by an empty tensor.
Tensor optional_scalar(const Inputs& inputs, std::size_t index, std::string_view name) {
  const Tensor value = optional_input(inputs, index);
  if (value.size() == 0) return {};
  if (value.size() != 1) reject("{} is {}; it must be one number", name, value.info());
  return widened(reshape(value, {}));
}

void check_shapes(const Dims& boxes, const Dims& scores) {
  if (boxes.size() == 3 && scores.size() == 3 && boxes == Dims{scores[0], scores[2], 4}) return;
  reject("boxes have shape {} and scores {}; they must be [batch, n, 4] and [batch, classes, n]",
         boxes, scores);
}

// A box of negative size overlaps nothing.
Tensor corners_from_centres(const Tensor& boxes) {
  const Tensor centres = slice(boxes, -1, 0, 2);
  const Tensor halves = maximum(slice(boxes, -1, 2, 4) * 0.5, 0);
  return concat({centres - halves, centres + halves}, -1);
}

// Enough places for any list's candidates. It grows in steps of four times, since each number that
// is read gets a plan of its own.
std::int64_t places_for(const Tensor& candidates) {
  const std::int64_t length = candidates.shape().back();
  std::vector<std::int64_t> sizes;
  for (std::int64_t size = kShortList; size < length; size *= 4) sizes.push_back(size);
  if (sizes.empty()) return length;
  const Tensor steps = Tensor::from(sizes, {std::ssize(sizes)});
  const Tensor most = max(sum(cast(candidates, DataType::Int64), {-1}));
  return read_integer(min(where(less(steps, most), length, steps)), "the number of candidates");
}

Tensor select_boxes(const Inputs& inputs, bool has_centres) {
  const Tensor boxes = widened(inputs[0]);
  const Tensor scores = widened(inputs[1]);
  check_shapes(boxes.shape(), scores.shape());
  const Tensor limit = optional_scalar(inputs, 2, "max_output_boxes_per_class");
  const Tensor overlap = optional_scalar(inputs, 3, "iou_threshold");
  const Tensor least_score = optional_scalar(inputs, 4, "score_threshold");
  const SuppressOverlaps op{limit.defined() ? read_integer(limit, "max_output_boxes_per_class")
                                            : 0};
  if (op.most_kept <= 0 || scores.size() == 0) return Tensor::empty({DataType::Int64, {0, 3}});

  const Tensor candidates =
      least_score.defined() ? greater(scores, least_score) : logical_not(isnan(scores));
  const std::int64_t places =
      least_score.defined() ? places_for(candidates) : scores.shape().back();
  const Tensor order = compute(TopK{places}, {where(candidates, scores, -HUGE_VAL)});
  const Tensor sorted = gather_nd(boxes, unsqueeze(order, {-1}), 1);
  const Tensor kept = compute(op, {has_centres ? corners_from_centres(sorted) : sorted,
                                   gather_elements(candidates, order, -1),
                                   overlap.defined() ? overlap : scalar(0, boxes.type())});
  const Tensor chosen = transpose(nonzero(kept));
  return concat({slice(chosen, 1, 0, 2), unsqueeze(gather_nd(order, chosen), {1})}, 1);
}

Lowering import_non_max_suppression(NodeReader& node) {
  return one_output([has_centres = node.flag("center_point_box", false)](const Inputs& inputs) {
    return select_boxes(inputs, has_centres);
  });
}

}  // namespace

OperatorList detection_operators() {
  return {{"NonMaxSuppression", 10, {2, 5}, import_non_max_suppression}};
}

}  // namespace tercet::onnx
