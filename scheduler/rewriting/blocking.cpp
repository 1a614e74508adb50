// Every entry keeps a plain value, and some gain a blocked twin, [N, blocks, spatial..., block],
// from which the plain one is then made. A reader takes the form that suits it, and the scheduler
// drops the other, so conversions remain only where a blocked stretch ends.
//
// The lanes past the last channel may come to hold anything. No operator here mixes lanes but the
// convolution, which does not read those.
#include <algorithm>
#include <numeric>

#include "core/operators/definition.hpp"
#include "scheduler/rewriting/passes.hpp"
#include "scheduler/rewriting/rewriter.hpp"

namespace tercet {
namespace {

using Call = TapeEntry::Call;

constexpr int kBlock = 4;
constexpr int kChannelAxis = 1;
constexpr std::int64_t kManyTerms = 128;
constexpr std::int64_t kFewPixels = 64;
// Past these, a GPU may cut a sum into parts, at places that depend on the layout.
constexpr std::int64_t kMostGpuTaps = 2048;
constexpr std::int64_t kMostGpuTerms = 16384;
constexpr std::int64_t kMostGpuBytes = std::int64_t{127} << 20;

std::int64_t blocks_for(std::int64_t channels) { return (channels + kBlock - 1) / kBlock; }
std::int64_t spatial_size(const Dims& shape) { return shape.slice(2, shape.size()).product(); }
int from_front(int axis, const Dims& shape) { return axis < 0 ? axis + shape.size() : axis; }

// The permutation that moves axis `from` to position `to`.
Transpose moving(int from, int to, int rank) {
  Dims permutation = Dims::filled(rank, 0);
  std::iota(permutation.begin(), permutation.end(), 0);
  permutation.erase(from);
  permutation.insert(to, from);
  return {permutation};
}

bool may_keep_blocks(const Operator& op) {
  // Select's condition does not broadcast as the others' operands do.
  if (is_elementwise(op)) return !std::holds_alternative<Select>(op);
  return std::holds_alternative<Pool>(op) || std::holds_alternative<Resize>(op) ||
         std::holds_alternative<Concat>(op) || std::holds_alternative<Slice>(op);
}

// For each entry, whether blocks could carry its value on to a convolution.
std::vector<bool> feeds_convolution(const Program& program) {
  std::vector<bool> feeds(program.entries.size());
  for (int entry = static_cast<int>(feeds.size()) - 1; entry >= 0; --entry) {
    const Call* call = program.call_at(entry);
    if (call == nullptr) continue;
    if (std::holds_alternative<Convolution>(call->op)) feeds[call->operands[0]] = true;
    if (!feeds[entry] || !may_keep_blocks(call->op)) continue;
    for (const int operand : call->operands) feeds[operand] = true;
  }
  return feeds;
}

class Blocker {
 public:
  explicit Blocker(const Program& program)
      : program_(program),
        rewriter_(program),
        feeds_convolution_(feeds_convolution(program)),
        blocked_(program.entries.size()) {}

  Program rewrite() {
    return rewriter_.apply([this](int entry, const Call& call) {
      const TensorInfo& result = program_.entries[entry].info;
      if (rewriter_.is_constant(entry) || result.shape.product() == 0 ||
          result.type == DataType::String) {
        return Tensor();
      }
      blocked_[entry] = std::visit([&](const auto& op) { return twin(op, entry, call); }, call.op);
      // A view keeps its own strides, which the order of a sum may follow.
      if (!is_blocked(entry) || is_view_operator(call.op)) return Tensor();
      return unblocked(blocked_[entry], result.shape);
    });
  }

 private:
  const Dims& shape_of(int entry) const { return program_.entries[entry].info.shape; }
  bool is_blocked(int entry) const { return blocked_[entry].defined(); }

  // Each twin() gives the call's blocked value, or an undefined tensor.

  Tensor twin(const Convolution& op, int entry, const Call& call) {
    if (!can_block(entry, call) || !pays_to_block(op, entry, call)) return {};
    std::vector<Tensor> operands = rewriter_.operands_of(call);
    operands[0] = is_blocked(call.operands[0]) ? blocked_[call.operands[0]]
                                               : rewriter_.record(Unsqueeze{{-1}}, {operands[0]});
    return rewriter_.record(BlockedConvolution{op, kBlock}, operands);
  }

