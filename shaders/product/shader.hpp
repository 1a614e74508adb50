// The text of a product's programs.
#pragma once

#include "shaders/product/variant.hpp"

namespace tercet::shaders::product {

/// `is_cut` says whether a dispatch may have only some of the terms of its sums. The buffers are
/// left, right and result, and then those of partial sums, bias, zero points and a fused map.
Shader product_shader(const Problem& problem, const Variant& variant, bool is_cut);

/// The earlier pass of RightForm::Staged.
Shader packing_shader(const Problem& problem, const Variant& variant);

}  // namespace tercet::shaders::product
