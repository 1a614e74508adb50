// The shape of the tiles in which a map is computed.
#pragma once

#include <cstdint>
#include <optional>

#include "core/primitive.hpp"

namespace tercet::neon {

/// If some view strides along the last axis but is contiguous along another, that other axis.
std::optional<int> transposed_axis(const KernelSpec& spec);

/// A tile of at most `capacity` elements. It is nearly square in the last and the `transposed`
/// axis, so that every view uses whole cache lines. With no such axis it is a row-major run.
Dims choose_tile(const Dims& shape, std::optional<int> transposed, std::int64_t capacity);

}  // namespace tercet::neon
