// Chooses among the algorithms for a matmul or a convolution.
#include "shaders/product/planner.hpp"
#include "shaders/product/staging.hpp"
#include "shaders/product/winograd.hpp"

namespace tercet::shaders {

PassPlan prepare_product(const KernelSpec& spec, const GpuLimits& limits,
                         const KernelShape& shape) {
  const product::Problem problem(spec);
  const product::Variant variant(problem, spec, limits, shape);
  if (product::suits_winograd(spec, problem, variant, limits))
    return product::plan_winograd(spec, problem, variant, limits, shape);
  if (product::suits_staging(spec, problem, variant, limits))
    return product::plan_staged(spec, problem, limits, shape);
  return product::plan_sums(spec, problem, variant, limits);
}

}  // namespace tercet::shaders
