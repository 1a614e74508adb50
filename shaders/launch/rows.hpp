// For kernels whose invocations each write four neighbours of a row, with elements/fours.shader.
#pragma once

#include <string>
#include <string_view>

#include "shaders/launch/layout.hpp"

namespace tercet::shaders {

/// The first `rank` axes of a view.
View leading_axes(View view, int rank);

/// The line that includes elements/fours.shader.
std::string include_fours(DataType source, DataType result);

/// How the shaders' conversions name a float or an 8-bit integer: "f16", "u8".
std::string_view number_format(DataType type);

/// The invocations and the cost of storing `result`, whose axes from `row_axis` on are one
/// contiguous row of cells of `lanes`. Adds the parameters invocations, result_rows, row_length,
/// and fours and lanes with their divisors.
ShaderLaunch launch_in_fours(const View& result, int row_axis, std::int64_t lanes);

}  // namespace tercet::shaders
