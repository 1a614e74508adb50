// How fast a GPU multiplies matrices, so that its jobs need not be as small as a slow one's.
#pragma once

#include <functional>

#include "shaders/families.hpp"

namespace tercet::shaders {

/// Times a few products, each of which is safe by what is known before it. Gives half of the speed
/// that they show, for GpuLimits::product_speed. `build` makes routines for `backend`.
double measure_product_speed(Backend& backend, GpuLimits limits,
                             const std::function<Routine(PassPlan)>& build);

/// The time that a plan's pieces are estimated to take.
double estimate_seconds(const PassPlan& plan);

}  // namespace tercet::shaders
