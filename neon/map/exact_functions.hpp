// The elementwise operators whose results are exact, on contiguous arrays.
#pragma once

#include <cstddef>

#include "core/kernels/element_op.hpp"

namespace tercet::neon {

/// These take any count, and touch nothing past it. `to` may equal an operand whose elements have
/// the same size. Any non-zero byte reads as true.
using UnaryFunction = void (*)(const void* x, void* to, std::size_t count);
using BinaryFunction = void (*)(const void* a, const void* b, void* to, std::size_t count);
using SelectFunction = void (*)(const void* condition, const void* x, const void* y, void* to,
                                std::size_t count);

/// The functions for this machine, for what an Expression can hold. `type` is the operands'.
/// Null for an operator that neon/math/ computes.
UnaryFunction unary_function(ElementOp op, DataType type);
BinaryFunction binary_function(ElementOp op, DataType type);
SelectFunction select_function(DataType type);

}  // namespace tercet::neon
