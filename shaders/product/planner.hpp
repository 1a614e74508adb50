// Cuts a Problem into dispatches of product.shader, and gives each one's parameters.
#pragma once

#include "shaders/families.hpp"
#include "shaders/product/variant.hpp"

namespace tercet::shaders::product {

/// A box of the work.
struct Part {
  std::span<const Range> batches;
  ByAxis<Range> ranges;
};

/// Adds the operands and parameters that only the variant's Way reads.
using AddForWay = std::function<void(ShaderLaunch&, const Part&)>;

PassPlan plan_sums(const KernelSpec& spec, const Problem& problem, const Variant& variant,
                   const GpuLimits& limits, const AddForWay& add_for_way = {});

}  // namespace tercet::shaders::product
