// A convolution stores its result with each pixel's channels adjacent, and its value is a
// transposed view of that. What follows works in the order in which its operand lies, so the layout
// lasts from layer to layer, and is converted only where something needs another.
#include <algorithm>
#include <numeric>

#include "core/operators/definition.hpp"
#include "scheduler/passes/passes.hpp"
#include "scheduler/passes/rewriter.hpp"

namespace tercet {
namespace {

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
AxisOrder sorted_axes(const Shape& shape, const Shape& keys) {
  std::vector<int> axes;
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1) axes.push_back(axis);
  }
  std::vector<int> sorted = axes;
  std::ranges::stable_sort(sorted, std::greater(), [&](int axis) { return abs(keys[axis]); });
  AxisOrder order = row_major(shape.size());
  for (std::size_t i = 0; i < axes.size(); ++i) order[axes[i]] = sorted[i];
  return order;
}

AxisOrder order_of(const SymbolicView& view) { return sorted_axes(view.shape, view.strides); }

// The nearest to the view's own in which the axes that a reshape merges stay together.
AxisOrder order_for_reshape(const SymbolicView& view, const Shape& shape) {
  std::vector<Extent> cuts(shape.size());
  std::partial_sum(shape.begin(), shape.end(), cuts.begin(), std::multiplies());
  Shape keys = view.strides;
  for (int first = 0, end = 1; end <= view.rank(); ++end) {
    const Extent outer = view.shape.slice(0, end).product();
    if (std::ranges::none_of(cuts, [&](Extent cut) { return cut == outer; })) continue;
    Extent widest = 0;
    for (int axis = first; axis < end; ++axis)
      widest = std::max(widest, view.shape[axis] > 1 ? abs(keys[axis]) : 0);
    for (; first < end; ++first) keys[first] = widest;
  }
  return sorted_axes(view.shape, keys);
}

bool is_convolution(const Operator& op) {
  return std::holds_alternative<Convolution>(op) || std::holds_alternative<IntegerConvolution>(op);
}

