#include "neon/families.hpp"
#include "neon/gemm/forms.hpp"

namespace tercet::neon {

Routine prepare(const MatMulPrimitive& /*matmul*/, const KernelSpec& spec) {
  return gemm::prepare_product("matmul", gemm::matmul_product(spec), spec);
}

}  // namespace tercet::neon
