// Winograd's convolution: tiles of the input and the filters are taken to a few points, multiplied
// there point by point, and taken back. docs/accuracy.md has its error bound.
#pragma once

#include "neon/product/layer.hpp"

namespace tercet::neon::product {

/// `form` is of kWinogradForms. It is one kernel, whose work items are bands of tiles, for some of
/// the output channels.
Routine prepare_winograd(const Layer& layer, std::size_t form);

}  // namespace tercet::neon::product
