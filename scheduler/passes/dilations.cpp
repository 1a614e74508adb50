// DeepLab convolves a map of 20 pixels a side with taps that are 12, 24 and 36 apart. Most of the
// products are then of padding, so each tap becomes a 1x1 convolution of the pixels that it meets.
#include <algorithm>

#include "scheduler/passes/passes.hpp"
#include "scheduler/passes/rewriter.hpp"

namespace tercet {
namespace {

constexpr int kSpatialAxes = 2;

bool is_widely_dilated(const Operation& call) {
  constexpr std::int64_t kLeastDilation = 4;
  const auto& op = std::get<Convolution>(call.op());
  return op.groups == 1 && op.dilations.size() == kSpatialAxes && op.strides.product() == 1 &&
         std::ranges::min(op.dilations) >= kLeastDilation && !op.pads_begin.empty() &&
         call.symbolic_op().is_fixed();
}

// At these limits, a third of a 3x3 kernel's products are of padding.
bool mostly_reads_padding(const Convolution& op, const Shape& x, const Shape& weights) {
  constexpr std::int64_t kMostDilationsAcross = 4;
  constexpr std::int64_t kFewestChannels = 32;
  constexpr std::int64_t kMostTaps = 25;
  if (std::min(weights[0], weights[1]) < kFewestChannels || weights[2] * weights[3] > kMostTaps)
    return false;
  for (int axis = 0; axis < kSpatialAxes; ++axis) {
    if (op.pads_begin[axis] < op.dilations[axis] ||
        x[2 + axis] > kMostDilationsAcross * op.dilations[axis])
      return false;
  }
  return true;
}

// What one tap adds to a result of this shape. Undefined if it only meets padding.
Tensor share_of_tap(Rewriter& rewriter, const Operation& call, const Dims& tap,
                    const Shape& result) {
  const auto& op = std::get<Convolution>(call.op());
  Tensor x = rewriter[call.operands[0]];
  Tensor weights = rewriter[call.operands[1]];
  Shape before{0, 0};
  Shape after{0, 0};
  for (int axis = 0; axis < kSpatialAxes; ++axis) {
    const std::int64_t shift = (tap[axis] * op.dilations[axis]) - op.pads_begin[axis];
    const Extent first = std::max<std::int64_t>(0, -shift);
    const Extent end = std::min(result[2 + axis], shape_of(x)[2 + axis] - shift);
    if (end <= first) return {};
    x = rewriter.record(slice_between(2 + axis, first + shift, end + shift), {x});
    weights = rewriter.record(slice_between(2 + axis, tap[axis], tap[axis] + 1), {weights});
    before.push_back(first);
    after.push_back(result[2 + axis] - end);
  }
  const Tensor products = rewriter.record(Convolution{}, {x, rewriter.record(Copy{}, {weights})});
  return rewriter.record(pad_by(before, after, PadMode::Constant), {products});
}

}  // namespace

void skip_padded_taps(Program& program) {
  if (!has_operation_of<Convolution>(program, is_widely_dilated)) return;
  Rewriter rewriter(program);
  program = rewriter.apply([&](int value, const Operation& call) {
    const auto* op = std::get_if<Convolution>(&call.op());
    const SymbolicInfo& result = program.values[value].info;
    if (op == nullptr || !is_widely_dilated(call) || result.type != DataType::Float ||
        !rewriter.is_precomputed(call.operands[1]))
      return Tensor();
    const Shape& weights = program.values[call.operands[1]].info.shape;
    if (!mostly_reads_padding(*op, program.values[call.operands[0]].info.shape, weights))
      return Tensor();

    Tensor total;
    const auto add = [&](const Tensor& term) {
      if (term.defined())
        total = total.defined() ? rewriter.record(Binary{BinaryOp::Add}, {total, term}) : term;
    };
    for (std::int64_t row = 0; row < weights[2].pinned(); ++row) {
      for (std::int64_t column = 0; column < weights[3].pinned(); ++column)
        add(share_of_tap(rewriter, call, {row, column}, result.shape));
    }
    if (total.defined() && call.operands.size() > 2)
      add(rewriter.reshape(rewriter[call.operands[2]], {weights[0], 1, 1}));
    return total;
  });
}

}  // namespace tercet
