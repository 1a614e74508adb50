#include "scheduler/work.hpp"

#include <algorithm>

#include "core/kernels/attention_shape.hpp"
#include "core/kernels/recurrent_step.hpp"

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

// The work of a family's kernel, without any map that is fused into it.
class OwnWork {
 public:
  explicit OwnWork(const KernelSpec& spec) : spec_(spec) {}

  Work operator()(const MapPrimitive& map) const {
    Work work = with_flops_each(0);
    add_map(work, map.expression, spec_.output.shape);
    return work;
  }

  Work operator()(const OneOf<MatMulPrimitive, IntegerMatMulPrimitive,
                              BlockQuantizedMatMulPrimitive> auto& /*matmul*/) const {
    return with_flops_each(2 * static_cast<double>(spec_.inputs[0].shape.back()));
  }

  Work operator()(const OneOf<ConvolutionPrimitive, BlockedConvolutionPrimitive,
                              IntegerConvolutionPrimitive> auto& /*convolution*/) const {
    const Dims& weights = spec_.inputs[1].shape;
    return with_flops_each(2 * static_cast<double>(weights.slice(1, weights.size()).product()));
  }

  Work operator()(const PoolPrimitive& pool) const {
    return with_flops_each(static_cast<double>(pool.window[0]) * pool.window[1] * pool.window[2]);
  }

  Work operator()(const SegmentMatMulPrimitive& /*product*/) const {
    return with_flops_each(2 * inputs_per_output() * spec_.output.shape.back());
  }

  // It reads as much of the data as it writes.
  Work operator()(const GatherPrimitive& /*gather*/) const {
    return {2 * bytes_of({&spec_.output, 1}) + bytes_of(std::span(spec_.inputs).subspan(1)), 0};
  }

  Work operator()(const NormalizePrimitive& rows) const {
    Work work = with_flops_each(1);
    if (rows.op == NormalizeOp::Softmax || rows.op == NormalizeOp::LogSoftmax)
      work.elementary_functions = static_cast<double>(spec_.output.size());
    return work;
  }

  // As if every query saw every key.
  Work operator()(const AttentionPrimitive& /*attention*/) const {
    const AttentionShape shape(spec_);
    const double scores = static_cast<double>(shape.batches * shape.key_heads * shape.rows()) *
                          static_cast<double>(shape.keys);
    return {.bytes = bytes(),
            .flops = 2 * scores * static_cast<double>(shape.depth + shape.width),
            .elementary_functions = scores};
  }

  Work operator()(const RecurrencePrimitive& recurrence) const {
    const RecurrenceShape shape(recurrence.options, spec_);
    const auto sums = static_cast<double>(spec_.inputs[kFedInput].size());
    const int phases = recurrence.options.cell == Cell::Gru ? 2 : 1;
    return {.bytes = bytes(),
            .flops = 2 * sums * static_cast<double>(shape.units),
            .elementary_functions = sums,
            .launches = static_cast<double>(shape.steps * phases)};
  }

  // These take a step for each element that they read or write.
  template <OneOf<ReducePrimitive, ScanPrimitive, TopKPrimitive, ScatterPrimitive, ResizePrimitive,
                  SuppressPrimitive, SegmentReducePrimitive, SegmentIdsPrimitive>
                Family>
  Work operator()(const Family& /*family*/) const {
    return with_flops_each(std::max(inputs_per_output(), 1.0));
  }

 private:
  double inputs_per_output() const {
    return static_cast<double>(spec_.inputs[0].size()) / spec_.output.size();
  }
  double bytes() const {
    return bytes_of({&spec_.output, 1}) + (spec_.load ? 0 : bytes_of(spec_.inputs));
  }
  Work with_flops_each(double flops) const { return {bytes(), flops * spec_.output.size()}; }

  const KernelSpec& spec_;
};

}  // namespace

Work work_of(const KernelSpec& spec) {
  Work work = std::visit(OwnWork(spec), spec.primitive);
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
