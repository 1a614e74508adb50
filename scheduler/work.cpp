#include "scheduler/work.hpp"

#include <algorithm>

namespace tercet {
namespace {

double bytes_of(std::span<const View> views) {
  double total = 0;
  for (const View& view : views) {
    auto bytes = static_cast<double>(size_of(view.type));
    for (int axis = 0; axis < view.rank(); ++axis) {
      if (view.strides[axis] != 0) bytes *= static_cast<double>(view.shape[axis]);
    }
    total += bytes;
  }
  return total;
}

double flops_of(const Expression& expression, const Dims& shape) {
  const std::span<const Instruction> all = expression.instructions();
  const auto operators = std::count_if(
      all.begin(), all.end(), [](const Instruction& each) { return each.operand_count > 0; });
  return static_cast<double>(operators) * static_cast<double>(shape.product());
}

double own_flops(const KernelSpec& spec) {
  if (const auto* map = std::get_if<MapPrimitive>(&spec.primitive))
    return flops_of(map->expression, spec.output.shape);
  if (std::holds_alternative<ReducePrimitive>(spec.primitive))
    return static_cast<double>(spec.inputs[0].size());
  const std::int64_t terms = std::holds_alternative<MatMulPrimitive>(spec.primitive)
                                 ? spec.inputs[0].shape.back()
                                 : spec.inputs[1].size() / spec.inputs[1].shape[0];
  return 2 * static_cast<double>(terms) * static_cast<double>(spec.output.size());
}

}  // namespace

Work work_of(const KernelSpec& spec) {
  Work work{bytes_of({&spec.output, 1}), own_flops(spec)};
  if (!spec.load) work.bytes += bytes_of(spec.inputs);
  for (const auto* fused : {&spec.load, &spec.store}) {
    if (!fused->has_value()) continue;
    work.bytes += bytes_of((*fused)->inputs);
    work.flops += flops_of((*fused)->expression, (*fused)->shape);
  }
  return work;
}

}  // namespace tercet
