// Armv8.6's smmla, which multiplies two rows by two columns of eight signed bytes.
#if defined(__aarch64__)

#include "neon/product/kernels/prelude.hpp"
// Only now, so that its settings hold for it too.
#include "neon/product/kernels/group_products-inl.hpp"

namespace tercet::neon::product {
namespace {

struct Smmla : NeonIntegers {
  using Element = std::int8_t;
  using Terms = int8x16x2_t;
  static constexpr std::int64_t kUnitBytes = 8;
  static constexpr int strip_rows(int /*vectors*/) { return 6; }

  // While it runs, a vector holds a square of 2 x 2 sums. An odd last row is taken twice.
  template <int kRows, int kVectors>
  static TERCET_INLINE void accumulate(RegisterTile<Smmla, kRows, kVectors>& tile,
                                       const std::byte* const (&rows)[kRows], const LeftRows& left,
                                       PanelCursor& right) {
    constexpr int kPairs = (kRows + 1) / 2;
    Vector squares[kPairs][kVectors][2];
    TERCET_UNROLLED for (int pair = 0; pair < kPairs; ++pair) {
      TERCET_UNROLLED for (int i = 0; i < kVectors; ++i) {
        exchange_halves(tile.sums[2 * pair][i], tile.sums[lower(pair, kRows)][i], squares[pair][i]);
      }
    }
    for (const std::int64_t run : left.runs) {
      const std::int64_t end = run + left.run_bytes;
      std::int64_t k = run;
      for (; k + 2 * kUnitBytes <= end; k += 2 * kUnitBytes) {
        Vector factors[2][kPairs];
        TERCET_UNROLLED for (int pair = 0; pair < kPairs; ++pair) {
          Vector units[2];
          exchange_halves(load<Vector>(rows[2 * pair] + k),
                          load<Vector>(rows[lower(pair, kRows)] + k), units);
          factors[0][pair] = units[0];
          factors[1][pair] = units[1];
        }
        add_unit(squares, factors[0], tile.last_column, right);
        add_unit(squares, factors[1], tile.last_column, right);
      }
      if (k == end) continue;
      Vector factors[kPairs];
      TERCET_UNROLLED for (int pair = 0; pair < kPairs; ++pair) {
        factors[pair] = vcombine_s32(load<int32x2_t>(rows[2 * pair] + k),
                                     load<int32x2_t>(rows[lower(pair, kRows)] + k));
      }
      add_unit(squares, factors, tile.last_column, right);
    }
    TERCET_UNROLLED for (int pair = 0; pair < kPairs; ++pair) {
      TERCET_UNROLLED for (int i = 0; i < kVectors; ++i) {
        Vector two_rows[2];
        exchange_halves(squares[pair][i][0], squares[pair][i][1], two_rows);
        tile.sums[lower(pair, kRows)][i] = two_rows[1];
        tile.sums[2 * pair][i] = two_rows[0];
      }
    }
  }

 private:
  static constexpr int lower(int pair, int rows) { return std::min(2 * pair + 1, rows - 1); }

  template <int kPairs, int kVectors>
  static TERCET_INLINE void add_unit(Vector (&squares)[kPairs][kVectors][2],
                                     const Vector (&factors)[kPairs], std::int64_t last_column,
                                     PanelCursor& right) {
    TERCET_UNROLLED for (int i = 0; i < kVectors; ++i) {
      const std::int64_t column = i == 0 || i + 1 < kVectors ? i * kLanes : last_column;
      const std::byte* const from = right.row + column * kUnitBytes;
      const Vector first = load<Vector>(from);
      const Vector second = load<Vector>(from + sizeof(Vector));
      TERCET_UNROLLED for (int pair = 0; pair < kPairs; ++pair) {
        squares[pair][i][0] = add_square(squares[pair][i][0], factors[pair], first);
        squares[pair][i][1] = add_square(squares[pair][i][1], factors[pair], second);
      }
    }
    right.advance();
  }

  static TERCET_INLINE Vector add_square(Vector sums, Vector rows, Vector columns) {
    asm volatile("smmla %0.4s, %1.16b, %2.16b" : "+w"(sums) : "w"(rows), "w"(columns));
    return sums;
  }

  // Makes two rows into two squares, or the other way round.
  static TERCET_INLINE void exchange_halves(Vector a, Vector b, Vector (&result)[2]) {
    const int64x2_t first = vreinterpretq_s64_s32(a);
    const int64x2_t second = vreinterpretq_s64_s32(b);
    result[0] = vreinterpretq_s32_s64(vzip1q_s64(first, second));
    result[1] = vreinterpretq_s32_s64(vzip2q_s64(first, second));
  }
};

// Quads become eight terms of the first two rows or columns, and then of the other two. Each vector
// of sums is a square of two columns by two rows.
struct SmmlaGroups {
  static TERCET_INLINE std::array<int32x4_t, 2> starts_of(int32x4_t rows) {
    return {lower_halves(rows, rows), upper_halves(rows, rows)};
  }

  template <int kQuads>
  static TERCET_INLINE void arrange(int8x16_t (&quads)[kQuads]) {
    TERCET_UNROLLED for (int k = 0; k < kQuads; k += 2) {
      const auto early = int32x4_t(quads[k]);
      const auto late = int32x4_t(quads[k + 1]);
      quads[k] = int8x16_t(vzip1q_s32(early, late));
      quads[k + 1] = int8x16_t(vzip2q_s32(early, late));
    }
  }

  static TERCET_INLINE void start(int32x4_t (&sums)[4], const GroupBlock& block) {
    TERCET_UNROLLED for (int i = 0; i < 4; ++i) sums[i] =
        load_here<int32x4_t>(&block.starts[i % 2]);
  }

  template <int kQuads>
  static TERCET_INLINE void add_dots(int32x4_t (&sums)[4], const std::byte* quads,
                                     const int8x16_t (&weights)[kQuads]) {
    TERCET_UNROLLED for (int k = 0; k < kQuads; ++k) {
      const auto rows = load_here<int8x16_t>(quads + k * kVectorBytes);
      TERCET_UNROLLED for (int i = 0; i < 2; ++i) asm volatile(
          "smmla %0.4s, %1.16b, %2.16b" : "+w"(sums[2 * i + k % 2]) : "w"(weights[k - k % 2 + i]),
          "w"(rows));
    }
  }

  static TERCET_INLINE void by_columns(int32x4_t (&sums)[4]) {
    TERCET_UNROLLED for (int i = 0; i < 4; i += 2) {
      const int32x4_t first = lower_halves(sums[i], sums[i + 1]);
      sums[i + 1] = upper_halves(sums[i], sums[i + 1]);
      sums[i] = first;
    }
  }
};

using enum DataType;

constexpr std::array kProducts{
    product_kernel<Smmla>("smmla", CpuFeature::I8mm, Arithmetic::Bytes, {Int8, Int8, Int32})};

constexpr std::array kQuantized = group_kernels<SmmlaGroups>("smmla", CpuFeature::I8mm);

}  // namespace

constinit const InstructionSet kNeonI8mm{kProducts, {}, kQuantized};

}  // namespace tercet::neon::product

#endif
