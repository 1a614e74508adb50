// Arm's dot products of groups of rows with block-quantised weights.
//
// A Unit has starts_of() and arrange(), for which see row_groups-inl.hpp. For one group and four
// columns it has four vectors of sums, which it can start(), add_dots() to, and turn by_columns().
// It may have add_short_block(), for all the steps of a block of kShortBlock terms.
#pragma once

#include "neon/product/kernels/quantized-inl.hpp"
#include "neon/product/kernels/row_groups-inl.hpp"
#include "neon/product/kernels/sdot-inl.hpp"

namespace tercet::neon::product {
namespace {  // NOLINT(cert-dcl59-cpp,misc-anonymous-namespace-in-header)

/// The commonest size. Its weights fit in registers beside the totals of four groups.
inline constexpr int kShortBlock = 32;

/// It stays where it is written. GCC would share equal loads, and then copy the register.
template <class Vector>
TERCET_INLINE Vector load_here(const void* from) {
  Vector vector;
  asm volatile("ldr %q0, %1" : "=w"(vector) : "m"(*static_cast<const Vector*>(from)));
  return vector;
}

template <class Unit, int kBits>
class GroupProducts {
  using Vector = float32x4_t;
  static constexpr std::int64_t kWordsBytes = 2 * kVectorBytes;  // A word of a panel's columns.
  static constexpr int kWordQuads = 8 / kBits;
  static constexpr int kMostGroups = 4;

 public:
  static constexpr QuantizedKernel kernel(std::string_view name, CpuFeature needs) {
    QuantizedKernel kernel = QuantizedLoops<QuantizedFloats, kBits>::kernel(name, needs);
    kernel.multiply_bytes = multiply;
    kernel.round_group = round;
    kernel.group_bytes = group_bytes;
    return kernel;
  }

 private:
  static void round(const GroupToRound& job) {
    if (job.has_lone_row) return GroupRounder<Unit, kBits, true>::round(job);
    GroupRounder<Unit, kBits, false>::round(job);
  }

  static void multiply(const QuantizedMultiplication& job) {
    (job.right.block_terms == kShortBlock ? multiply_rows<true> : multiply_rows<false>)(job);
    apply_factors(job);
  }

  template <bool kIsShort>
  static void multiply_rows(const QuantizedMultiplication& job) {
    static constexpr std::array kFunctions{
        &multiply_strips<kIsShort, 1>, &multiply_strips<kIsShort, 2>, &multiply_strips<kIsShort, 3>,
        &multiply_strips<kIsShort, kMostGroups>};
    if (job.has_lone_row) return multiply_lone_row<kIsShort>(job);
    for (const auto& [groups, height] : strips_of(divide_up(job.rows, kGroupRows), kMostGroups)) {
      if (groups.count > 0) kFunctions[height - 1](job, groups);
    }
  }

  static TERCET_INLINE const GroupBlock& block_at(const std::byte* place) {
    return *reinterpret_cast<const GroupBlock*>(place);
  }

  static TERCET_INLINE const int8x16_t& code_mask() {
    static constexpr std::int8_t kByte = kBits == 4 ? 0x0F : -0x80;
    static constexpr int8x16_t kMask = int8x16_t{} + kByte;
    return kMask;
  }

  // The next terms of four columns.
  template <int kQuads>
  static TERCET_INLINE void unpack(const std::byte* codes, int8x16_t mask,
                                   int8x16_t (&quads)[kQuads]) {
    TERCET_UNROLLED for (int k = 0; k < kQuads; k += kWordQuads) quads[k] =
        load_here<int8x16_t>(codes + k / kWordQuads * kWordsBytes);
    TERCET_UNROLLED for (int k = 0; k < kQuads; k += kWordQuads) {
      if constexpr (kBits == 4) {
        asm volatile("ushr %1.16b, %0.16b, #4\n and %0.16b, %0.16b, %2.16b"
                     : "+w"(quads[k]), "=&w"(quads[k + 1])
                     : "w"(mask));
      } else {
        quads[k] ^= mask;
      }
    }
  }

