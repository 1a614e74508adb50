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

void add_map(Work& work, const Expression& expression, const Dims& shape) {
  const auto elements = static_cast<double>(shape.product());
  for (const Instruction& each : expression.instructions()) {
    if (each.operand_count > 0) work.flops += elements;
    if (each.op < ElementOp::Input && row_of(each.op).ulps.cpu > 0)
      work.elementary_functions += elements;
  }
}

// Per element of the output.
double own_flops(const KernelSpec& spec) {
  const Primitive& primitive = spec.primitive;
  if (std::holds_alternative<MapPrimitive>(primitive)) return 0;
  const View& first = spec.inputs[0];
  if (is_matmul(primitive)) return 2 * static_cast<double>(first.shape.back());
  if (is_product(primitive)) {
    const Dims& weights = spec.inputs[1].shape;
    return 2 * static_cast<double>(weights.slice(1, weights.size()).product());
  }
  if (const auto* pool = std::get_if<PoolPrimitive>(&primitive)) {
    return static_cast<double>(pool->window[0]) * pool->window[1] * pool->window[2];
  }
  if (std::holds_alternative<SegmentMatMulPrimitive>(primitive))
    return 2 * static_cast<double>(first.size()) * spec.output.shape.back() / spec.output.size();
  if (std::holds_alternative<GatherPrimitive>(primitive)) return 0;
  return std::max(static_cast<double>(first.size()) / spec.output.size(), 1.0);
}

}  // namespace

Work work_of(const KernelSpec& spec) {
  Work work{bytes_of({&spec.output, 1}), own_flops(spec) * spec.output.size()};
  if (std::holds_alternative<GatherPrimitive>(spec.primitive)) {
    work.bytes += work.bytes + bytes_of(std::span(spec.inputs).subspan(1));  // Not all of the data.
  } else if (!spec.load) {
    work.bytes += bytes_of(spec.inputs);
  }
  if (const auto* rows = std::get_if<NormalizePrimitive>(&spec.primitive);
      rows != nullptr && rows->op <= NormalizeOp::LogSoftmax)
    work.elementary_functions = static_cast<double>(spec.output.size());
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