std::vector<bool> leads_to_convolution(const Program& program) {
  std::vector<bool> feeds(program.values.size());
  for (std::size_t value = feeds.size(); value-- > 0;) {
    const Operation* call = program.writer_of(value);
    if (call == nullptr || !(feeds[value] || is_convolution(call->op()))) continue;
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
        layouts_(program.values.size()) {}

  Program rewrite() {
    return rewriter_.apply([this](int value, const Operation& call) {
      const SymbolicInfo& result = info_at(value);
      if (rewriter_.is_precomputed(value) || result.shape.product() == 0 ||
          result.type == DataType::String)
        return Tensor();
      if (is_view_operator(call.op())) return view(value, call);
      return std::visit([&](const auto& op) { return compute(op, value, call); }, call.op());
    });
  }

 private:
  // Of a value that comes from a convolution.
  struct Layout {
    std::optional<SymbolicView> view;
    Tensor stored;  // Unless it is a mere view: the value, transposed to its order.
  };

  const SymbolicInfo& info_at(int value) const { return program_.values[value].info; }
  const Shape& shape_at(int value) const { return info_at(value).shape; }

  std::optional<AxisOrder> unusual_order(int value) const {
    const std::optional<SymbolicView>& view = layouts_[value].view;
    if (!view || order_of(*view) == row_major(view->rank())) return std::nullopt;
    return order_of(*view);
  }

  // The value's value, with the rank of `order` and its axes in that order.
  Tensor in_order(int value, const AxisOrder& order) {
    if (layouts_[value].stored.defined() && unusual_order(value) == order)
      return layouts_[value].stored;
    Shape shape = shape_at(value);
    if (shape.empty()) return rewriter_[value];
    while (shape.size() < order.size()) shape.insert(0, 1);
    const Tensor turned =
        rewriter_.record(Transpose{order}, {rewriter_.reshape(rewriter_[value], shape)});
    return rewriter_.is_precomputed(value) ? rewriter_.record(Copy{}, {turned}) : turned;
  }

  // `stored` has the elements of a value of `info`, in `order`. Returns that value.
  Tensor adopt(Layout& layout, const Tensor& stored, const SymbolicInfo& info,
               const AxisOrder& order) {
    layout.view =
        permuted(SymbolicView::dense({info.type, reordered(info.shape, order)}), inverse_of(order));
    const AxisOrder own = order_of(*layout.view);
    layout.stored = rewriter_.reshape(stored, reordered(info.shape, own));
    if (own == row_major(own.size())) return layout.stored;
    return rewriter_.record(Transpose{inverse_of(own)}, {layout.stored});
  }

  // `op` is the call's operator for operands in `order`.
  Tensor compute_in(const AxisOrder& order, const SymbolicOperator& op, int value,
                    const Operation& call) {
    std::vector<Tensor> operands;
    operands.reserve(call.operands.size());
    for (const int operand : call.operands) operands.push_back(in_order(operand, order));
    return adopt(layouts_[value], rewriter_.record(op, operands), info_at(value), order);
  }

  // Each of the following gives the call's new value, or an undefined tensor to keep the call.

  Tensor view(int value, const Operation& call) {
    const int x = call.operands[0];
    if (!layouts_[x].view || std::holds_alternative<Expand>(call.op())) return {};
    layouts_[value].view = output_as_view(call.symbolic_op(), *layouts_[x].view);
    if (layouts_[value].view) return {};
    const AxisOrder order = order_for_reshape(*layouts_[x].view, shape_at(value));
    if (order == row_major(order.size())) return {};
    Layout copied;
    const Tensor copy =
        adopt(copied, rewriter_.record(Copy{}, {in_order(x, order)}), info_at(x), order);
    layouts_[value].view = output_as_view(call.symbolic_op(), *copied.view);
    return rewriter_.record(call.symbolic_op(), {copy});
  }

  Tensor compute(const IntegerConvolution& op, int value, const Operation& call) {
    return compute(op.options, value, call);
  }

  Tensor compute(const Convolution& op, int value, const Operation& call) {
    const SymbolicInfo& result = info_at(value);
    if (result.type == DataType::Double || !rewriter_.is_precomputed(call.operands[1]) ||
        shape_at(call.operands[0]).product() == 0 || result.shape[1] > INT32_MAX ||
        !pays(op, value, call))
      return {};
    std::vector<Tensor> operands = rewriter_.operands_of(call);
    operands[0] = rewriter_.record(Unsqueeze{{-1}}, {operands[0]});
    const BlockedConvolution one_block{op, static_cast<int>(result.shape[1].pinned())};
    return adopt(layouts_[value], rewriter_.record(one_block, operands), result,
                 channels_last(result.shape.size()));
  }

  // The plain kernel needs no conversions, and has its vectors along the pixels.
  bool pays(const Convolution& op, int value, const Operation& call) const {
    constexpr std::int64_t kFewChannels = 4;
    constexpr std::int64_t kFewPixels = 64;
    if (unusual_order(call.operands[0])) return true;
    const Shape& weights = shape_at(call.operands[1]);
    const Shape& result = shape_at(value);
    const bool has_channels =
        (weights[1] == 1 ? weights[0] : weights[0] / op.groups) >= kFewChannels;
    // The size comes last, since asking about it makes two classes of shapes.
    return (has_channels &&
            (feeds_convolution_[value] || weights.slice(2, weights.size()).product() > 1)) ||
           result.slice(2, result.size()).product() <= kFewPixels;
  }

  Tensor compute(Pool op, int value, const Operation& call) {
    const int x = call.operands[0];
    const AxisOrder order = channels_last(shape_at(x).size());
    const SymbolicView wanted = permuted(
        SymbolicView::dense({DataType::Float, reordered(shape_at(x), order)}), inverse_of(order));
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
    Shape shape = reordered(shape_at(x), order);
    for (int i = 0; i <= added; ++i) shape.insert(1, 1);
    return adopt(layouts_[value],
                 rewriter_.record(op, {rewriter_.reshape(in_order(x, order), shape)}),
                 info_at(value), order);
  }

  Tensor compute(Resize op, int value, const Operation& call) {
    const std::optional<AxisOrder> order = unusual_order(call.operands[0]);
    if (!order || op.coordinates == ResizeCoordinates::CropAndResize) return {};
    op.scales = reordered(op.scales, *order);
    return compute_in(*order, {op, reordered(call.symbolic_op().extents(), *order)}, value, call);
  }

  Tensor compute(const Pad& op, int value, const Operation& call) {
    const std::optional<AxisOrder> order = unusual_order(call.operands[0]);
    if (!order) return {};
    const std::vector<Extent> extents = call.symbolic_op().extents();
    const std::span<const Extent> amounts = extents;
    const Shape before(amounts.first(order->size()));
    const Shape after(amounts.last(order->size()));
    return compute_in(*order, pad_by(reordered(before, *order), reordered(after, *order), op.mode),
                      value, call);
  }

  Tensor compute(const Concat& op, int value, const Operation& call) {
    for (const int part : call.operands) {
      const std::optional<AxisOrder> order = unusual_order(part);
      if (!order) continue;
      const int axis = op.axis < 0 ? op.axis + order->size() : op.axis;
      return compute_in(*order, Concat{static_cast<int>(inverse_of(*order)[axis])}, value, call);
    }
    return {};
  }

  Tensor compute(Reduce op, int value, const Operation& call) {
    const std::optional<AxisOrder> order = unusual_order(call.operands[0]);
    if (!order) return {};
    for (std::int64_t& axis : op.axes)
      axis = inverse_of(*order)[static_cast<int>(axis < 0 ? axis + order->size() : axis)];
    op.keepdims = true;
    const Tensor totals = rewriter_.record(op, {in_order(call.operands[0], *order)});
    Layout kept;
    const SymbolicInfo info{totals.type(), reordered(shape_of(totals), inverse_of(*order))};
    const Tensor restored = adopt(kept, totals, info, *order);
    layouts_[value].view = reshaped(*kept.view, shape_at(value));
    return rewriter_.reshape(restored, shape_at(value));
  }

  template <class Op>
  Tensor compute(const Op& op, int value, const Operation& call) {
    // Select's condition does not broadcast as the others' operands do.
    if (!is_elementwise(op) || std::is_same_v<Op, Select>) return {};
    for (const int operand : call.operands) {
      const std::optional<AxisOrder> order = unusual_order(operand);
      if (order && shape_at(operand) == shape_at(value))
        return compute_in(*order, call.symbolic_op(), value, call);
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
  if (has_operation_of<Convolution>(program) || has_operation_of<IntegerConvolution>(program))
    program = LayoutTracker(program).rewrite();
}

}  // namespace tercet
