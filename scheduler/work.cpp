#include "scheduler/work.hpp"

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

void add_map(Work& work, const Expression& expression, const Dims& shape) {
  const auto elements = static_cast<double>(shape.product());
  for (const Instruction& each : expression.instructions()) {
    if (each.operand_count > 0) work.flops += elements;
    if (each.op < ElementOp::Input && row_of(each.op).ulps.cpu > 0)
      work.elementary_functions += elements;
  }
}

double own_flops(const KernelSpec& spec) {
  if (std::holds_alternative<MapPrimitive>(spec.primitive)) return 0;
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
  if (const auto* map = std::get_if<MapPrimitive>(&spec.primitive))
    add_map(work, map->expression, spec.output.shape);
  const auto add_fused = [&](const std::optional<FusedMap>& fused) {
    if (!fused) return;
    work.bytes += bytes_of(fused->inputs);
    add_map(work, fused->expression, fused->shape);
  };
  add_fused(spec.load);
  add_fused(spec.store);
  return work;
}

}  // namespace tercet
