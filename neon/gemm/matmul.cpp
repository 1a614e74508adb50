#include <utility>

#include "neon/families.hpp"
#include "neon/gemm/forms.hpp"

namespace tercet::neon {

Routine prepare(const MatMulPrimitive& /*matmul*/, const KernelSpec& spec) {
  gemm::Product product = gemm::matmul_product(spec);
  const bool is_broadcast = footprint(spec.inputs[1]).size() < spec.inputs[1].size();
  product.packs_right_once = spec.is_constant(1) && !is_broadcast;
  return prepare_product("matmul", std::move(product), spec);
}

}  // namespace tercet::neon
