// Rounding rows to bytes, for Arm's products with block-quantised weights.
//
// Four rows are rounded together into a group. A vector then has a lane for each row, so that what
// differs by row and block needs no broadcast, which would take a vector pipe's time. So would a
// conversion, twice over: sums start from the bits of kMagic, and are floats as they stand.
//
// A group is a vector of factors for its results, and then for each block a GroupBlock and its
// bytes. Those are quads: four terms of each row, which a Unit may arrange() further. Beside 4-bit
// codes, the even and the odd terms of eight take turns. A product's lone row has only its own
// bytes, and its other numbers in every lane.
#pragma once

#include "neon/product/kernels/neon-inl.hpp"

namespace tercet::neon::product {
namespace {  // NOLINT(cert-dcl59-cpp,misc-anonymous-namespace-in-header)

struct GroupBlock {
  std::array<int32x4_t, 2> starts;  ///< Of the sums, as the Unit's starts_of() gives them.
  float32x4_t scales;
  float32x4_t offsets;  ///< Minus kMagic times the scales.
  float32x4_t sums;     ///< Of the bytes, times the scales.
};

inline constexpr std::int64_t kVectorBytes = 16;

constexpr std::int64_t block_bytes(std::int64_t terms, bool is_lone) {
  return sizeof(GroupBlock) + terms * (is_lone ? 1 : kGroupRows);
}

constexpr std::int64_t group_bytes(std::int64_t blocks, std::int64_t block_terms) {
  return kVectorBytes + blocks * block_bytes(block_terms, false);
}

template <class Vector>
TERCET_INLINE Vector lower_halves(Vector a, Vector b) {
  return Vector(vzip1q_s64(int64x2_t(a), int64x2_t(b)));
}

template <class Vector>
TERCET_INLINE Vector upper_halves(Vector a, Vector b) {
  return Vector(vzip2q_s64(int64x2_t(a), int64x2_t(b)));
}

template <class Vector>
TERCET_INLINE void transpose_words(Vector (&x)[4]) {
  const int32x4_t a = vtrn1q_s32(int32x4_t(x[0]), int32x4_t(x[1]));
  const int32x4_t b = vtrn2q_s32(int32x4_t(x[0]), int32x4_t(x[1]));
  const int32x4_t c = vtrn1q_s32(int32x4_t(x[2]), int32x4_t(x[3]));
  const int32x4_t d = vtrn2q_s32(int32x4_t(x[2]), int32x4_t(x[3]));
  x[0] = Vector(lower_halves(a, c));
  x[1] = Vector(lower_halves(b, d));
  x[2] = Vector(upper_halves(a, c));
  x[3] = Vector(upper_halves(b, d));
}

/// Calls `function.operator()<kIndex>()` for each index below kCount.
template <int kCount, class Function>
TERCET_INLINE void repeat(const Function& function) {
  [&]<int... kIndex>(std::integer_sequence<int, kIndex...>) TERCET_INLINE_LAMBDA {
    (function.template operator()<kIndex>(), ...);
  }
  (std::make_integer_sequence<int, kCount>());
}

template <class Unit, int kBits, bool kIsLone>
class GroupRounder {
  using Vector = float32x4_t;
  static constexpr float kMagic = 0x1.8p23F;
  static constexpr int kRows = kIsLone ? 1 : kGroupRows;

 public:
  static void round(const GroupToRound& given) {
    const GroupToRound job = given;  // No store can change this copy.
    const auto block_at = [&](std::int64_t block) {
      return reinterpret_cast<GroupBlock*>(job.to + kVectorBytes +
                                           block * block_bytes(job.block_terms, kIsLone));
    };
    Vector largest_of_all = vdupq_n_f32(0);
    for (std::int64_t block = 0; block < job.blocks; ++block) {
      block_at(block)->scales = largest_magnitudes(job, block * job.block_terms);
      largest_of_all = vmaxq_f32(largest_of_all, block_at(block)->scales);
    }
    // The offsets of a row with such values would overflow.
    const Vector shrinking = largest_of_all > 0x1p100F ? vdupq_n_f32(0x1p-24F) : vdupq_n_f32(1);
    store(1 / shrinking, job.to);
    for (std::int64_t block = 0; block < job.blocks; ++block)
      round_block(job, block * job.block_terms, shrinking, block_at(block));
  }

