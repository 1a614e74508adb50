// Activations that exporters write out as x times a function of x, which take one pass here.
#pragma once

#include <optional>

#include "core/kernels/primitive.hpp"
#include "neon/math/float_functions.hpp"

namespace tercet::neon {

struct Gate {
  FloatFunction function;  ///< It gives the bits of the instructions that it stands for.
  int operand;             ///< The instruction that gives x.
};

/// If the instruction ends a SiLU or a GELU of float32.
std::optional<Gate> gate_ending_at(const Expression& expression, int index);

}  // namespace tercet::neon
