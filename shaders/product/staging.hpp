// A convolution of narrow elements that it cannot load as words, such as a model's first. A pass
// copies the input with its channels last, and with zeros to fill each pixel's last word.
#pragma once

#include "shaders/families.hpp"
#include "shaders/product/variant.hpp"

namespace tercet::shaders::product {

bool suits_staging(const KernelSpec& spec, const Problem& problem, const Variant& direct,
                   const GpuLimits& limits);

PassPlan plan_staged(const KernelSpec& spec, const Problem& problem, const GpuLimits& limits,
                     const KernelShape& shape);

}  // namespace tercet::shaders::product
