// The optional instructions that kernels may use, and whether this processor has them.
#pragma once

#include <cstdint>

namespace tercet::neon {

enum class CpuFeature : std::uint8_t {
  Baseline,    ///< Armv8.0's NEON, or AVX2 with FMA.
  Float16,     ///< Armv8.2's half-precision arithmetic.
  DotProduct,  ///< sdot.
  I8mm,        ///< smmla.
  Avx512,
  Avx512Vnni,
};

bool cpu_has(CpuFeature feature);

}  // namespace tercet::neon
