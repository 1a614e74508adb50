// Which of a program's float32 values may be beyond float16's range, judged from the operators and
// constants that give them.
#pragma once

#include <cstdint>
#include <vector>

#include "scheduler/passes/passes.hpp"

namespace tercet {

enum class Magnitude : std::uint8_t {
  Ordinary,  ///< Inputs, weights, and what layers make of them.
  Large,     ///< Sums, powers, exponentials, and what follows from them until it is normalised.
  Inverse,   ///< The reciprocal of a large value, which normalises what it multiplies.
  Tiny,      ///< A constant that is ordinary as a term, but would lose its digits in float16.
};

/// Whether its results lie between -1 and 1.
bool is_bounded(ActivationOp op);

/// One for each value.
std::vector<Magnitude> estimate_magnitudes(const Program& program, const NarrowingRules& rules,
                                           const BackendPtr& cpu);

}  // namespace tercet