 private:
  // A NaN is the largest.
  static TERCET_INLINE Vector largest_magnitudes(const GroupToRound& job, std::int64_t first) {
    Vector largest[kRows]{};
    for (std::int64_t term = first; term < first + job.block_terms; term += 16) {
      TERCET_UNROLLED for (int k = 0; k < 16; k += 4) {
        TERCET_UNROLLED for (int r = 0; r < kRows; ++r) largest[r] =
            vmaxq_f32(largest[r], vabsq_f32(vld1q_f32(job.rows[r] + term + k)));
      }
    }
    if constexpr (kIsLone) {
      return vdupq_n_f32(vmaxvq_f32(largest[0]));
    } else {
      return vpmaxq_f32(vpmaxq_f32(largest[0], largest[1]), vpmaxq_f32(largest[2], largest[3]));
    }
  }

  // Sixteen of them. Beside kMagic, the low byte of a sum is the whole number.
  template <int kRow>
  static TERCET_INLINE int8x16_t bytes_of(const float* from, Vector factors) {
    int16x8_t wholes[4];
    TERCET_UNROLLED for (int i = 0; i < 4; ++i) wholes[i] =
        int16x8_t(vmulq_laneq_f32(vld1q_f32(from + 4 * i), factors, kRow) + kMagic);
    const int8x16_t bytes = vuzp1q_s8(int8x16_t(vuzp1q_s16(wholes[0], wholes[1])),
                                      int8x16_t(vuzp1q_s16(wholes[2], wholes[3])));
    constexpr uint8x16_t kEvenThenOdd{0, 2, 4, 6, 1, 3, 5, 7, 8, 10, 12, 14, 9, 11, 13, 15};
    return kBits == 4 ? vqtbl1q_s8(bytes, kEvenThenOdd) : bytes;
  }

  // Its scales come as its largest magnitudes.
  static TERCET_INLINE void round_block(const GroupToRound& job, std::int64_t first,
                                        Vector shrinking, GroupBlock* block) {
    const Vector largest = block->scales;
    // The factor for a smaller block would overflow, so that counts as zeros.
    const Vector factors = largest >= 0x1p-120F ? 127 / largest : vdupq_n_f32(0);
    auto* next = reinterpret_cast<int8x16_t*>(block + 1);
    int32x4_t sums = vdupq_n_s32(0);
    for (std::int64_t term = first; term < first + job.block_terms; term += 16) {
      int8x16_t quads[kRows];
      repeat<kRows>([&]<int kRow>() TERCET_INLINE_LAMBDA {
        quads[kRow] = bytes_of<kRow>(job.rows[kRow] + term, factors);
      });
      if constexpr (!kIsLone) transpose_words(quads);
      TERCET_UNROLLED for (const int8x16_t quad : quads) sums =
          vdotq_s32(sums, quad, vdupq_n_s8(1));
      if constexpr (!kIsLone) Unit::arrange(quads);
      TERCET_UNROLLED for (const int8x16_t quad : quads)* next++ = quad;
    }
    if constexpr (kIsLone) sums = vdupq_n_s32(vaddvq_s32(sums));
    // With two bits fewer, their product with kMagic is exact.
    const auto scales = Vector(uint32x4_t(largest * (shrinking * (1.0F / 127))) & ~3U);
    // Codes of 4 bits stay unsigned, so their middle comes off here.
    *block = {Unit::starts_of(int32x4_t(vdupq_n_f32(kMagic)) - (kBits == 4 ? 8 : 0) * sums), scales,
              scales * -kMagic, scales * vcvtq_f32_s32(sums)};
  }
};

}  // namespace
}  // namespace tercet::neon::product
