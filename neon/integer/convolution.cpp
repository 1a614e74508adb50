#include <utility>

#include "neon/families.hpp"
#include "neon/gemm/forms.hpp"
#include "neon/gemm/planes.hpp"
#include "neon/integer/depthwise.hpp"
#include "neon/integer/product.hpp"

namespace tercet::neon {

Routine prepare(const IntegerConvolutionPrimitive& convolution, const KernelSpec& spec) {
  const gemm::Geometry geometry(convolution.options, spec);
  if (gemm::Planes::suit(geometry)) return integer::prepare_depthwise(geometry, spec);

  integer::Side weights{1, gemm::transposed(parameter_operand(3, spec, geometry))};
  if (spec.is_constant(1)) weights.constant_batches = geometry.groups;
  const View zero_per_pixel = broadcast_to(spec.inputs[2], {1, geometry.pixels()});
  return integer::prepare_product("integer_convolution", convolution_product(spec, geometry),
                                  std::move(weights),
                                  {0, gemm::strided_operand(2, zero_per_pixel, 0)}, spec);
}

}  // namespace tercet::neon
