// The reference for padding: each output element looks for its source.
#include <algorithm>

#include "conformance/reference/families.hpp"

namespace tercet::conformance {
namespace {

// The position in [first, last] that `position` reads, if any.
std::optional<std::int64_t> source_of(std::int64_t position, std::int64_t first, std::int64_t last,
                                      PadMode mode) {
  while (position < first || position > last) {
    const bool is_below = position < first;
    const std::int64_t edge = is_below ? first : last;
    if (mode == PadMode::Constant) return std::nullopt;
    if (mode == PadMode::Edge || first == last) return edge;
    const std::int64_t lap = (is_below ? 1 : -1) * (last - first + 1);
    position = mode == PadMode::Reflect ? 2 * edge - position : position + lap;
  }
  return position;
}

}  // namespace

Expected evaluate(const Pad& op, const Inputs& inputs) {
  const Array& x = inputs[0];
  const Dims strides = Placement::dense(x.shape()).strides;
  Dims shape = x.shape();
  for (int axis = 0; axis < x.rank(); ++axis) shape[axis] += op.before[axis] + op.after[axis];

  const auto source_number = [&](std::int64_t number) -> std::optional<std::int64_t> {
    std::int64_t found = 0;
    for (int axis = x.rank() - 1; axis >= 0; number /= shape[axis--]) {
      const std::int64_t first = std::max<std::int64_t>(-op.before[axis], 0);
      const std::int64_t last = x.shape()[axis] - 1 + std::min<std::int64_t>(op.after[axis], 0);
      const auto source = source_of(number % shape[axis] - op.before[axis], first, last, op.mode);
      if (!source) return std::nullopt;
      found += *source * strides[axis];
    }
    return found;
  };
  Array result({x.type(), shape});
  for (std::int64_t i = 0; i < result.size(); ++i) {
    if (const auto source = source_number(i)) {
      result.copy_element(i, x, *source);
    } else if (inputs.size() > 1) {
      result.copy_element(i, inputs[1], 0);
    }
  }
  return moved(std::move(result));
}

}  // namespace tercet::conformance
