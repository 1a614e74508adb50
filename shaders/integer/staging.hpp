// Laying out an 8-bit factor so that each 128-bit load gives 16 steps along the depth of a product.
#pragma once

#include "shaders/families.hpp"

namespace tercet::shaders::integer {

/// Whether every line of `view` along `depth_axis` is dense, and starts at a multiple of 16 bytes.
bool has_quads(const View& view, int depth_axis);

/// The same elements in a buffer of their own, of staged_bytes(), in which they have quads.
View staged_view(const View& view, int depth_axis);
std::size_t staged_bytes(const View& view, int depth_axis);

/// The last pass of `plan` reads `input` as its staged_view(). This makes it so: by a packing for a
/// constant, and otherwise by an earlier pass that fills more of the workspace.
void stage(Plan& plan, const KernelSpec& spec, int input, int depth_axis, const GpuLimits& limits);

}  // namespace tercet::shaders::integer
