// The indices of the most extreme elements along an axis.
#include <array>

#include "core/base/fail.hpp"
#include "core/operators/families.hpp"
#include "core/operators/rows.hpp"

namespace tercet::operators {

SymbolicInfo infer(const TopK& op, Extents extents, Infos inputs) {
  expect_input_count(inputs, 1);
  expect_type("x", inputs[0].type, kOrdered);
  Shape shape = inputs[0].shape;
  const int axis = resolve_axis(op.axis, shape.size());
  const Extent k = extents[0];
  if (k < 0 || k > shape[axis]) {
    reject("k is {}; it must be from 0 to {}, the extent of axis {} of shape {}", op.k, shape[axis],
           op.axis, shape);
  }
  shape[axis] = k;
  return {DataType::Int64, shape};
}

Launches lower(const TopK& op, Views inputs, const View& output) {
  std::array views{inputs[0], output};
  arrange_as_rows(views, std::bitset<kMaxRank>().set(resolve_axis(op.axis, output.rank())));
  return only({{TopKPrimitive{op.largest}, {views[0]}, views[1]}, {0}});
}

}  // namespace tercet::operators
