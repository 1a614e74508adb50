// The unit of Armv8.2's sdot, which a processor with smmla has too.
#pragma once

#include "neon/product/kernels/neon-inl.hpp"

namespace tercet::neon::product {
namespace {  // NOLINT(cert-dcl59-cpp,misc-anonymous-namespace-in-header)

struct Sdot : NeonIntegers {
  using Element = std::int8_t;
  using Terms = int8x16_t;
  using Factors = int8x16_t;
  static constexpr std::int64_t kUnitBytes = 4;
  static constexpr int kUnitsPerLoad = 4;

  template <int kLane>
  static TERCET_INLINE Vector multiply_add(Vector sums, Terms terms, Factors factors) {
    asm volatile("sdot %0.4s, %1.16b, %2.4b[%3]"
                 : "+w"(sums)
                 : "w"(terms), "w"(factors), "i"(kLane));
    return sums;
  }
};

}  // namespace
}  // namespace tercet::neon::product
