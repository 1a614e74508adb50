// Gemm and Einsum, both in terms of matmul, and Det.
#include <cmath>

#include "composites/einsum.hpp"
#include "composites/families.hpp"
#include "core/base/fail.hpp"
#include "core/operators/families.hpp"
#include "core/tensor/view.hpp"

namespace tercet::composites {
namespace {

Tensor scaled(const Tensor& x, float factor) { return factor == 1 ? x : x * factor; }

Decomposition define_gemm(AttributeReader& node) {
  const float alpha = node.real("alpha").value_or(1);
  const float beta = node.real("beta").value_or(1);
  const bool transposes_a = node.flag("transA", false);
  const bool transposes_b = node.flag("transB", false);
  if (node.opset() < 7) node.ignore("broadcast");  // It only allowed what is now the rule.
  return one_output([=](const Inputs& inputs) {
    const Tensor& a = inputs[0];
    const Tensor& b = inputs[1];
    if (a.rank() != 2 || b.rank() != 2)
      reject("A has shape {} and B has shape {}; both must be matrices", a.shape(), b.shape());
    // A 16-bit product could overflow before it is scaled.
    const auto factor = [&](const Tensor& x, bool is_transposed) {
      const Tensor wide = alpha == 1 ? x : widened(x);
      return is_transposed ? transpose(wide) : wide;
    };
    const bool needs_fractions =
        kIntegers.contains(a.type()) && (alpha != std::trunc(alpha) || beta != std::trunc(beta));
    const auto term = [&](const Tensor& x) {
      return needs_fractions ? cast(x, DataType::Double) : widened(x);
    };
    operators::expect_same_type("B", b.type(), "A", a.type());
    Tensor result = scaled(term(matmul(factor(a, transposes_a), factor(b, transposes_b))), alpha);
    if (const Tensor c = optional_input(inputs, 2); c.defined() && beta != 0) {
      if (broadcast_shapes(shape_of(c), shape_of(result)) != shape_of(result))
        reject("C has shape {}, which does not broadcast to {}", c.shape(), result.shape());
      result = result + scaled(term(c), beta);
    }
    return as_type(result, a.type());
  });
}

Decomposition define_einsum(AttributeReader& node) {
  const EinsumEquation equation(required(node.text("equation"), "equation"));
  return one_output([equation](const Inputs& inputs) { return equation.apply(inputs); });
}

// Gaussian elimination with partial pivoting, of a row and a column in each step.
Tensor determinants(const Inputs& inputs) {
  operators::expect_type("X", inputs[0].type(), kFloats);
  const Shape shape = shape_of(inputs[0]);
  if (shape.size() < 2 || shape.back() != shape[shape.size() - 2])
    reject("X has shape {}; its matrices must be square", shape);
  const Shape batch = shape.slice(0, shape.size() - 2);
  Tensor rest = reshape(widened(inputs[0]), {batch.product(), shape.back(), shape.back()});
  Tensor product = expand(scalar(1, rest.type()), {batch.product(), 1, 1});
  for (std::int64_t size = shape.back().pinned(); size > 0; --size) {
    const auto without_first = [](const Tensor& x, int axis) {
      return slice(x, axis, 1, INT64_MAX);
    };
    const Tensor place =
        arg_min_max(abs(slice(rest, 2, 0, 1)),
                    {.function = ArgMinMaxFunction::Max, .axis = 1, .keepdims = true});
    const Tensor row = gather_elements(rest, expand(place, {1, 1, size}), 1);
    const Tensor pivot = slice(row, 2, 0, 1);
    product = product * where(equal(place, 0), pivot, -pivot);
    const Tensor is_swapped = equal(unsqueeze(iota(size - 1, place.type()), {1}) + 1, place);
    const Tensor others = where(is_swapped, slice(rest, 1, 0, 1), without_first(rest, 1));
    const Tensor factors = slice(others, 2, 0, 1) / where(equal(pivot, 0), 1, pivot);
    rest = without_first(others, 2) - factors * without_first(row, 2);
  }
  return reshape(as_type(product + 0, inputs[0].type()), batch);  // A singular matrix gives +0.
}

}  // namespace

Definitions algebra_operators() {
  return {
      {"Gemm", 1, {2, 3}, define_gemm},
      {"Einsum", 12, {1, InputCount::kAny}, define_einsum},
      {"Det", 11, {1, 1}, [](AttributeReader&) { return one_output(determinants); }},
  };
}

}  // namespace tercet::composites
