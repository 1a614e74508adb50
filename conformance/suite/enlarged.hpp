// Running a case at a size that the reference could not judge in time or memory. The inputs' rows
// repeat, so the result's must repeat those of the small result, which was judged, bit for bit.
#pragma once

#include <string>
#include <vector>

#include "conformance/case.hpp"
#include "tercet/error.hpp"

namespace tercet::conformance {

/// The size of its largest input.
std::size_t enlarged_bytes(const Case& large);

/// Unsupported if the device refuses the size, or it would take over half of the machine's memory.
Status enlarged_support(const Case& large, const Device& device);

/// Empty if there is none. `inputs` and `result` are those of the small run.
std::string enlarged_fault(const Case& large, const std::vector<Array>& inputs, const Array& result,
                           const Device& device);

}  // namespace tercet::conformance
