// The host's side of sums.shader, which the integer matmul and convolution share.
#pragma once

#include <functional>
#include <string_view>

#include "shaders/gemm/arithmetic.hpp"

namespace tercet::shaders::integer {

struct Side {
  int input = 0;
  int depth_axis = 0;      ///< Of that input.
  Operand zero_points;     ///< [batch..., its rows or columns]
  std::int64_t reuse = 1;  ///< How many products each of its elements takes part in.
};

struct Product {
  std::string_view family;
  Side left;
  Side right;
  int tile_rows = 4;
  bool may_stage = true;  ///< Whether padding the depth axes can align every line.
};

/// gemm::plan_matmul() or gemm::plan_convolution().
using Planner = std::function<Plan(const KernelSpec&, const gemm::Arithmetic&)>;

/// The shader is fastest where both factors are aligned 128-bit words along the depth. If it pays,
/// a constant is packed so, and any other factor is first copied so into the workspace.
Plan plan_product(const Product& product, const KernelSpec& spec, const GpuLimits& limits,
                  const Planner& planner);

}  // namespace tercet::shaders::integer
