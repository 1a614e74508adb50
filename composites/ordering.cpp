// The operators that depend on the order along an axis.
#include <numbers>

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

// x * 2^exponents, exactly, in steps that are each a normal float.
Tensor scaled(Tensor x, const Tensor& exponents) {
  const bool is_double = x.type() == DataType::Double;
  const int bias = is_double ? 1023 : 127;
  const Tensor whole = cast(clip(exponents, 3 * (3 - bias), 3 * (bias - 3)),
                            is_double ? DataType::Int64 : DataType::Int32);
  const Tensor third = whole / 3;
  for (const Tensor& part : {third, third, whole - 2 * third})
    x = x * compute(CastBits{x.type()}, {shift_left(part + bias, is_double ? 52 : 23)});
  return x;
}

class RunningProduct {
 public:
  RunningProduct(int axis, bool reverse) : axis_(axis), reverse_(reverse) {}

  Tensor shifted(const Tensor& x, std::int64_t by, double filler) const {
    Pad amounts{Dims::filled(x.rank(), 0), Dims::filled(x.rank(), 0)};
    (reverse_ ? amounts.after : amounts.before)[axis_] = by;
    return pad(reverse_ ? slice(x, axis_, by, INT64_MAX) : slice(x, axis_, 0, -by), amounts,
               scalar(filler, x.type()));
  }

  // Each round doubles the factors in every product.
  Tensor by_doubling(Tensor x) const {
    for (std::int64_t span = 1; span < shape_of(x)[axis_]; span *= 2) x = x * shifted(x, span, 1);
    return x;
  }

  // A run of factors may overflow where no result does. So powers of two are taken out, which
  // leave every product near 1.
  Tensor of_floats(const Tensor& x) const {
    const Tensor logarithms = log(abs(x)) * std::numbers::log2e;
    const Tensor finite = where(less(abs(logarithms), 2000), logarithms, 0);
    const CumulativeSum along{.axis = axis_, .reverse = reverse_};
    const Tensor exponents = compute(along, {cast(round(finite), DataType::Int64)}) +
                             cast(round(compute(along, {finite - round(finite)})), DataType::Int64);
    return scaled(by_doubling(scaled(x, shifted(exponents, 1, 0) - exponents)), exponents);
  }

 private:
  int axis_;
  bool reverse_;
};

Decomposition define_cumprod(AttributeReader& node) {
  const bool exclusive = node.flag("exclusive", false);
  const bool reverse = node.flag("reverse", false);
  return one_output([=](const Inputs& inputs) {
    operators::expect_type("x", inputs[0].type(), kReals);
    Tensor x = widened(inputs[0]);
    const RunningProduct product(axis_within(read_extent(inputs[1], "axis").pinned(), x.rank()),
                                 reverse);
    if (count_of(x) == 0) return inputs[0];
    if (exclusive) x = product.shifted(x, 1, 1);
    return as_type(kFloats.contains(x.type()) ? product.of_floats(x) : product.by_doubling(x),
                   inputs[0].type());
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
