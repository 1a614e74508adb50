// The passes that replace a program's operators with cheaper ones, in the order that they run.
#pragma once

#include <set>

#include "core/backend.hpp"
#include "core/ir/program.hpp"

namespace tercet {

/// A layer norm or an RMS norm of float32 that is written out along the last axis becomes
/// Normalize.
void find_norms(Program& program);

/// A matmul or convolution of dequantised 8-bit operands becomes an integer one, scaled afterwards.
void use_integer_products(Program& program);

/// A matmul of floats with dequantised weights becomes BlockQuantizedMatMul, and a lookup in them
/// comes before their dequantisation.
void keep_weights_quantized(Program& program, const BackendPtr& cpu);

/// One row's DynamicQuantizeLinear, integer product and scaling become a BlockQuantizedMatMul.
void join_dynamic_products(Program& program);

/// Attention of float32 that is written out becomes Attention.
void find_attention(Program& program, const BackendPtr& cpu);

/// A rotary embedding that is written out becomes one chain of elementwise operators.
void simplify_rotations(Program& program, const BackendPtr& cpu);

/// A dilated convolution that mostly reads padding becomes a sum of 1x1 convolutions.
void skip_padded_taps(Program& program);

/// A Gather at positions that follow from extents, and count up by one, becomes a Slice.
void slice_at_positions(Program& program);

/// Max pools, concatenations and the like work on the 8-bit values themselves, and an integer
/// product's scale takes in that of its result.
void keep_values_quantized(Program& program);

/// In a float16 model, squares, powers, exponentials and sums, and what follows from them, are
/// float32 until they are normalised. The square of 256 is already beyond float16.
void widen_float16_totals(Program& program);

/// For a CPU that sums in float32: the values between a float16 model's convolutions are float32.
void widen_float16_layers(Program& program);

struct NarrowingRules {
  const std::set<int>& wide_nodes;  ///< They have overflowed float16.
  bool has_half_arithmetic = false;
};

/// See Precision::Float16.
void store_in_float16(Program& program, const NarrowingRules& rules, const BackendPtr& cpu);

/// Convolutions, and the operators between them, work on tensors with all the channels innermost.
void keep_channels_last(Program& program);

/// Products of one input with constants, which only attention's heads read, become one. It says
/// whether there were any.
bool join_projections(Program& program);

}  // namespace tercet
