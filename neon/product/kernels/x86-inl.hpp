// What the files of x86 kernels share. `Isa` gives the intrinsics for one width of vector.
#pragma once

#include "neon/product/kernels/multiply-inl.hpp"

namespace tercet::neon::product {
namespace {  // NOLINT(cert-dcl59-cpp,misc-anonymous-namespace-in-header)

template <class Isa>
struct X86Tile {
  static constexpr int kUnitsPerLoad = 1;
  static constexpr int kPanelVectors = Isa::kPanelVectors;
  static constexpr std::int64_t kBlockBytes = Isa::kBlockBytes;
  /// Eight chains keep the multipliers busy, and there are no registers for more addresses.
  static constexpr int strip_rows(int vectors) { return vectors == 1 ? 8 : 6; }

  /// Stops the compiler from loading it anew for each use, or from putting off its sum.
  template <class Vector>
  static TERCET_INLINE Vector in_register(Vector vector) {
    asm("" : "+v"(vector));
    return vector;
  }
};

template <class Isa>
struct X86Floats : X86Tile<Isa> {
  using Element = float;
  using Vector = typename Isa::Floats;
  using Terms = Vector;
  using Floats = X86Floats;
  using Magnitudes = typename Isa::Words;
  static constexpr std::int64_t kLanes = sizeof(Vector) / sizeof(float);
  static constexpr std::int64_t kUnitBytes = sizeof(float);
  static constexpr Finishing kFinishing = Finishing::FloatSteps;

  static TERCET_INLINE Vector splat(float x) { return x - Vector{}; }
  static TERCET_INLINE Vector broadcast(const std::byte* from) { return splat(load<float>(from)); }
  static TERCET_INLINE Vector broadcast_unit(const std::byte* from) { return broadcast(from); }
  template <DataType kStored>
  static TERCET_INLINE Vector load_widened(const std::byte* from) {
    return kStored == DataType::Float16 ? Isa::load_float16(from)
                                        : Vector(Isa::load_halfwords(from) << 16);
  }
  static TERCET_INLINE Vector multiply_add(Vector sums, Vector a, Vector b) {
    return Isa::multiply_add(sums, a, b);
  }
  static TERCET_INLINE Vector multiply_add_in_order(Vector sums, Vector a, Vector b) {
    // From the intrinsic, GCC 12 moves the sums from register to register, and spills some.
    asm volatile("vfmadd231ps %2, %1, %0" : "+v"(sums) : "v"(a), "v"(b));
    return sums;
  }

  // These comparisons keep x if it is NaN or both are zeros. The bound then decides the sign.
  static TERCET_INLINE Vector at_least(Vector x, Vector low) {
    return Vector(Magnitudes(low > x ? low : x) & (Magnitudes(low) | ~kSignBit));
  }
  static TERCET_INLINE Vector at_most(Vector x, Vector high) {
    return Vector(Magnitudes(high < x ? high : x) | (Magnitudes(high) & kSignBit));
  }

  static TERCET_INLINE Vector to_floats(Vector x) { return x; }
  static TERCET_INLINE float largest_of(Magnitudes bits) {
    return __builtin_bit_cast(float, Isa::largest_of(bits));
  }

  class Rounder {
   public:
    explicit TERCET_INLINE Rounder(const ByteRounding& rounding)
        : low_(splat(static_cast<float>(rounding.low - rounding.zero_point))),
          high_(splat(static_cast<float>(rounding.high - rounding.zero_point))),
          offset_(_mm_set1_epi8(static_cast<char>(rounding.zero_point + rounding.flip))) {}

    template <int kVectors>
    TERCET_INLINE void store_bytes(const Vector (&row)[kVectors], std::byte* to) const {
      Magnitudes wholes[kVectors];
      TERCET_UNROLLED for (int i = 0; i < kVectors; ++i) {
        const Vector raised = row[i] > low_ ? row[i] : low_;
        // The sum has no bits for a fraction, so its low byte is the integer's.
        wholes[i] = Magnitudes((raised < high_ ? raised : high_) + splat(0x1.8p23F));
      }
      Isa::store_low_bytes(wholes, offset_, to);
    }

   private:
    Vector low_;
    Vector high_;
    __m128i offset_;
  };

 private:
  static constexpr std::uint32_t kSignBit = 0x80000000;
};

template <class Isa>
struct X86Doubles : X86Tile<Isa> {
  using Element = double;
  using Vector = typename Isa::Doubles;
  using Terms = Vector;
  static constexpr std::int64_t kLanes = sizeof(Vector) / sizeof(double);
  static constexpr std::int64_t kUnitBytes = sizeof(double);
  static constexpr int kPanelVectors = 2;
  static constexpr Finishing kFinishing = Finishing::Nothing;
  static constexpr int strip_rows(int /*vectors*/) { return 6; }

  static TERCET_INLINE Vector broadcast_unit(const std::byte* from) {
    return load<double>(from) - Vector{};
  }
  static TERCET_INLINE Vector multiply_add(Vector sums, Vector a, Vector b) {
    return Isa::multiply_add(sums, a, b);
  }
  static TERCET_INLINE Vector multiply_add_in_order(Vector sums, Vector a, Vector b) {
    asm volatile("vfmadd231pd %2, %1, %0" : "+v"(sums) : "v"(a), "v"(b));
    return sums;
  }
};

/// What the units for Arithmetic::Bytes share. A unit of depth is a word.
template <class Isa>
struct X86Integers : X86Tile<Isa> {
  using Vector = typename Isa::Words;
  using Terms = Vector;
  using Floats = X86Floats<Isa>;
  static constexpr std::int64_t kLanes = Floats::kLanes;
  static constexpr std::int64_t kUnitBytes = sizeof(std::uint32_t);
  static constexpr Finishing kFinishing = Finishing::AllSteps;

  static TERCET_INLINE Vector broadcast_unit(const std::byte* from) {
    return Vector{} + load<std::uint32_t>(from);
  }
  static TERCET_INLINE typename Floats::Vector to_floats(Vector sums) {
    return Isa::to_floats(sums);
  }
};

/// pmaddubsw would saturate, so both factors come widened to 16 bits.
template <class Isa>
struct Pmaddwd : X86Integers<Isa> {
  using Element = std::int16_t;
  using Vector = typename Isa::Words;

  static TERCET_INLINE Vector multiply_add_in_order(Vector sums, Vector a, Vector b) {
    asm volatile("vpaddd %1, %0, %0" : "+v"(sums) : "v"(Isa::multiply_pairs(a, b)));
    return sums;
  }
};

}  // namespace
}  // namespace tercet::neon::product