  template <int kQuads>
  static TERCET_INLINE void advance(const std::byte*& codes) {
    constexpr std::int64_t kBytes = kQuads / kWordQuads * kWordsBytes;
    prefetch_weights<kBytes>(codes);
    codes += kBytes;
    TERCET_OPAQUE(codes);
  }

  // Two vectors of sums, less kMagic and times their rows' scales.
  static TERCET_INLINE void scale(const int32x4_t* sums, const GroupBlock& block, Vector scales,
                                  Vector* terms) {
    TERCET_UNROLLED for (int i = 0; i < 2; ++i) terms[i] = load_here<Vector>(&block.offsets);
    TERCET_UNROLLED for (int i = 0; i < 2; ++i) asm volatile(
        "fmla %0.4s, %1.4s, %2.4s" : "+w"(terms[i]) : "w"(sums[i]), "w"(scales));
  }

  static TERCET_INLINE Vector shifts_at(const QuantizedPanel& panel, std::int64_t at) {
    return load<Vector>(panel.scales + at) * load<Vector>(panel.shifts + at);
  }

  // Here the lanes are columns.
  template <bool kIsShort>
  static void multiply_lone_row(const QuantizedMultiplication& given) {
    const QuantizedMultiplication job = given;  // No store can change this copy.
    const std::int64_t terms = kIsShort ? kShortBlock : job.right.block_terms;
    const std::byte* const first = job.left.data + kVectorBytes;
    QuantizedPanel panel = job.right;
    for (std::int64_t number = 0; number < job.panels; ++number) {
      Vector totals[2]{};
      const std::byte* row = first;
      const std::byte* codes = panel.codes;
      const std::byte* scales = panel.scales;
      do {
        add_lone_block<kIsShort ? kShortBlock : 16>(totals, row, terms, codes, scales);
        row += block_bytes(terms, true);
      } while ((scales += kWordsBytes) != panel.scales + panel.blocks * kWordsBytes);
      for (std::int64_t i = 0; panel.shifts != nullptr && i < panel.blocks; ++i) {
        const Vector sums = block_at(first + i * block_bytes(terms, true)).sums;
        TERCET_UNROLLED for (int half = 0; half < 2; ++half) totals[half] =
            vfmaq_f32(totals[half], sums, shifts_at(panel, i * kWordsBytes + half * kVectorBytes));
      }
      TERCET_UNROLLED for (int half = 0; half < 2; ++half)
          store(totals[half], job.results.data + number * kWordsBytes + half * kVectorBytes);
      panel = next_panel<kBits>(panel, kWordsBytes);
    }
  }

  template <int kStep>
  static TERCET_INLINE void add_lone_block(Vector (&totals)[2], const std::byte* row,
                                           std::int64_t terms, const std::byte*& codes,
                                           const std::byte* weight_scales) {
    const GroupBlock& block = block_at(row);
    int32x4_t sums[] = {load_here<int32x4_t>(&block.starts), load_here<int32x4_t>(&block.starts)};
    const std::byte* next = row + sizeof(GroupBlock);
    do {
      int8x16_t bytes[kStep / 16];
      TERCET_UNROLLED for (int i = 0; i < kStep / 16; ++i) bytes[i] =
          load_here<int8x16_t>(next + i * kVectorBytes);
      int8x16_t weights[2][kWordQuads];
      repeat<kStep / 4>([&]<int kQuad>() TERCET_INLINE_LAMBDA {
        TERCET_UNROLLED for (int half = 0; half < 2 && kQuad % kWordQuads == 0; ++half)
            unpack(codes + kQuad / kWordQuads * kWordsBytes + half * kVectorBytes, code_mask(),
                   weights[half]);
        TERCET_UNROLLED for (int half = 0; half < 2; ++half) sums[half] =
            Sdot::multiply_add<kQuad % 4>(sums[half], weights[half][kQuad % kWordQuads],
                                          bytes[kQuad / 4]);
      });
      advance<kStep / 4>(codes);
    } while ((next += kStep) != row + block_bytes(terms, true));
    const auto scales = load_here<Vector>(&block.scales);
    const Vector factors[] = {load_here<Vector>(weight_scales),
                              load_here<Vector>(weight_scales + kVectorBytes)};
    Vector products[2];
    scale(sums, block, scales, products);
    TERCET_UNROLLED for (int half = 0; half < 2; ++half) totals[half] =
        NeonFloats::multiply_add_in_order(totals[half], products[half], factors[half]);
  }

