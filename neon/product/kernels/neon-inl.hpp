// What the files of NEON kernels share: the register tile, and float32.
#pragma once

#include "neon/product/kernels/multiply-inl.hpp"

namespace tercet::neon::product {
namespace {  // NOLINT(cert-dcl59-cpp,misc-anonymous-namespace-in-header)

// The units give their multiply-adds by lane as assembly. From the intrinsics, GCC 12 makes copies
// of the sums, a `dup` for each float16 lane, and an order that stalls an in-order core.

/// Beside the sums, the 32 registers hold a vector for each row and one for each vector of columns.
struct NeonTile {
  static constexpr int kPanelVectors = 4;
  static constexpr std::int64_t kBlockBytes = 24 << 10;
  static constexpr int strip_rows(int vectors) { return vectors == 4 ? 5 : 6; }

  /// No NEON instruction has an operand in memory.
  template <class Vector>
  static TERCET_INLINE Vector in_register(Vector vector) {
    return vector;
  }

  template <class Vector, int kBytes>
  static TERCET_INLINE Vector load_low(const std::byte* from) {
    if constexpr (kBytes == sizeof(Vector)) return load<Vector>(from);
    const auto& bytes = *reinterpret_cast<const std::array<std::byte, kBytes>*>(from);
    Vector low;
    if constexpr (kBytes == 2) asm("ldr %h0, %1" : "=w"(low) : "m"(bytes));
    if constexpr (kBytes == 4) asm("ldr %s0, %1" : "=w"(low) : "m"(bytes));
    if constexpr (kBytes == 8) asm("ldr %d0, %1" : "=w"(low) : "m"(bytes));
    return low;
  }
};

struct NeonFloats : NeonTile {
  using Element = float;
  using Vector = float32x4_t;
  using Terms = Vector;
  using Factors = Vector;
  using Floats = NeonFloats;
  using Magnitudes = uint32x4_t;
  static constexpr std::int64_t kLanes = 4;
  static constexpr std::int64_t kUnitBytes = 4;
  static constexpr int kUnitsPerLoad = 4;
  static constexpr Finishing kFinishing = Finishing::FloatSteps;

  static TERCET_INLINE Vector splat(float x) { return vdupq_n_f32(x); }
  static TERCET_INLINE Vector broadcast(const std::byte* from) { return splat(load<float>(from)); }
  template <DataType kStored>
  static TERCET_INLINE Vector load_widened(const std::byte* from) {
    const auto halves = load<uint16x4_t>(from);
    return kStored == DataType::Float16 ? vcvt_f32_f16(float16x4_t(halves))
                                        : Vector(vshll_n_u16(halves, 16));
  }
  static TERCET_INLINE Vector multiply_add(Vector sums, Vector a, Vector b) {
    return vfmaq_f32(sums, a, b);
  }
  static TERCET_INLINE Vector multiply_add_in_order(Vector sums, Vector a, Vector b) {
    asm volatile("fmla %0.4s, %1.4s, %2.4s" : "+w"(sums) : "w"(a), "w"(b));
    return sums;
  }
  template <int kLane>
  static TERCET_INLINE Vector multiply_add(Vector sums, Terms terms, Factors factors) {
    asm volatile("fmla %0.4s, %1.4s, %2.s[%3]" : "+w"(sums) : "w"(terms), "w"(factors), "i"(kLane));
    return sums;
  }
  static TERCET_INLINE Vector at_least(Vector x, Vector low) { return vmaxq_f32(x, low); }
  static TERCET_INLINE Vector at_most(Vector x, Vector high) { return vminq_f32(x, high); }
  static TERCET_INLINE Vector to_floats(Vector x) { return x; }
  static TERCET_INLINE float largest_of(Magnitudes bits) {
    return __builtin_bit_cast(float, vmaxvq_u32(bits));
  }

  class Rounder {
   public:
    explicit TERCET_INLINE Rounder(const ByteRounding& rounding)
        : offset_(vdupq_n_s32(__builtin_bit_cast(std::int32_t, kMagic) - rounding.zero_point)),
          low_(vdupq_n_s8(rounding.low)),
          high_(vdupq_n_s8(rounding.high)),
          flip_(vreinterpretq_s8_u8(vdupq_n_u8(rounding.flip))) {}

    template <int kVectors>
    TERCET_INLINE void store_bytes(const Vector (&row)[kVectors], std::byte* to) const {
      const int16x8_t first = halves<std::min(kVectors, 2)>(row);
      int8x16_t bytes = vcombine_s8(vqmovn_s16(first), vdup_n_s8(0));
      if constexpr (kVectors > 2)
        bytes = vqmovn_high_s16(vqmovn_s16(first), halves<kVectors - 2>(row + 2));
      bytes = vminq_s8(vmaxq_s8(bytes, low_), high_) ^ flip_;
      if constexpr (kVectors == 4) store(bytes, to);
      if constexpr (kVectors == 2 || kVectors == 3) store(vget_low_s8(bytes), to);
      if constexpr (kVectors % 2 == 1)
        store(vgetq_lane_s32(vreinterpretq_s32_s8(bytes), kVectors - 1), to + 4 * (kVectors - 1));
    }

   private:
    // A sum with this has no bits for a fraction, and its bits keep the order of the terms. On a
    // Cortex-A76 that takes half the time of a conversion.
    static constexpr float kMagic = 0x1.8p23F;

    TERCET_INLINE int32x4_t whole(Vector x) const {
      return vqsubq_s32(vreinterpretq_s32_f32(x + splat(kMagic)), offset_);
    }

    template <int kCount>
    TERCET_INLINE int16x8_t halves(const Vector* floats) const {
      const int16x4_t low = vqmovn_s32(whole(floats[0]));
      if constexpr (kCount == 1) return vcombine_s16(low, vdup_n_s16(0));
      return vqmovn_high_s32(low, whole(floats[kCount - 1]));
    }

    int32x4_t offset_;
    int8x16_t low_;
    int8x16_t high_;
    int8x16_t flip_;
  };
};

/// For block-quantised weights, without dot products.
struct QuantizedFloats {
  using Floats = NeonFloats;
  using Words = uint32x4_t;
  using Integers = int32x4_t;
};

/// What the units for Arithmetic::Bytes share.
struct NeonIntegers : NeonTile {
  using Vector = int32x4_t;
  using Floats = NeonFloats;
  static constexpr std::int64_t kLanes = 4;
  static constexpr Finishing kFinishing = Finishing::AllSteps;

  static TERCET_INLINE float32x4_t to_floats(Vector sums) { return vcvtq_f32_s32(sums); }
};

}  // namespace
}  // namespace tercet::neon::product
