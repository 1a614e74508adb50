#include <algorithm>

#include "neon/families.hpp"
#include "neon/gemm/forms.hpp"
#include "neon/integer/product.hpp"

namespace tercet::neon {
namespace {

// A constant is packed if all the batches share it.
std::optional<std::int64_t> constant_batches(const KernelSpec& spec, int input) {
  const Dims& strides = spec.inputs[input].strides;
  const bool is_shared = std::all_of(strides.begin(), strides.end() - 2,
                                     [](std::int64_t stride) { return stride == 0; });
  return spec.is_constant(input) && is_shared ? std::optional<std::int64_t>(1) : std::nullopt;
}

}  // namespace

Routine prepare(const IntegerMatMulPrimitive& /*matmul*/, const KernelSpec& spec) {
  const int row_axis = spec.output.rank() - 2;
  return integer::prepare_product(
      "integer_matmul", gemm::matmul_product(spec),
      {0, gemm::transposed(gemm::strided_operand(2, spec.inputs[2], row_axis)),
       constant_batches(spec, 0)},
      {1, gemm::strided_operand(3, spec.inputs[3], row_axis), constant_batches(spec, 1)}, spec);
}

}  // namespace tercet::neon
