// The passes that replace a program's operators with cheaper ones, in the order that they run.
#pragma once

#include "scheduler/planning/unfolding.hpp"

namespace tercet {

/// A matmul or convolution of dequantised 8-bit operands becomes an integer one, scaled afterwards.
void use_integer_products(Program& program);

/// In a float16 model, squares, powers, exponentials and sums, and what follows from them, are
/// float32 until they are normalised. The square of 256 is already beyond float16.
void widen_float16_totals(Program& program);

/// See Precision::Float16.
void store_in_float16(Program& program, const BackendPtr& cpu);

struct BlockingRules {
  int block = 4;
  bool may_use_gpu = false;
};

/// Convolutions, and the operators between them, work on tensors with a block of channels
/// innermost. No bit of any result changes.
void block_channels(Program& program, const BlockingRules& rules);

}  // namespace tercet
