// Gemm and Einsum, both in terms of matmul.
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

}  // namespace

Definitions algebra_operators() {
  return {
      {"Gemm", 1, {2, 3}, define_gemm},
      {"Einsum", 12, {1, InputCount::kAny}, define_einsum},
  };
}

}  // namespace tercet::composites
