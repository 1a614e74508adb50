// functions.hpp and layouts.hpp. A descriptor's fields become keyword arguments.
#include <nanobind/stl/pair.h>

#include "python/bindings.hpp"

namespace tercet::python {
namespace {

template <UnaryOp kOp>
Tensor unary_function(const Tensor& x) {
  return unary(kOp, x);
}

template <std::size_t... kLine>
void bind_unary_ops(nb::module_& m, std::index_sequence<kLine...> /*lines*/) {
  constexpr const auto& kLines = detail::kUnarySummaries;
  (def(m, std::string(name_of(Unary{kLines[kLine].first})).c_str(),
       unary_function<kLines[kLine].first>, "x"_a, kLines[kLine].second),
   ...);
}

void bind_unary(nb::module_& m) {
  bind_unary_ops(m, std::make_index_sequence<detail::kUnarySummaries.size()>());
  const auto add = [&](const char* name, Tensor (*function)(const Tensor&), const char* doc) {
    def(m, name, function, "x"_a, doc);
  };
  add("tanh", tanh, "The hyperbolic tangent.");
  add("bitwise_not", bitwise_not, "Flips the bits of integers.");
  add("copy", copy, "The same values, contiguous, in memory of their own.");
  add("contiguous", contiguous, "x if it is contiguous, else a copy.");
  add("coalesce", coalesce, "A Sparse tensor with sorted indices and no duplicates.");
}

void bind_binary(nb::module_& m) {
  const auto both = [&](const char* name, decltype(&add) function, const char* doc) {
    def(m, name, function, "a"_a, "b"_a, doc);
  };
  both("add", add, "a + b. Integers wrap.");
  both("subtract", subtract, "a - b.");
  both("multiply", multiply, "a * b.");
  both("divide", divide, "a / b. Integer division truncates, and by zero gives 0.");
  both("divide_rounded", divide_rounded, "round(a / b), alike on every device.");
  both("pow", pow, "a to the power of b.");
  both("fmod", fmod, "The remainder with the sign of a, as in C.");
  both("modulo", modulo, "The remainder with the sign of b, as Python's %.");
  both("minimum", minimum, "The lesser. Propagates NaN.");
  both("maximum", maximum, "The greater. Propagates NaN.");
  both("equal", equal, "a == b.");
  both("not_equal", not_equal, "a != b.");
  both("less", less, "a < b.");
  both("less_equal", less_equal, "a <= b.");
  both("greater", greater, "a > b.");
  both("greater_equal", greater_equal, "a >= b.");
  both("logical_and", logical_and, "a and b.");
  both("logical_or", logical_or, "a or b.");
  both("logical_xor", logical_xor, "Whether just one is true.");
  both("bitwise_and", bitwise_and, "a & b.");
  both("bitwise_or", bitwise_or, "a | b.");
  both("bitwise_xor", bitwise_xor, "a ^ b.");
  both("shift_left", shift_left, "a << b.");
  both("shift_right", shift_right, "a >> b.");
  def(m, "clip", clip, "x"_a, "low"_a, "high"_a, "minimum(maximum(x, low), high).");
  def(m, "select", select, "condition"_a, "x"_a, "y"_a,
      "x where the condition holds, else y. A condition of rank 1 picks along the first axis.");
  def(m, "where", where, "condition"_a, "x"_a, "y"_a, "As numpy.where.");
  def(m, "cast", cast, "x"_a, "dtype"_a,
      "To another type. A float becomes an integer by truncating and saturating.");
  def(m, "matmul", matmul, "a"_a, "b"_a, "As numpy.matmul. Either may be sparse.");
}

template <ArgMinMaxFunction Function>
Tensor arg_extreme(const Tensor& x, int axis, bool keepdims, bool select_last_index,
                   DataType type) {
  return arg_min_max(x, {Function, axis, type, keepdims, select_last_index});
}

template <ReduceOp Op>
Tensor reduction(const Tensor& x, const std::optional<Dims>& axis, bool keepdims) {
  // In C++ an empty list means all axes, but to NumPy's users none.
  if (axis && axis->empty()) return copy(x);
  return compute(Reduce{Op, axis.value_or(Dims()), keepdims}, {x});
}

void bind_reductions(nb::module_& m) {
  const auto reduce = [&](const char* name, decltype(&reduction<ReduceOp::Sum>) function,
                          const char* doc) {
    def(m, name, function, "x"_a, "axis"_a = nb::none(), "keepdims"_a = false, doc);
  };
  reduce("sum", reduction<ReduceOp::Sum>, "The sum over these axes, or all, in x's type.");
  reduce("mean", reduction<ReduceOp::Mean>, "The mean over these axes, or all.");
  reduce("prod", reduction<ReduceOp::Product>, "The product over these axes, or all.");
  reduce("min", reduction<ReduceOp::Min>, "The least over these axes, or all. Propagates NaN.");
  reduce("max", reduction<ReduceOp::Max>, "The greatest over these axes, or all. Propagates NaN.");
  const auto arg = [&](const char* name, auto function, const char* doc) {
    def(m, name, function, "x"_a, "axis"_a = -1, nb::kw_only(), "keepdims"_a = false,
        "select_last_index"_a = false, "dtype"_a = DataType::Int32, doc);
  };
  arg("argmin", arg_extreme<ArgMinMaxFunction::Min>,
      "The index of the first minimum, or NaN, along an axis.");
  arg("argmax", arg_extreme<ArgMinMaxFunction::Max>,
      "The index of the first maximum, or NaN, along an axis.");
  def(
      m, "cumsum",
      +[](const Tensor& x, int axis, bool exclusive, bool reverse) {
        return cumsum(x, {axis, exclusive, reverse});
      },
      "x"_a, "axis"_a = 0, nb::kw_only(), "exclusive"_a = false, "reverse"_a = false,
      "Running totals along an axis.");
  def(
      m, "top_k",
      +[](const Tensor& x, std::int64_t k, int axis, bool largest) {
        const TopKResult result = top_k(x, {k, axis, largest});
        return std::pair(result.values, result.indices);
      },
      "x"_a, "k"_a, "axis"_a = -1, nb::kw_only(), "largest"_a = true,
      "The k most extreme values along an axis, and their indices.");
}

void bind_indexing(nb::module_& m) {
  def(m, "gather", gather, "data"_a, "indices"_a, "axis"_a = 0, "As numpy.take.");
  def(m, "gather_elements", gather_elements, "data"_a, "indices"_a, "axis"_a = 0,
      "As torch.gather.");
  def(m, "gather_nd", gather_nd, "data"_a, "indices"_a, "batch_axes"_a = 0, "As ONNX's GatherND.");
  def(
      m, "scatter_elements",
      +[](const Tensor& data, const Tensor& indices, const Tensor& updates, int axis,
          ScatterOp op) {
        return scatter_elements(data, indices, updates, {axis, op});
      },
      "data"_a, "indices"_a, "updates"_a, "axis"_a = 0, "op"_a = ScatterOp::Replace,
      "A copy of data, updated where gather_elements would read.");
  def(m, "scatter_nd", scatter_nd, "data"_a, "indices"_a, "updates"_a, "op"_a = ScatterOp::Replace,
      "A copy of data, updated where gather_nd would read.");
  m.def(
      "pad",
      [](const Array& array, const Dims& before, const Dims& after, PadMode mode,
         const Array& given) {
        const Tensor x = array.get();
        const Tensor value = in_type(given, x.type());
        const nb::gil_scoped_release released;
        return pad(x, {before, after, mode}, value);
      },
      "x"_a, "before"_a, "after"_a, "mode"_a = PadMode::Constant, "value"_a = nb::none(),
      "Adds elements at both ends of each axis, or removes them.");
  m.def(
      "concat",
      [](const std::vector<Array>& parts, int axis) {
        std::vector<Tensor> tensors;
        tensors.reserve(parts.size());
        for (const Array& part : parts) tensors.push_back(borrow_for_reading(part.object()));
        const nb::gil_scoped_release released;
        return concat(tensors, axis);
      },
      "parts"_a, "axis"_a = 0, "Joins tensors along an axis.");
}

void bind_views(nb::module_& m) {
  def(m, "reshape", reshape, "x"_a, "shape"_a,
      "A view if x's strides allow. One extent may be -1.");
  def(m, "transpose", transpose, "x"_a, "permutation"_a = Dims(),
      "A view with the axes in this order, or reversed.");
  def(m, "slice", slice, "x"_a, "axis"_a, "start"_a, "stop"_a, "step"_a = 1,
      "A view of x[start:stop:step] along an axis.");
  def(m, "expand", expand, "x"_a, "shape"_a, "A view of x broadcast against `shape`.");
  def(m, "squeeze", squeeze, "x"_a, "axes"_a = Dims(),
      "A view without these axes of extent 1, or without all such.");
  def(m, "unsqueeze", unsqueeze, "x"_a, "axes"_a, "A view with new axes of extent 1.");
}

void bind_layouts(nb::module_& m) {
  def(m, "sparse_coo", sparse_coo, "indices"_a, "values"_a, "shape"_a,
      "Over indices [sparse axes, n] and values [n, ...]. Duplicates add up.");
  def(m, "sparse_compressed", sparse_compressed, "layout"_a, "offsets"_a, "indices"_a, "values"_a,
      "shape"_a, "As torch.sparse_compressed_tensor. The indices must not change afterwards.");
  def(m, "jagged", jagged, "values"_a, "offsets"_a,
      "Row i is values[offsets[i] : offsets[i + 1]].");
  def(m, "channel_blocked", channel_blocked, "values"_a, "channels"_a,
      "A Mkldnn tensor over values [N, blocks, ..., width].");
  def(m, "to_layout_of", to_layout_of, "x"_a, "model"_a,
      "The elements of a strided x, at `model`'s indices.");
  def(m, "to_padded", to_padded, "x"_a, "padding"_a = 0, "length"_a = nb::none(),
      "A jagged tensor's rows, padded or cut to `length`, or padded to the longest.");
  def(m, "from_padded", from_padded, "padded"_a, "offsets"_a,
      "The start of each row, as long as `offsets` say.");
}

}  // namespace

void bind_functions(nb::module_& module) {
  bind_unary(module);
  bind_binary(module);
  bind_reductions(module);
  bind_indexing(module);
  bind_views(module);
  bind_layouts(module);
}

}  // namespace tercet::python
