// Numbers as text, for casts from string.
#pragma once

#include <string>
#include <vector>

#include "conformance/case.hpp"

namespace tercet::conformance {

/// Every notation, and the values at and beside the limits and the rounding ties of `to`.
std::vector<std::string> edge_texts(DataType to);

/// Decimals of up to 25 digits, with and without a sign, a point and an exponent.
Fill any_decimals();

}  // namespace tercet::conformance
