// Which kernels a case stands for, so that a session can avoid those of a case that failed.
#pragma once

#include <string>
#include <vector>

#include "conformance/case.hpp"

namespace tercet::conformance {

/// Named as in SessionOptions::avoid. The names are alike on every device, so it finds them by
/// running the case on the CPU.
std::vector<std::string> kernels_of(const Case& traced);

}  // namespace tercet::conformance
