// Float64 and the complex types, which a GPU copies, fills and selects as bits, and no more.
#pragma once

#include "core/kernels/primitive.hpp"

namespace tercet::shaders {

/// Throws ErrorCode::Unsupported, with a reason for the user, if `spec` does more than move them.
void check_computed_types(const KernelSpec& spec);

}  // namespace tercet::shaders
