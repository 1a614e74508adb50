// Armv8.6's smmla, which multiplies two rows by two columns of eight signed bytes.
#if defined(__aarch64__)

#include "neon/product/kernels/prelude.hpp"
// Only now, so that its settings hold for it too.
#include "neon/product/kernels/neon-inl.hpp"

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
      for (std::int64_t k = run; k < run + left.run_bytes; k += kUnitBytes, right.advance()) {
        int8x16_t factors[kPairs];
        TERCET_UNROLLED for (int pair = 0; pair < kPairs; ++pair) {
          factors[pair] = vcombine_s8(load<int8x8_t>(rows[2 * pair] + k),
                                      load<int8x8_t>(rows[lower(pair, kRows)] + k));
        }
        TERCET_UNROLLED for (int i = 0; i < kVectors; ++i) {
          const std::byte* const from = right.row + tile.column_of(i) * kUnitBytes;
          const int8x16_t terms[]{load<int8x16_t>(from), load<int8x16_t>(from + sizeof(int8x16_t))};
          TERCET_UNROLLED for (int pair = 0; pair < kPairs; ++pair) {
            Vector(&square)[2] = squares[pair][i];
            square[0] = vmmlaq_s32(square[0], factors[pair], terms[0]);
            square[1] = vmmlaq_s32(square[1], factors[pair], terms[1]);
          }
        }
      }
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

  // Makes two rows into two squares, or the other way round.
  static TERCET_INLINE void exchange_halves(Vector a, Vector b, Vector (&result)[2]) {
    const int64x2_t first = vreinterpretq_s64_s32(a);
    const int64x2_t second = vreinterpretq_s64_s32(b);
    result[0] = vreinterpretq_s32_s64(vzip1q_s64(first, second));
    result[1] = vreinterpretq_s32_s64(vzip2q_s64(first, second));
  }
};

using enum DataType;

constexpr std::array kProducts{
    product_kernel<Smmla>("smmla", CpuFeature::I8mm, Arithmetic::Bytes, {Int8, Int8, Int32})};

}  // namespace

constinit const InstructionSet kNeonI8mm{kProducts, {}};

}  // namespace tercet::neon::product

#endif
