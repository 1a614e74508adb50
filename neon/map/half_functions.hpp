// Operators on float16 arrays, for a processor with CpuFeature::Float16. Elsewhere they go through
// float32.
#pragma once

#include "neon/map/exact_functions.hpp"
#include "neon/pool/fold.hpp"

namespace tercet::neon {

/// Adding, subtracting, multiplying, minimum or maximum, with the bits that float32 would round to.
/// Null for another operator.
BinaryFunction half_binary_function(ElementOp op);

/// Within 2^-9 of its value, plus 2^-14. It never overflows.
void half_sigmoid(const void* x, void* to, std::size_t count);

/// For a pool's maxima, on rows of at least 8 adjacent elements.
void fold_half_maxima(const pooling::Fold& fold);

}  // namespace tercet::neon