  static TERCET_INLINE void add_sums(Vector (&totals)[4], int32x4_t (&sums)[4],
                                     const GroupBlock& block, const std::byte* weight_scales) {
    Unit::by_columns(sums);
    const auto scales = load_here<Vector>(&block.scales);
    Vector terms[4];
    scale(sums, block, scales, terms);
    scale(sums + 2, block, scales, terms + 2);
    const auto factors = load_here<Vector>(weight_scales);
    repeat<4>([&]<int kColumn>() TERCET_INLINE_LAMBDA {
      totals[kColumn] = NeonFloats::multiply_add<kColumn>(totals[kColumn], terms[kColumn], factors);
    });
  }

  // The totals stay in registers, and the groups take turns with their sums.
  template <int kGroups>
  static TERCET_INLINE void add_short_block(Vector (&totals)[kGroups][4],
                                            const std::byte* const (&groups)[kGroups],
                                            const std::byte*& codes, const std::byte* scales) {
    int8x16_t weights[kShortBlock / 4];
    unpack(codes, load_here<int8x16_t>(&code_mask()), weights);
    Unit::arrange(weights);
    advance<kShortBlock / 4>(codes);
    TERCET_UNROLLED for (int g = 0; g < kGroups; ++g) {
      if constexpr (requires { Unit::add_short_block(totals[g], groups[g], weights, scales); }) {
        Unit::add_short_block(totals[g], groups[g], weights, scales);
      } else {
        int32x4_t sums[4];
        Unit::start(sums, block_at(groups[g]));
        Unit::add_dots(sums, groups[g] + sizeof(GroupBlock), weights);
        add_sums(totals[g], sums, block_at(groups[g]), scales);
      }
    }
  }

  // The sums stay in registers, and the totals wait in memory.
  template <int kGroups>
  static TERCET_INLINE void add_any_block(Vector (&totals)[kGroups][4],
                                          const std::byte* const (&groups)[kGroups],
                                          std::int64_t terms, const std::byte*& codes,
                                          const std::byte* scales) {
    int32x4_t sums[kGroups][4];
    TERCET_UNROLLED for (int g = 0; g < kGroups; ++g) Unit::start(sums[g], block_at(groups[g]));
    const std::byte* quads[kGroups];
    TERCET_UNROLLED for (int g = 0; g < kGroups; ++g) quads[g] = groups[g] + sizeof(GroupBlock);
    do {
      int8x16_t weights[4];
      unpack(codes, code_mask(), weights);
      Unit::arrange(weights);
      advance<4>(codes);
      TERCET_UNROLLED for (int g = 0; g < kGroups; ++g) {
        Unit::add_dots(sums[g], quads[g], weights);
        quads[g] += sizeof(weights);
        TERCET_OPAQUE(quads[g]);
      }
    } while ((terms -= 16) != 0);
    auto* in_memory = &totals;
    TERCET_OPAQUE(in_memory);
    TERCET_UNROLLED for (int g = 0; g < kGroups; ++g)
        add_sums((*in_memory)[g], sums[g], block_at(groups[g]), scales);
  }

