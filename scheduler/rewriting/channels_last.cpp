// A convolution stores its result with each pixel's channels adjacent, and its value is a
// transposed view of that. What follows works in the order in which its operand lies, so the layout
// lasts from layer to layer, and is converted only where something needs another.
#include <algorithm>
#include <numeric>

#include "core/operators/definition.hpp"
#include "scheduler/rewriting/passes.hpp"
#include "scheduler/rewriting/rewriter.hpp"

namespace tercet {
namespace {

using Call = TapeEntry::Call;

/// A value's axes, from the outermost in memory to the innermost.
using AxisOrder = Dims;

AxisOrder row_major(int rank) {
  AxisOrder order = Dims::filled(rank, 0);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

AxisOrder channels_last(int rank) {
  AxisOrder order = row_major(rank);
  std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  return order;
}

Dims inverse_of(const AxisOrder& order) {
  Dims inverse = order;
  for (int place = 0; place < order.size(); ++place)
    inverse[static_cast<int>(order[place])] = place;
  return inverse;
}

template <class List>
List reordered(const List& values, const AxisOrder& order) {
  List result = values;
  for (int place = 0; place < std::ssize(values); ++place)
    result[place] = values[static_cast<int>(order[place])];
  return result;
}

// By falling `keys`. An axis of extent 1 keeps its place, so that equal layouts have one order.
AxisOrder sorted_axes(const Dims& shape, const Dims& keys) {
  std::vector<int> axes;
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1) axes.push_back(axis);
  }
  std::vector<int> sorted = axes;
  std::ranges::stable_sort(sorted, std::greater(), [&](int axis) { return std::abs(keys[axis]); });
  AxisOrder order = row_major(shape.size());
  for (std::size_t i = 0; i < axes.size(); ++i) order[axes[i]] = sorted[i];
  return order;
}

AxisOrder order_of(const View& view) { return sorted_axes(view.shape, view.strides); }

// The nearest to the view's own in which the axes that a reshape merges stay together.
AxisOrder order_for_reshape(const View& view, const Dims& shape) {
  std::vector<std::int64_t> cuts(shape.size());
  std::partial_sum(shape.begin(), shape.end(), cuts.begin(), std::multiplies());
  Dims keys = view.strides;
  for (int first = 0, end = 1; end <= view.rank(); ++end) {
    if (std::ranges::count(cuts, view.shape.slice(0, end).product()) == 0) continue;
    std::int64_t widest = 0;
    for (int axis = first; axis < end; ++axis)
      widest = std::max(widest, view.shape[axis] > 1 ? std::abs(keys[axis]) : 0);
    for (; first < end; ++first) keys[first] = widest;
  }
  return sorted_axes(view.shape, keys);
}

bool is_convolution(const Operator& op) {
  return std::holds_alternative<Convolution>(op) || std::holds_alternative<IntegerConvolution>(op);
}

std::vector<bool> leads_to_convolution(const Program& program) {
  std::vector<bool> feeds(program.entries.size());
  for (std::size_t entry = feeds.size(); entry-- > 0;) {
    const Call* call = program.call_at(entry);
    if (call == nullptr || !(feeds[entry] || is_convolution(call->op))) continue;
    for (const int operand : call->operands) feeds[operand] = true;
  }
  return feeds;
}

class LayoutTracker {
 public:
  explicit LayoutTracker(const Program& program)
      : program_(program),
        rewriter_(program),
        feeds_convolution_(leads_to_convolution(program)),
        layouts_(program.entries.size()) {}

  Program rewrite() {
    return rewriter_.apply([this](int entry, const Call& call) {
      const TensorInfo& result = info_of(entry);
      if (rewriter_.is_constant(entry) || result.shape.product() == 0 ||
          result.type == DataType::String)
        return Tensor();
      if (is_view_operator(call.op)) return view(entry, call);
      return std::visit([&](const auto& op) { return compute(op, entry, call); }, call.op);
    });
  }

 private:
  // Of a value that comes from a convolution.
  struct Layout {
    std::optional<View> view;
    Tensor stored;  // Unless it is a mere view: the value, transposed to its order.
  };

