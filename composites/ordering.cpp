// The operators that depend on the order along an axis.
#include "composites/families.hpp"
#include "core/operators/families.hpp"

namespace tercet::composites {
namespace {

Decomposition define_cumsum(AttributeReader& node) {
  const bool exclusive = node.flag("exclusive", false);
  const bool reverse = node.flag("reverse", false);
  return one_output([=](const Inputs& inputs) {
    return cumsum(inputs[0],
                  {as_axis(read_extent(inputs[1], "axis").pinned()), exclusive, reverse});
  });
}

// Each round doubles the factors in every product.
Decomposition define_cumprod(AttributeReader& node) {
  const bool exclusive = node.flag("exclusive", false);
  const bool reverse = node.flag("reverse", false);
  return one_output([=](const Inputs& inputs) {
    operators::expect_type("x", inputs[0].type(), kReals);
    Tensor x = widened(inputs[0]);
    const int axis = axis_within(read_extent(inputs[1], "axis").pinned(), x.rank());
    const Extent length = shape_of(x)[axis];
    const auto shifted = [&](std::int64_t by) {
      Pad amounts{Dims::filled(x.rank(), 0), Dims::filled(x.rank(), 0)};
      (reverse ? amounts.after : amounts.before)[axis] = by;
      return pad(reverse ? slice(x, axis, by, INT64_MAX) : slice(x, axis, 0, -by), amounts,
                 scalar(1, x.type()));
    };
    if (exclusive && length > 0) x = shifted(1);
    for (std::int64_t span = 1; span < length; span *= 2) x = x * shifted(span);
    return as_type(x, inputs[0].type());
  });
}

Decomposition define_top_k(AttributeReader& node) {
  const int axis = as_axis(node.integer("axis").value_or(-1));
  const bool largest = node.opset() < 11 || node.flag("largest", true);
  if (node.opset() >= 11) node.ignore("sorted");  // Sorted is one of the orders allowed.
  const bool k_is_input = node.opset() >= 10;
  const std::int64_t fixed_k = k_is_input ? 0 : required(node.integer("k"), "k");
  return [=](const Inputs& inputs) {
    const Tensor k = optional_input(inputs, 1);
    if (k.defined() != k_is_input) reject("K must be an input from opset 10, and not before");
    const Shape count{k_is_input ? read_extent(k, "K") : fixed_k};
    const Tensor indices =
        compute_symbolic({TopK{.axis = axis, .largest = largest}, count}, {inputs[0]});
    return Inputs{gather_elements(inputs[0], indices, axis), indices};
  };
}

}  // namespace

Definitions ordering_operators() {
  return {
      {"CumSum", 11, {2, 2}, define_cumsum},
      {"CumProd", 26, {2, 2}, define_cumprod},
      {"TopK", 1, {1, 2}, define_top_k},
  };
}

}  // namespace tercet::composites
