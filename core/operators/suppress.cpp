#include <algorithm>
#include <array>

#include "core/base/fail.hpp"
#include "core/operators/families.hpp"

namespace tercet::operators {

SymbolicInfo infer(const SuppressOverlaps& op, Infos inputs) {
  expect_input_count(inputs, 3);
  const SymbolicInfo& boxes = inputs[0];
  const SymbolicInfo& candidates = inputs[1];
  expect_type("boxes", boxes.type, {DataType::Float});
  expect_type("candidates", candidates.type, kBool);
  expect_same_type("threshold", inputs[2].type, "boxes", boxes.type);
  const int rank = boxes.shape.size();
  if (rank < 2 || boxes.shape.back() != 4) {
    reject("boxes have shape {}; it must be [..., n, 4]", boxes.shape);
  }
  if (candidates.shape != boxes.shape.slice(0, rank - 1)) {
    reject("candidates have shape {}; it must be {}", candidates.shape,
           boxes.shape.slice(0, rank - 1));
  }
  if (!inputs[2].shape.empty()) reject("threshold has shape {}; it must be []", inputs[2].shape);
  if (op.most_kept < 0) reject("most_kept is {}; it must not be negative", op.most_kept);
  return candidates;
}

Launches lower(const SuppressOverlaps& op, Views inputs, const View& output) {
  if (op.most_kept == 0) return only(fill_launch(0, output));
  std::array views{inputs[0], inputs[1], output};
  coalesce(views, 0, output.rank() - 1);
  const SuppressPrimitive primitive{std::min(op.most_kept, output.shape.back())};
  return only({{primitive, {views[0], views[1], *reshaped(inputs[2], {1})}, views[2]}, {0, 1, 2}});
}

}  // namespace tercet::operators
