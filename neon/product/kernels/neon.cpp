// Armv8.0's NEON, which every processor has.
#if defined(__aarch64__)

#include "neon/product/kernels/prelude.hpp"
// Only now, so that its settings hold for them too.
#include "neon/product/kernels/filter-inl.hpp"
#include "neon/product/kernels/neon-inl.hpp"
#include "neon/product/kernels/quantized-inl.hpp"
#include "neon/product/kernels/winograd-inl.hpp"

namespace tercet::neon::product {
namespace {

struct NeonDoubles : NeonTile {
  using Element = double;
  using Vector = float64x2_t;
  using Terms = Vector;
  using Factors = Vector;
  static constexpr std::int64_t kLanes = 2;
  static constexpr std::int64_t kUnitBytes = 8;
  static constexpr int kUnitsPerLoad = 2;
  static constexpr int kPanelVectors = 3;
  static constexpr Finishing kFinishing = Finishing::Nothing;
  static constexpr int strip_rows(int /*vectors*/) { return 4; }

  static TERCET_INLINE Vector multiply_add(Vector sums, Vector a, Vector b) {
    return vfmaq_f64(sums, a, b);
  }
  template <int kLane>
  static TERCET_INLINE Vector multiply_add(Vector sums, Terms terms, Factors factors) {
    return vfmaq_laneq_f64(sums, terms, factors, kLane);
  }
};

// Two products of bytes can overflow 16 bits, so both factors come widened.
struct Smlal : NeonIntegers {
  using Element = std::int16_t;
  using Terms = int16x4_t;
  using Factors = int16x8_t;
  static constexpr std::int64_t kUnitBytes = 2;
  static constexpr int kUnitsPerLoad = 8;
  static constexpr int strip_rows(int /*vectors*/) { return 4; }

  template <int kLane>
  static TERCET_INLINE Vector multiply_add(Vector sums, Terms terms, Factors factors) {
    asm volatile("smlal %0.4s, %1.4h, %2.h[%3]"
                 : "+w"(sums)
                 : "w"(terms), "x"(factors), "i"(kLane));
    return sums;
  }
};

using enum DataType;
constexpr CpuFeature kNeeds = CpuFeature::Baseline;

constexpr std::array kProducts{
    product_kernel<NeonFloats>("", kNeeds, Arithmetic::Float, {Float, Float, Float},
                               &kWinogradKernels<NeonFloats>),
    product_kernel<NeonDoubles>("", kNeeds, Arithmetic::Double, {Double, Double, Double}),
    product_kernel<Smlal>("smlal", kNeeds, Arithmetic::Bytes, {Int16, Int16, Int32}),
    words_kernel<16>(), long_words_kernel<16>()};

constexpr std::array kDepthwise{float_depthwise_kernel<NeonFloats, Finishing::AllSteps, 2>(
    "", kNeeds, Arithmetic::Float, Float)};

constexpr std::array kQuantized = quantized_kernels<QuantizedFloats>("", CpuFeature::Baseline);

}  // namespace

constinit const InstructionSet kNeon{kProducts, kDepthwise, kQuantized};

}  // namespace tercet::neon::product

#endif
