// Convolution in which each output channel reads one input channel.
#pragma once

#include "neon/product/layer.hpp"

namespace tercet::neon::product {

/// Whether this driver applies, and beats a matrix product.
bool suits_depthwise(const Layer& layer);

/// One kernel, whose work items are tiles of the output.
Routine prepare_depthwise(const Layer& layer);

}  // namespace tercet::neon::product
