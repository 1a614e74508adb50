// A map as the last kernel of another family's routine.
#pragma once

#include <memory>

#include "core/backend.hpp"

namespace tercet::neon {

/// It works in place on the output of `spec`, where the kernels before it have left Input 0 of
/// `map`. That has the width of the map's result. Its other inputs are those of the spec's store.
std::unique_ptr<DeviceKernel> map_over_output(const FusedMap& map, const KernelSpec& spec);

}  // namespace tercet::neon