  Tensor twin(Pool op, int /*entry*/, const Call& call) {
    if (!is_blocked(call.operands[0]) || op.op == PoolOp::ArgMax) return {};
    for (Dims* ones : {&op.window, &op.strides, &op.dilations}) {
      if (!ones->empty()) ones->push_back(1);
    }
    for (Dims* zeros : {&op.pads_begin, &op.pads_end}) {
      if (!zeros->empty()) zeros->push_back(0);
    }
    return rewriter_.record(op, {blocked_[call.operands[0]]});
  }

  Tensor twin(Resize op, int entry, const Call& call) {
    const Tensor& x = blocked_[call.operands[0]];
    // These two move even an axis whose scale is 1.
    const bool shifts = op.coordinates == ResizeCoordinates::CropAndResize ||
                        op.coordinates == ResizeCoordinates::TfHalfPixelForNearest;
    if (!x.defined() || shifts || (!op.scales.empty() && op.scales[kChannelAxis] != 1) ||
        shape_of(entry)[kChannelAxis] != shape_of(call.operands[0])[kChannelAxis]) {
      return {};
    }
    if (!op.scales.empty()) op.scales.push_back(1);
    if (!op.shape.empty()) {
      op.shape[kChannelAxis] = x.shape()[kChannelAxis];
      op.shape.push_back(kBlock);
    }
    op.region.clear();
    return rewriter_.record(op, {x});
  }

  Tensor twin(const Concat& op, int entry, const Call& call) {
    const std::vector<int>& parts = call.operands;
    const int axis = from_front(op.axis, shape_of(entry));
    const auto is_whole = [&](int part) { return shape_of(part)[kChannelAxis] % kBlock == 0; };
    const auto is_ready = [&](int part) {
      return is_blocked(part) || (is_whole(part) && shape_of(part).product() > 0);
    };
    if (std::ranges::none_of(parts, [&](int part) { return is_blocked(part); }) ||
        !std::ranges::all_of(parts, is_ready) ||
        (axis == kChannelAxis && !std::all_of(parts.begin(), parts.end() - 1, is_whole))) {
      return {};
    }
    std::vector<Tensor> operands;
    operands.reserve(parts.size());
    for (const int part : parts) {
      operands.push_back(is_blocked(part) ? blocked_[part] : in_blocks(rewriter_[part]));
    }
    return rewriter_.record(Concat{axis}, operands);
  }

  Tensor twin(Slice op, int entry, const Call& call) {
    const Tensor& x = blocked_[call.operands[0]];
    if (!x.defined()) return {};
    op.axis = from_front(op.axis, shape_of(entry));
    if (op.axis != kChannelAxis) return rewriter_.record(op, {x});
    const View whole = View::dense(program_.entries[call.operands[0]].info);
    const std::int64_t first = output_as_view(op, whole)->offset / spatial_size(whole.shape);
    if (op.step != 1 || first % kBlock != 0) return {};
    const std::int64_t end = first + shape_of(entry)[kChannelAxis];
    return rewriter_.record(Slice{kChannelAxis, first / kBlock, blocks_for(end)}, {x});
  }

  template <class Op>
  Tensor twin(const Op& /*op*/, int entry, const Call& call) {
    const Dims& shape = shape_of(entry);
    const auto leads = [&](int operand) {
      return is_blocked(operand) && shape_of(operand) == shape;
    };
    if (!may_keep_blocks(call.op) || std::ranges::none_of(call.operands, leads)) return {};
    std::vector<Tensor> operands;
    operands.reserve(call.operands.size());
    for (const int operand : call.operands) operands.push_back(broadcastable(operand, shape));
    return rewriter_.record(call.op, operands);
  }

  bool can_block(int entry, const Call& call) const {
    const int weights = call.operands[1];
    const DataType type = program_.entries[entry].info.type;
    if (type == DataType::Double || !rewriter_.is_constant(weights) ||
        shape_of(call.operands[0]).product() == 0) {
      return false;
    }
    const auto is_small = [&](int tensor) {
      const Dims& shape = shape_of(tensor);
      return shape[0] * blocks_for(shape[kChannelAxis]) * spatial_size(shape) <=
             kMostGpuBytes / kBlock / static_cast<std::int64_t>(size_of(type));
    };
    const std::int64_t taps = spatial_size(shape_of(weights));
    return taps <= kMostGpuTaps && taps * shape_of(weights)[1] <= kMostGpuTerms &&
           is_small(call.operands[0]) && is_small(weights) && is_small(entry);
  }

