// The inputs that a sparse sample must not miss.
#pragma once

#include <vector>

namespace tercet::sweep {

/// The floats around each place where an elementary function changes its method, cancels, overflows
/// or underflows. None has its sign bit set, and their bits ascend.
std::vector<float> hard_magnitudes();

}  // namespace tercet::sweep
