// Most published float32 weights were trained or stored in 16 bits. Packing them so changes no
// result, and halves their memory, which sets the pace of a product with few rows.
#pragma once

#include <span>

#include "tercet/data_type.hpp"

namespace tercet::neon::product {

/// Writes the floats as bfloat16 or float16, and says whether each kept its value.
/// An infinity or a NaN does not count as kept.
bool narrow_exactly(std::span<const float> from, DataType type, std::byte* to);

}  // namespace tercet::neon::product