  bool pays_to_block(const Convolution& op, int entry, const Call& call) const {
    const Dims& weights = shape_of(call.operands[1]);
    const bool has_blocks = is_blocked(call.operands[0]);
    const std::int64_t group_outputs = weights[0] / op.groups;
    if (op.groups > 1 && weights[1] == 1 && group_outputs == 1) return has_blocks;  // Depthwise.
    if (op.groups == 1 && has_blocks) return true;
    if (2 * group_outputs < kBlock) return false;  // Most lanes would be idle.
    if (has_blocks || feeds_convolution_[entry]) return true;
    // Alone, it must save more than the conversion of its result costs. The plain kernel copies its
    // input once for each tap, and needs many pixels to fill its vectors.
    const std::int64_t taps = spatial_size(weights);
    return taps * weights[1] >= kManyTerms &&
           (taps > 1 || spatial_size(shape_of(entry)) <= kFewPixels);
  }

  // An elementwise operator's operand, for a blocked result whose plain shape is `shape`.
  Tensor broadcastable(int operand, const Dims& shape) {
    Dims own = shape_of(operand);
    const bool has_channels =
        own.size() == shape.size() && own[kChannelAxis] == shape[kChannelAxis];
    if (is_blocked(operand) && has_channels) return blocked_[operand];
    if (own.product() == 1) return rewriter_[operand];
    while (own.size() < shape.size()) own.insert(0, 1);
    const Tensor plain = rewriter_.record(Reshape{own}, {rewriter_[operand]});
    if (own[kChannelAxis] == 1) return rewriter_.record(Unsqueeze{{-1}}, {plain});
    const Tensor view = in_blocks(plain);
    return rewriter_.is_constant(operand) ? rewriter_.record(Copy{}, {view}) : view;
  }

  // A view, if the channels fill their blocks.
  Tensor in_blocks(Tensor plain) {
    Dims shape = plain.shape();
    const std::int64_t blocks = blocks_for(shape[kChannelAxis]);
    if (const std::int64_t spare = blocks * kBlock - shape[kChannelAxis]; spare > 0) {
      Dims filler = shape;
      filler[kChannelAxis] = spare;
      const Tensor first = rewriter_.record(Slice{kChannelAxis, 0, 1}, {plain});
      plain = rewriter_.record(Concat{kChannelAxis},
                               {plain, rewriter_.record(Expand{filler}, {first})});
    }
    shape[kChannelAxis] = kBlock;
    shape.insert(kChannelAxis, blocks);
    return rewriter_.record(moving(kChannelAxis + 1, shape.size() - 1, shape.size()),
                            {rewriter_.record(Reshape{shape}, {plain})});
  }

  // Contiguous, as the value that it stands for was.
  Tensor unblocked(const Tensor& blocked, const Dims& shape) {
    const int rank = blocked.rank();
    const Tensor turned = rewriter_.record(moving(rank - 1, kChannelAxis + 1, rank), {blocked});
    Dims padded = shape;
    padded[kChannelAxis] = blocks_for(shape[kChannelAxis]) * kBlock;
    const Slice channels{kChannelAxis, 0, shape[kChannelAxis]};
    if (padded[kChannelAxis] == kBlock) {
      const Tensor view = rewriter_.record(channels, {rewriter_.record(Reshape{padded}, {turned})});
      return rewriter_.record(Copy{}, {view});
    }
    Tensor plain = rewriter_.record(Reshape{padded}, {rewriter_.record(Copy{}, {turned})});
    if (padded == shape) return plain;
    plain = rewriter_.record(channels, {plain});
    return shape[0] == 1 ? plain : rewriter_.record(Copy{}, {plain});
  }

  const Program& program_;
  Rewriter rewriter_;
  std::vector<bool> feeds_convolution_;
  std::vector<Tensor> blocked_;
};

}  // namespace

void block_channels(Program& program) {
  if (has_call_of<Convolution>(program)) program = Blocker(program).rewrite();
}

}  // namespace tercet
