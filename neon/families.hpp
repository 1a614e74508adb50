// The CPU's kernel families. Each picks its vector target when it is prepared.
#pragma once

#include "core/backend.hpp"

namespace tercet::neon {

Routine prepare(const MapPrimitive& map, const KernelSpec& spec);
Routine prepare(const ReducePrimitive& reduce, const KernelSpec& spec);
Routine prepare(const MatMulPrimitive& matmul, const KernelSpec& spec);
Routine prepare(const ConvolutionPrimitive& convolution, const KernelSpec& spec);
Routine prepare(const BlockedConvolutionPrimitive& convolution, const KernelSpec& spec);
Routine prepare(const IntegerMatMulPrimitive& matmul, const KernelSpec& spec);
Routine prepare(const IntegerConvolutionPrimitive& convolution, const KernelSpec& spec);
Routine prepare(const NormalizePrimitive& normalize, const KernelSpec& spec);
Routine prepare(const ScanPrimitive& scan, const KernelSpec& spec);
Routine prepare(const TopKPrimitive& top_k, const KernelSpec& spec);
Routine prepare(const GatherPrimitive& gather, const KernelSpec& spec);
Routine prepare(const ScatterPrimitive& scatter, const KernelSpec& spec);
Routine prepare(const PoolPrimitive& pool, const KernelSpec& spec);
Routine prepare(const ResizePrimitive& resize, const KernelSpec& spec);
Routine prepare(const SuppressPrimitive& suppress, const KernelSpec& spec);
Routine prepare(const RecurrencePrimitive& recurrence, const KernelSpec& spec);
Routine prepare(const AttentionPrimitive& attention, const KernelSpec& spec);
Routine prepare(const BlockQuantizedMatMulPrimitive& matmul, const KernelSpec& spec);
Routine prepare(const SegmentReducePrimitive& reduce, const KernelSpec& spec);
Routine prepare(const SegmentMatMulPrimitive& matmul, const KernelSpec& spec);
Routine prepare(const SegmentIdsPrimitive& ids, const KernelSpec& spec);

}  // namespace tercet::neon
