// Weights of ONNX's 4-bit types, which Tercet holds as bytes of two.
#pragma once

#include "core/ir/composite.hpp"

namespace tercet::composites {

/// From such bytes to int8 or uint8 of that shape. Passes see through it, so that a product's
/// weights stay packed.
Composite unpacking(const Dims& shape, bool is_signed);

/// What a GatherBlockQuantized must be told if its data are such bytes.
Attributes four_bit_table(const Dims& shape, bool is_signed);

}  // namespace tercet::composites
