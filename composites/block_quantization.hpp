// Weights of fewer than 8 bits, which Tercet holds as the bytes that the file packs them in.
#pragma once

#include "core/ir/composite.hpp"

namespace tercet::composites {

/// From such bytes to that tensor. Passes see through it, so that a product's
/// weights stay packed.
Composite unpacking(const TensorInfo& info);

/// What a GatherBlockQuantized must be told if its data are such bytes, of 4-bit integers.
Attributes four_bit_table(const Dims& shape, bool is_signed);

}  // namespace tercet::composites
