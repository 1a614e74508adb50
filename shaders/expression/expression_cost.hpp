// Generous counts of what one element of an Expression costs, for keeping kernels within limits.
#pragma once

#include <cstdint>
#include <span>

#include "core/kernels/expression.hpp"
#include "shaders/launch/pass.hpp"

namespace tercet::shaders {

/// What an invocation may spend: lavapipe silently stops one after 65,535 loop iterations.
inline constexpr std::int64_t kMaxIterations = 60000;

/// Scalar instructions, with inputs of this rank.
double operations_per_element(const Expression& expression, int rank);

/// Throws ErrorCode::Unsupported if an invocation that evaluates `expression` for `elements`, and
/// reads `operands` for each, could take more than `budget` loop iterations.
void check_iterations(const Expression& expression, std::span<const Operand> operands,
                      std::int64_t elements, std::int64_t budget = kMaxIterations);

}  // namespace tercet::shaders