  const TensorInfo& info_of(int entry) const { return program_.entries[entry].info; }
  const Dims& shape_of(int entry) const { return info_of(entry).shape; }

  std::optional<AxisOrder> unusual_order(int entry) const {
    const std::optional<View>& view = layouts_[entry].view;
    if (!view || order_of(*view) == row_major(view->rank())) return std::nullopt;
    return order_of(*view);
  }

  // The entry's value, with the rank of `order` and its axes in that order.
  Tensor in_order(int entry, const AxisOrder& order) {
    if (layouts_[entry].stored.defined() && unusual_order(entry) == order)
      return layouts_[entry].stored;
    Dims shape = shape_of(entry);
    if (shape.empty()) return rewriter_[entry];
    while (shape.size() < order.size()) shape.insert(0, 1);
    const Tensor value = rewriter_.record(Transpose{order}, {as_shape(rewriter_[entry], shape)});
    return rewriter_.is_constant(entry) ? rewriter_.record(Copy{}, {value}) : value;
  }

  Tensor as_shape(const Tensor& x, const Dims& shape) {
    return x.shape() == shape ? x : rewriter_.record(Reshape{shape}, {x});
  }

  // `stored` has the elements of a value of `info`, in `order`. Returns that value.
  Tensor adopt(Layout& layout, const Tensor& stored, const TensorInfo& info,
               const AxisOrder& order) {
    layout.view =
        permuted(View::dense({info.type, reordered(info.shape, order)}), inverse_of(order));
    const AxisOrder own = order_of(*layout.view);
    layout.stored = as_shape(stored, reordered(info.shape, own));
    if (own == row_major(own.size())) return layout.stored;
    return rewriter_.record(Transpose{inverse_of(own)}, {layout.stored});
  }

  // `op` is the call's operator for operands in `order`.
  Tensor compute_in(const AxisOrder& order, const Operator& op, int entry, const Call& call) {
    std::vector<Tensor> operands;
    operands.reserve(call.operands.size());
    for (const int operand : call.operands) operands.push_back(in_order(operand, order));
    return adopt(layouts_[entry], rewriter_.record(op, operands), info_of(entry), order);
  }

  // Each of the following gives the call's new value, or an undefined tensor to keep the call.

  Tensor view(int entry, const Call& call) {
    const int x = call.operands[0];
    if (!layouts_[x].view || std::holds_alternative<Expand>(call.op)) return {};
    layouts_[entry].view = output_as_view(call.op, *layouts_[x].view);
    if (layouts_[entry].view) return {};
    const AxisOrder order = order_for_reshape(*layouts_[x].view, shape_of(entry));
    if (order == row_major(order.size())) return {};
    Layout copied;
    const Tensor copy =
        adopt(copied, rewriter_.record(Copy{}, {in_order(x, order)}), info_of(x), order);
    layouts_[entry].view = output_as_view(call.op, *copied.view);
    return rewriter_.record(call.op, {copy});
  }

  Tensor compute(const IntegerConvolution& op, int entry, const Call& call) {
    return compute(op.options, entry, call);
  }

  Tensor compute(const Convolution& op, int entry, const Call& call) {
    const TensorInfo& result = info_of(entry);
    if (result.type == DataType::Double || !rewriter_.is_constant(call.operands[1]) ||
        shape_of(call.operands[0]).product() == 0 || result.shape[1] > INT32_MAX ||
        !pays(op, entry, call))
      return {};
    std::vector<Tensor> operands = rewriter_.operands_of(call);
    operands[0] = rewriter_.record(Unsqueeze{{-1}}, {operands[0]});
    const BlockedConvolution one_block{op, static_cast<int>(result.shape[1])};
    return adopt(layouts_[entry], rewriter_.record(one_block, operands), result,
                 channels_last(result.shape.size()));
  }

  // The plain kernel needs no conversions, and has its vectors along the pixels.
  bool pays(const Convolution& op, int entry, const Call& call) const {
    constexpr std::int64_t kFewChannels = 4;
    constexpr std::int64_t kFewPixels = 64;
    if (unusual_order(call.operands[0])) return true;
    const Dims& weights = shape_of(call.operands[1]);
    const Dims& result = shape_of(entry);
    if (result.slice(2, result.size()).product() <= kFewPixels) return true;
    if ((weights[1] == 1 ? weights[0] : weights[0] / op.groups) < kFewChannels) return false;
    return feeds_convolution_[entry] || weights.slice(2, weights.size()).product() > 1;
  }

