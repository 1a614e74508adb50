// The parts of the reference, which reference() chooses among.
#pragma once

#include <vector>

#include "conformance/reference/reference.hpp"

namespace tercet::conformance {

using Inputs = std::vector<Array>;

// elementwise.cpp
Expected evaluate(const Unary& op, const Inputs& inputs);
Expected evaluate(const Activation& op, const Inputs& inputs);
Expected evaluate(const Binary& op, const Inputs& inputs);
Expected evaluate(const Cast& op, const Inputs& inputs);

// reductions.cpp
Expected evaluate(const ArgMinMaxDescriptor& op, const Inputs& inputs);
Expected evaluate(const Reduce& op, const Inputs& inputs);
Expected evaluate(const MatMul& op, const Inputs& inputs);
Expected evaluate(const Convolution& op, const Inputs& inputs);

// moves.cpp
Expected evaluate(const Copy& op, const Inputs& inputs);
Expected evaluate(const Select& op, const Inputs& inputs);
Expected evaluate(const Where& op, const Inputs& inputs);
Expected evaluate(const Concat& op, const Inputs& inputs);
Expected evaluate(const Reshape& op, const Inputs& inputs);
Expected evaluate(const Transpose& op, const Inputs& inputs);
Expected evaluate(const Slice& op, const Inputs& inputs);
Expected evaluate(const Expand& op, const Inputs& inputs);
Expected evaluate(const Squeeze& op, const Inputs& inputs);
Expected evaluate(const Unsqueeze& op, const Inputs& inputs);

/// The result of an operator that only moves `values`. Bools become 0 or 1.
Expected moved(Array values);

Dims common_shape(const Dims& a, const Dims& b);
Array broadcast(const Array& x, const Dims& shape);
Array permute(const Array& x, const Dims& permutation);

/// An axis that may count from the end, counted from the start.
int from_start(std::int64_t axis, int rank);
bool lists_axis(const Dims& axes, int axis, int rank);

}  // namespace tercet::conformance
