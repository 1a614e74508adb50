#include <utility>

#include "neon/families.hpp"
#include "neon/gemm/forms.hpp"
#include "neon/gemm/patches.hpp"
#include "neon/gemm/planes.hpp"
#include "neon/integer/channel_words.hpp"
#include "neon/integer/depthwise.hpp"
#include "neon/integer/product.hpp"

namespace tercet::neon {

Routine prepare(const IntegerConvolutionPrimitive& convolution, const KernelSpec& spec) {
  const gemm::Geometry geometry(convolution.options, spec);
  if (gemm::Planes::suit(geometry)) return integer::prepare_depthwise(geometry, spec);

  integer::Side weights{1, gemm::transposed(parameter_operand(3, spec, geometry))};
  if (spec.is_constant(1)) weights.constant_batches = geometry.groups;
  const View zero_per_pixel = broadcast_to(spec.inputs[2], {1, geometry.pixels()});
  integer::Side x{0, gemm::strided_operand(2, zero_per_pixel, 0)};

  gemm::Product product = convolution_product(spec, geometry);
  const bool is_in_words = integer::suits_channel_words(geometry, spec);
  if (is_in_words) {
    KernelSpec reordered = spec;
    reordered.inputs[1] = integer::in_word_order(spec.inputs[1]);
    product.left = parameter_operand(1, reordered, geometry);
    product.right = patch_operand(integer::on_channel_words(geometry));
    weights.has_channel_words = x.has_channel_words = true;
  }
  Routine routine = integer::prepare_product("integer_convolution", std::move(product),
                                             std::move(weights), std::move(x), spec);
  if (is_in_words) {
    routine.kernels.insert(routine.kernels.begin(), integer::channel_words_kernel(geometry));
    routine.main_kernel = 1;
    routine.workspace_bytes = spec.inputs[0].size();
  }
  return routine;
}

}  // namespace tercet::neon
