// Matmul and convolution in the form of a Product, whatever the arithmetic.
#pragma once

#include "neon/gemm/geometry.hpp"
#include "neon/gemm/product.hpp"

namespace tercet::neon::gemm {

Product matmul_product(const KernelSpec& spec);

/// The weights times the patches, with a batch for each image and group, and no bias.
Product convolution_product(const KernelSpec& spec, const Geometry& geometry);

/// The weights, or a value per output channel, in the batches of convolution_product().
OperandPtr parameter_operand(int input, const KernelSpec& spec, const Geometry& geometry);

}  // namespace tercet::neon::gemm
