#include <utility>

#include "neon/families.hpp"
#include "neon/gemm/depthwise.hpp"
#include "neon/gemm/forms.hpp"

namespace tercet::neon {

Routine prepare(const ConvolutionPrimitive& convolution, const KernelSpec& spec) {
  const gemm::Geometry geometry(convolution, spec);
  if (suits_depthwise(geometry)) return prepare_depthwise(geometry, spec);
  gemm::Product product = convolution_product(spec, geometry);
  if (spec.inputs.size() > 2) product.bias = parameter_operand(2, spec, geometry);
  product.sums_in_order = true;  // As a blocked convolution does.
  return prepare_product("convolution", std::move(product), spec);
}

}  // namespace tercet::neon
