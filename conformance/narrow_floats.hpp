// The floats of 8 and 4 bits, as numbers.hpp has the others.
#pragma once

#include <vector>

#include "conformance/numbers.hpp"
#include "tercet/operators.hpp"

namespace tercet::conformance {

double narrow_value(DataType type, Bits bits);

/// Its finite values from the least that is not negative, and then the next that it would have.
const std::vector<double>& narrow_magnitudes(DataType type);

Bits rounded_to_narrow(const Cast& op, double value);

}  // namespace tercet::conformance