  // Four columns, from `half` bytes into each word of the panel.
  template <bool kIsShort, int kGroups>
  static TERCET_INLINE void add_columns(Vector (&totals)[kGroups][4], const Source& left,
                                        const QuantizedPanel& panel, std::int64_t half) {
    const std::int64_t pitch = block_bytes(kIsShort ? kShortBlock : panel.block_terms, false);
    const std::byte* groups[kGroups];
    TERCET_UNROLLED for (int g = 0; g < kGroups; ++g) groups[g] = left.address(g) + kVectorBytes;
    const std::byte* codes = panel.codes + half;
    const std::byte* scales = panel.scales + half;
    const std::byte* const end = scales + panel.blocks * kWordsBytes;
    do {
      if constexpr (kIsShort) {
        add_short_block(totals, groups, codes, scales);
      } else {
        add_any_block(totals, groups, panel.block_terms, codes, scales);
      }
      TERCET_UNROLLED for (const std::byte*& group : groups) {
        group += pitch;
        TERCET_OPAQUE(group);
      }
    } while ((scales += kWordsBytes) != end);
    for (std::int64_t i = 0; panel.shifts != nullptr && i < panel.blocks; ++i) {
      const Vector shifts = shifts_at(panel, half + i * kWordsBytes);
      TERCET_UNROLLED for (int g = 0; g < kGroups; ++g) {
        const Vector sums = block_at(left.address(g) + kVectorBytes + i * pitch).sums;
        repeat<4>([&]<int kColumn>() TERCET_INLINE_LAMBDA {
          totals[g][kColumn] = NeonFloats::multiply_add<kColumn>(totals[g][kColumn], sums, shifts);
        });
      }
    }
  }

  template <bool kIsShort, int kGroups>
  static void multiply_strips(const QuantizedMultiplication& given, Range strips) {
    const QuantizedMultiplication job = given;
    for (std::int64_t first = strips.first; first < strips.end(); first += kGroups) {
      const std::int64_t spare_rows = (first + kGroups) * kGroupRows - job.rows;
      QuantizedPanel panel = job.right;
      for (std::int64_t quad = 0; quad < 2 * job.panels; ++quad) {
        Vector totals[kGroups][4]{};
        add_columns<kIsShort>(totals, job.left.from(first, 0), panel, quad % 2 * kVectorBytes);
        EvenRows<std::byte> rows{job.results.address(first * kGroupRows, 4 * quad),
                                 job.results.row_step};
        TERCET_UNROLLED for (int g = 0; g < kGroups; ++g) {
          Vector results[] = {totals[g][0], totals[g][1], totals[g][2], totals[g][3]};
          transpose_words(results);
          if (g + 1 < kGroups || spare_rows <= 0) {
            TERCET_UNROLLED for (const Vector row : results) store(row, rows.next());
            continue;
          }
          TERCET_UNROLLED for (int r = 0; r < kGroupRows - 1; ++r) {
            if (r + spare_rows < kGroupRows) store(results[r], rows.next());
          }
        }
        if (quad % 2 == 1) panel = next_panel<kBits>(panel, kWordsBytes);
      }
    }
  }

  static void apply_factors(const QuantizedMultiplication& job) {
    for (std::int64_t first = 0; first < job.rows; first += kGroupRows) {
      const auto factors = load<Vector>(job.left.address(first / kGroupRows));
      if (vmaxvq_f32(factors) == 1) continue;
      for (std::int64_t row = first; row < std::min(first + kGroupRows, job.rows); ++row) {
        for (std::int64_t quad = 0; quad < 2 * job.panels; ++quad) {
          std::byte* const place = job.results.address(row, 4 * quad);
          store(load<Vector>(place) * factors[row - first], place);
        }
      }
    }
  }
};

template <class Unit>
constexpr std::array<QuantizedKernel, 2> group_kernels(std::string_view name, CpuFeature needs) {
  return {GroupProducts<Unit, 4>::kernel(name, needs), GroupProducts<Unit, 8>::kernel(name, needs)};
}

}  // namespace
}  // namespace tercet::neon::product
