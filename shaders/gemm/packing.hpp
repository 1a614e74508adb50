// Constant factors, rearranged once so that they load 128 bits at a time.
#pragma once

#include <optional>

#include "core/backend.hpp"
#include "core/gpu_driver.hpp"

namespace tercet::shaders::gemm {

struct PackedFactor {
  View view;  ///< In the packed buffer.
  Packing packing;
};

/// `view` of constant input `input`, made row-major, with each row padded to a multiple of four.
/// None if that would not fit one binding, or would repeat a broadcast.
std::optional<PackedFactor> pack_rows(int input, const BufferPtr& constant, const View& view,
                                      const GpuLimits& limits);

}  // namespace tercet::shaders::gemm
