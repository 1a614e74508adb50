// Naming a kernel by what it computes, alike on every device. Users keep these names in reports and
// in lists of kernels to avoid, so none may change.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/kernels/primitive.hpp"

namespace tercet {

/// Sorted and distinct. Each is an operator and a type: "exp_float32", "cast_int8_to_float32".
using KernelSteps = std::vector<std::string>;

/// Those of the primitive, and of all that is fused into it.
KernelSteps steps_of(const KernelSpec& spec);

/// "add_float32+exp_float32".
std::string name_of(const KernelSteps& steps);
/// The inverse, for steps in any order. Throws if no kernel has one of them.
KernelSteps steps_named(std::string_view name);

}  // namespace tercet
