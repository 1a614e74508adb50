// Armv8.2's arithmetic on eight float16 lanes.
#if defined(__aarch64__)

#include "neon/product/kernels/prelude.hpp"
// Only now, so that its settings hold for them too.
#include "neon/product/kernels/filter-inl.hpp"
#include "neon/product/kernels/neon-inl.hpp"
#include "neon/product/kernels/winograd-inl.hpp"

namespace tercet::neon::product {
namespace {

struct NeonHalves : NeonTile {
  using Element = float16_t;
  using Vector = float16x8_t;
  using Terms = Vector;
  using Factors = Vector;
  using Floats = NeonHalves;
  using Magnitudes = uint16x8_t;
  static constexpr std::int64_t kLanes = 8;
  static constexpr std::int64_t kUnitBytes = 2;
  static constexpr int kUnitsPerLoad = 8;
  static constexpr std::int64_t kBlockBytes = kLongestHalfSum * kPanelVectors * sizeof(Vector);
  static constexpr Finishing kFinishing = Finishing::FloatSteps;

  static TERCET_INLINE Vector splat(float x) { return vdupq_n_f16(static_cast<float16_t>(x)); }
  static TERCET_INLINE Vector broadcast(const std::byte* from) {
    return vld1q_dup_f16(reinterpret_cast<const float16_t*>(from));
  }
  static TERCET_INLINE Vector multiply_add(Vector sums, Vector a, Vector b) {
    return vfmaq_f16(sums, a, b);
  }
  static TERCET_INLINE Vector multiply_add_in_order(Vector sums, Vector a, Vector b) {
    asm volatile("fmla %0.8h, %1.8h, %2.8h" : "+w"(sums) : "w"(a), "w"(b));
    return sums;
  }
  template <int kLane>
  static TERCET_INLINE Vector multiply_add(Vector sums, Terms terms, Factors factors) {
    asm volatile("fmla %0.8h, %1.8h, %2.h[%3]" : "+w"(sums) : "w"(terms), "x"(factors), "i"(kLane));
    return sums;
  }
  static TERCET_INLINE Vector at_least(Vector x, Vector low) { return vmaxq_f16(x, low); }
  static TERCET_INLINE Vector at_most(Vector x, Vector high) { return vminq_f16(x, high); }
  static TERCET_INLINE float largest_of(Magnitudes bits) {
    return __builtin_bit_cast(float16_t, vmaxvq_u16(bits));
  }

  // Adds the tile to the float32 totals so far. After the last block they return to the tile.
  template <int kRows, int kVectors>
  static TERCET_INLINE void carry(RegisterTile<NeonHalves, kRows, kVectors>& tile,
                                  const Multiplication& job, std::int64_t first_row,
                                  EvenRows<std::byte> results) {
    if (job.carried.data == nullptr) return;
    EvenRows<const std::byte> totals{job.carried.address(first_row, job.columns.first),
                                     job.carried.row_step};
    if (job.is_last) {
      TERCET_UNROLLED for (auto& row : tile.sums) {
        const std::byte* const from = totals.next();
        TERCET_UNROLLED for (int i = 0; i < kVectors; ++i) {
          const float32x4x2_t sums = added(row[i], from + tile.column_of(i) * kTotalBytes);
          row[i] = vcvt_high_f16_f32(vcvt_f16_f32(sums.val[0]), sums.val[1]);
        }
      }
      return;
    }
    TERCET_UNROLLED for (const auto& row : tile.sums) {
      const std::byte* const from = totals.next();
      std::byte* const to = results.next();
      float32x4x2_t sums[kVectors];  // The last may overlap, so all are read before any is stored.
      TERCET_UNROLLED for (int i = 0; i < kVectors; ++i) {
        sums[i] = added(row[i], from + tile.column_of(i) * kTotalBytes);
      }
      TERCET_UNROLLED for (int i = 0; i < kVectors; ++i) {
        store(sums[i].val[0], to + tile.column_of(i) * kTotalBytes);
        store(sums[i].val[1], to + tile.column_of(i) * kTotalBytes + sizeof(float32x4_t));
      }
    }
  }

 private:
  static constexpr std::int64_t kTotalBytes = sizeof(float);

  static TERCET_INLINE float32x4x2_t added(Vector sums, const std::byte* totals) {
    return {{load<float32x4_t>(totals) + vcvt_f32_f16(vget_low_f16(sums)),
             load<float32x4_t>(totals + sizeof(float32x4_t)) + vcvt_high_f32_f16(sums)}};
  }
};

using enum DataType;
constexpr CpuFeature kNeeds = CpuFeature::Float16;

constexpr std::array kProducts{product_kernel<NeonHalves>(
    "half", kNeeds, Arithmetic::Half, {Float16, Float16, Float16}, &kWinogradKernels<NeonHalves>)};
static_assert(kProducts[0].block_depth == kLongestHalfSum);

constexpr std::array kDepthwise{float_depthwise_kernel<NeonHalves, Finishing::FloatSteps>(
    "half", kNeeds, Arithmetic::Half, Float16)};

}  // namespace

constinit const InstructionSet kNeonFloat16{kProducts, kDepthwise};

}  // namespace tercet::neon::product

#endif
