// NonMaxSuppression.
#include <cmath>

#include "composites/families.hpp"
#include "composites/indexing.hpp"
#include "core/base/fail.hpp"

namespace tercet::composites {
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

void check_shapes(const Shape& boxes, const Shape& scores) {
  if (boxes.size() == 3 && scores.size() == 3 && boxes == Shape{scores[0], scores[2], 4}) return;
  reject("boxes have shape {} and scores {}; they must be [batch, n, 4] and [batch, classes, n]",
         boxes, scores);
}

// A box of negative size overlaps nothing.
Tensor corners_from_centres(const Tensor& boxes) {
  const Tensor centres = slice(boxes, -1, 0, 2);
  const Tensor halves = maximum(slice(boxes, -1, 2, 4) * 0.5, 0);
  return concat({centres - halves, centres + halves}, -1);
}

// Enough places for any list's candidates. It grows in steps of four times, so that few plans serve
// all counts.
Tensor places_for(const Tensor& candidates) {
  const Extent length = shape_of(candidates).back();
  std::vector<std::int64_t> sizes;
  for (std::int64_t size = kShortList; size < length; size *= 4) sizes.push_back(size);
  if (sizes.empty() || count_of(candidates) == 0) return tensor_of(length);
  const Tensor steps = Tensor::from(sizes, {std::ssize(sizes)});
  const Tensor most = max(sum(cast(candidates, DataType::Int32), {-1}));
  return min(where(less(steps, cast(most, DataType::Int64)), tensor_of(length), steps));
}

// What the first step hands to the second.
enum Screened : std::uint8_t { kBoxes, kScores, kCandidates, kPlaces, kLimit, kOverlap, kScreened };

Inputs screen_by_score(const Inputs& inputs) {
  const Tensor boxes = widened(inputs[0]);
  const Tensor scores = widened(inputs[1]);
  check_shapes(shape_of(boxes), shape_of(scores));
  const Tensor limit = optional_scalar(inputs, 2, "max_output_boxes_per_class");
  const Tensor overlap = optional_scalar(inputs, 3, "iou_threshold");
  const Tensor least_score = optional_scalar(inputs, 4, "score_threshold");
  const Tensor candidates =
      least_score.defined() ? greater(scores, least_score) : logical_not(isnan(scores));
  return {boxes,
          scores,
          candidates,
          least_score.defined() ? places_for(candidates) : tensor_of(shape_of(scores).back()),
          limit.defined() ? limit : scalar(0, DataType::Int64),
          overlap.defined() ? overlap : scalar(0, boxes.type())};
}

// What the second step hands to the third: each list's boxes from the best down, and the NonZeros
// of those that are kept.
enum Suppressed : std::uint8_t { kOrder, kBoxNumbers, kCount, kSuppressed };

Inputs sort_and_suppress(const Inputs& screened, bool has_centres) {
  const detail::SuppressOverlaps op{
      read_extent(screened[kLimit], "max_output_boxes_per_class").pinned()};
  const Tensor& candidates = screened[kCandidates];
  if (op.most_kept <= 0 || count_of(candidates) == 0) {
    const Tensor none = Tensor::empty({DataType::Int64, {0, 0, 0}});
    return {none, none, scalar(0, DataType::Int64)};
  }
  const Tensor order =
      compute_symbolic({TopK{}, Shape{read_extent(screened[kPlaces], "the number of candidates")}},
                       {where(candidates, screened[kScores], -HUGE_VAL)});
  const Tensor sorted = gather_nd(screened[kBoxes], unsqueeze(order, {-1}), 1);
  const NonZeros kept =
      find_nonzero(compute(op, {has_centres ? corners_from_centres(sorted) : sorted,
                                gather_elements(candidates, order, -1), screened[kOverlap]}));
  return {order, kept.numbers, kept.count};
}

Tensor list_kept(const Inputs& suppressed) {
  const Tensor& order = suppressed[kOrder];
  if (count_of(order) == 0) return Tensor::empty({DataType::Int64, {0, 3}});
  const Tensor places = transpose(coordinates_of({suppressed[kBoxNumbers], suppressed[kCount]}));
  return concat({slice(places, 1, 0, 2), unsqueeze(gather_nd(order, places), {1})}, 1);
}

// Counting the candidates first spares sorting the many boxes that are none.
DecompositionSteps define_non_max_suppression(AttributeReader& node) {
  const auto suppress = [has_centres =
                             node.flag("center_point_box", false)](const Inputs& screened) {
    return sort_and_suppress(screened, has_centres);
  };
  return {one_output(list_kept), {{screen_by_score, kScreened}, {suppress, kSuppressed}}};
}

}  // namespace

Definitions detection_operators() {
  return {{"NonMaxSuppression", 10, {2, 5}, define_non_max_suppression}};
}

}  // namespace tercet::composites
