#include "core/base/fail.hpp"
#include "core/operators/families.hpp"

namespace tercet::operators {

SymbolicInfo infer(const Concat& op, Infos inputs) {
  if (inputs.empty()) reject("there are no inputs; it needs one or more");
  SymbolicInfo output = inputs[0];
  const int axis = resolve_axis(op.axis, output.shape.size());
  for (std::size_t i = 1; i < inputs.size(); ++i) {
    Shape others = inputs[i].shape;
    if (others.size() == output.shape.size()) others[axis] = output.shape[axis];
    if (inputs[i].type != output.type || others != output.shape) {
      reject("input {} is {}, but input 0 is {}; they may differ only along axis {}", i, inputs[i],
             inputs[0], axis);
    }
    output.shape[axis] += inputs[i].shape[axis];
    check_info(output);
  }
  return output;
}

Launches lower(const Concat& op, Views inputs, const View& output) {
  const int axis = resolve_axis(op.axis, output.rank());
  Launches launches;
  std::int64_t start = 0;
  for (int i = 0; i < std::ssize(inputs); ++i) {
    const std::int64_t count = inputs[i].shape[axis];
    if (count > 0)
      launches.push_back(copy_launch(inputs[i], i, sliced(output, axis, start, count)));
    start += count;
  }
  return launches;
}

}  // namespace tercet::operators
