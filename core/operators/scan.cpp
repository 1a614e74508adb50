// Running totals.
#include <array>

#include "core/operators/families.hpp"
#include "core/operators/rows.hpp"

namespace tercet::operators {

SymbolicInfo infer(const CumulativeSum& op, Infos inputs) {
  expect_input_count(inputs, 1);
  expect_type("x", inputs[0].type, kReals);
  resolve_axis(op.axis, inputs[0].shape.size());
  return inputs[0];
}

Launches lower(const CumulativeSum& op, Views inputs, const View& output) {
  std::array views{inputs[0], output};
  const int last =
      arrange_as_rows(views, std::bitset<kMaxRank>().set(resolve_axis(op.axis, output.rank())));
  if (op.reverse) {
    for (View& view : views) view = sliced(view, last, view.shape[last] - 1, view.shape[last], -1);
  }
  return only({{ScanPrimitive{op.exclusive}, {views[0]}, views[1]}, {0}});
}

}  // namespace tercet::operators