  Tensor compute(Pool op, int entry, const Call& call) {
    const int x = call.operands[0];
    const AxisOrder order = channels_last(shape_of(x).size());
    const View wanted =
        permuted(View::dense({DataType::Float, reordered(shape_of(x), order)}), inverse_of(order));
    if (op.op == PoolOp::ArgMax || unusual_order(x) != order_of(wanted)) return {};
    // The channels are a fourth spatial axis, which a pool takes for lanes.
    constexpr int kSpatialAxes = 4;
    const int added = kSpatialAxes + 1 - order.size();
    if (added < 0) return {};
    const auto extend = [added](Dims& list, std::int64_t filler) {
      if (list.empty()) return;
      for (int i = 0; i < added; ++i) list.insert(0, filler);
      list.push_back(filler);
    };
    for (Dims* ones : {&op.window, &op.strides, &op.dilations}) extend(*ones, 1);
    for (Dims* zeros : {&op.pads_begin, &op.pads_end}) extend(*zeros, 0);
    Dims shape = reordered(shape_of(x), order);
    for (int i = 0; i <= added; ++i) shape.insert(1, 1);
    return adopt(layouts_[entry], rewriter_.record(op, {as_shape(in_order(x, order), shape)}),
                 info_of(entry), order);
  }

  Tensor compute(Resize op, int entry, const Call& call) {
    const std::optional<AxisOrder> order = unusual_order(call.operands[0]);
    if (!order || op.coordinates == ResizeCoordinates::CropAndResize) return {};
    op.shape = reordered(op.shape, *order);
    op.scales = reordered(op.scales, *order);
    return compute_in(*order, op, entry, call);
  }

  Tensor compute(const Pad& op, int entry, const Call& call) {
    const std::optional<AxisOrder> order = unusual_order(call.operands[0]);
    if (!order) return {};
    return compute_in(*order,
                      Pad{reordered(op.before, *order), reordered(op.after, *order), op.mode},
                      entry, call);
  }

  Tensor compute(const Concat& op, int entry, const Call& call) {
    for (const int part : call.operands) {
      const std::optional<AxisOrder> order = unusual_order(part);
      if (!order) continue;
      const int axis = op.axis < 0 ? op.axis + order->size() : op.axis;
      return compute_in(*order, Concat{static_cast<int>(inverse_of(*order)[axis])}, entry, call);
    }
    return {};
  }

  Tensor compute(Reduce op, int entry, const Call& call) {
    const std::optional<AxisOrder> order = unusual_order(call.operands[0]);
    if (!order) return {};
    for (std::int64_t& axis : op.axes)
      axis = inverse_of(*order)[static_cast<int>(axis < 0 ? axis + order->size() : axis)];
    op.keepdims = true;
    const Tensor totals = rewriter_.record(op, {in_order(call.operands[0], *order)});
    Layout kept;
    const TensorInfo info{totals.type(), reordered(totals.shape(), inverse_of(*order))};
    const Tensor value = adopt(kept, totals, info, *order);
    layouts_[entry].view = reshaped(*kept.view, shape_of(entry));
    return as_shape(value, shape_of(entry));
  }

  template <class Op>
  Tensor compute(const Op& op, int entry, const Call& call) {
    // Select's condition does not broadcast as the others' operands do.
    if (!is_elementwise(op) || std::is_same_v<Op, Select>) return {};
    for (const int operand : call.operands) {
      const std::optional<AxisOrder> order = unusual_order(operand);
      if (order && shape_of(operand) == shape_of(entry)) return compute_in(*order, op, entry, call);
    }
    return {};
  }

  const Program& program_;
  Rewriter rewriter_;
  std::vector<bool> feeds_convolution_;
  std::vector<Layout> layouts_;
};

}  // namespace

void keep_channels_last(Program& program) {
  if (has_call_of<Convolution>(program) || has_call_of<IntegerConvolution>(program))
    program = LayoutTracker(program).rewrite();
}

}  // namespace tercet
