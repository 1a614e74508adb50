// An Expression as a function in the dialect, for any kernel to paste in.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "core/kernels/expression.hpp"
#include "shaders/launch/parameters.hpp"

namespace tercet::shaders {

/// What shaders call an expression's function, and its inputs.
inline constexpr std::string_view kEvaluate = "evaluate";
inline std::string input_name(std::size_t position) { return "x" + std::to_string(position); }

/// The numbers of the inputs that `expression` reads, in the order of first use.
std::vector<int> inputs_read(const Expression& expression);

/// Defines `uint2 <function>(Context c, uint2, ...)`, with an argument for each of inputs_read().
/// Arguments and result are elements as in elements/packet.shader, but a complex128 is a uint4. The
/// text is the same for any constants but a divisor of 1, and for types that the operators treat
/// alike.
std::string expression_code(const Expression& expression, std::string_view function);

/// Adds the constants that the function reads.
void add_constants(Parameters& parameters, const Expression& expression, std::string_view function);

/// "f32", "f16" or "bf16", as in the names of elements/floats.shader.
std::string_view float_suffix(DataType type);

}  // namespace tercet::shaders
