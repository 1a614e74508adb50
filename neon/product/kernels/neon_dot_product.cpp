// Armv8.2's sdot, which adds four products of signed bytes to each lane.
#if defined(__aarch64__)

#include "neon/product/kernels/prelude.hpp"
// Only now, so that its settings hold for them too.
#include "neon/product/kernels/filter-inl.hpp"
#include "neon/product/kernels/group_products-inl.hpp"

namespace tercet::neon::product {
namespace {

// Each vector of sums is a column.
struct SdotGroups {
  static TERCET_INLINE std::array<int32x4_t, 2> starts_of(int32x4_t rows) { return {rows, rows}; }
  template <int kQuads>
  static TERCET_INLINE void arrange(int8x16_t (&/*quads*/)[kQuads]) {}
  static TERCET_INLINE void by_columns(int32x4_t (&/*sums*/)[4]) {}

  static TERCET_INLINE void start(int32x4_t (&sums)[4], const GroupBlock& block) {
    TERCET_UNROLLED for (int32x4_t& sum : sums) sum = load_here<int32x4_t>(&block.starts);
  }

  static TERCET_INLINE void add_dots(int32x4_t (&sums)[4], const std::byte* quads,
                                     const int8x16_t (&weights)[4]) {
    int8x16_t rows[4];
    TERCET_UNROLLED for (int k = 0; k < 4; ++k) rows[k] =
        load_here<int8x16_t>(quads + k * kVectorBytes);
    repeat<16>([&]<int kIndex>() TERCET_INLINE_LAMBDA {
      sums[kIndex % 4] =
          Sdot::multiply_add<kIndex % 4>(sums[kIndex % 4], rows[kIndex / 4], weights[kIndex / 4]);
    });
  }

  // With every register taken, GCC 12 copies sums between separate statements.
  static TERCET_INLINE void add_short_block(float32x4_t (&totals)[4], const std::byte* block,
                                            const int8x16_t (&w)[8], const std::byte* scales) {
    int8x16_t sums[4];
    int8x16_t a;
    int8x16_t b;
    int8x16_t c;
    // clang-format off
#define TERCET_QUAD(rows, weights, next_at)                  \
    "sdot %[s0].4s, %[" #rows "].16b, %[" #weights "].4b[0]\n" \
    "sdot %[s1].4s, %[" #rows "].16b, %[" #weights "].4b[1]\n" \
    "sdot %[s2].4s, %[" #rows "].16b, %[" #weights "].4b[2]\n" \
    "sdot %[s3].4s, %[" #rows "].16b, %[" #weights "].4b[3]\n" \
    "ldr %q[" #rows "], [%[block], " next_at "]\n"
    // The last two loads of the dot products bring the rows' scales, and the first offsets.
    asm volatile(
        "ldr %q[a], [%[block], %[quads]]\n"
        "ldr %q[s0], [%[block]]\n ldr %q[s1], [%[block]]\n"
        "ldr %q[s2], [%[block]]\n ldr %q[s3], [%[block]]\n"
        "ldr %q[b], [%[block], %[quads] + 16]\n"
        TERCET_QUAD(a, w0, "%[quads] + 32") TERCET_QUAD(b, w1, "%[quads] + 48")
        TERCET_QUAD(a, w2, "%[quads] + 64") TERCET_QUAD(b, w3, "%[quads] + 80")
        TERCET_QUAD(a, w4, "%[quads] + 96") TERCET_QUAD(b, w5, "%[quads] + 112")
        TERCET_QUAD(a, w6, "%[scales]") TERCET_QUAD(b, w7, "%[offsets]")
        // Each column's terms take a register that an earlier one has left.
        "ldr %q[c], [%[block], %[offsets]]\n"
        "fmla %[b].4s, %[s0].4s, %[a].4s\n fmla %[c].4s, %[s1].4s, %[a].4s\n"
        "ldr %q[s0], [%[block], %[offsets]]\n ldr %q[s1], [%[block], %[offsets]]\n"
        "fmla %[s0].4s, %[s2].4s, %[a].4s\n fmla %[s1].4s, %[s3].4s, %[a].4s\n"
        "ldr %q[a], [%[factors]]\n"
        "fmla %[t0].4s, %[b].4s, %[a].s[0]\n fmla %[t1].4s, %[c].4s, %[a].s[1]\n"
        "fmla %[t2].4s, %[s0].4s, %[a].s[2]\n fmla %[t3].4s, %[s1].4s, %[a].s[3]"
        : [t0] "+w"(totals[0]), [t1] "+w"(totals[1]), [t2] "+w"(totals[2]), [t3] "+w"(totals[3]),
          [s0] "=&w"(sums[0]), [s1] "=&w"(sums[1]), [s2] "=&w"(sums[2]), [s3] "=&w"(sums[3]),
          [a] "=&w"(a), [b] "=&w"(b), [c] "=&w"(c)
        : [w0] "w"(w[0]), [w1] "w"(w[1]), [w2] "w"(w[2]), [w3] "w"(w[3]),
          [w4] "w"(w[4]), [w5] "w"(w[5]), [w6] "w"(w[6]), [w7] "w"(w[7]),
          [block] "r"(block), [factors] "r"(scales), [quads] "i"(sizeof(GroupBlock)),
          [scales] "i"(offsetof(GroupBlock, scales)), [offsets] "i"(offsetof(GroupBlock, offsets)));
#undef TERCET_QUAD
    // clang-format on
  }
};

// Sixteen channels of adjacent pixels are zipped into pairs, and those into quads. A lane then
// holds four pixels of one channel, which is what sdot sums over.
struct QuadFilter {
  using Unit = Sdot;
  static constexpr int kVectors = 4;
  static constexpr Finishing kFinishing = Finishing::AllSteps;
  static constexpr std::int64_t kValueBytes = 1;
  static constexpr std::int64_t kWeightBytes = 4;
  static constexpr int most_pixels(Slide /*slide*/) { return 4; }

  template <Slide kSlide, int kPixels>
  static TERCET_INLINE void add_run(RegisterTile<Unit, kPixels, kVectors>& tile,
                                    const std::byte* const* pixels, std::int64_t /*stride*/,
                                    std::int64_t offset, EvenRows<const std::byte>& weights) {
    constexpr QuadWeights kWeights(kSlide);
    constexpr int kInputs = (kPixels - 1) * kSlide.stride + kSlide.taps;
    constexpr int kPairs = (kInputs + 1) / 2;
    int8x16_t values[kInputs];
    TERCET_UNROLLED for (int i = 0; i < kInputs; ++i) values[i] =
        load<int8x16_t>(pixels[i] + offset);
    const std::byte* rows[kWeights.rows()];
    TERCET_UNROLLED for (const std::byte*& row : rows) row = weights.next();

    // Pixels past the last meet weights of zero, so any others stand in for them.
    TERCET_UNROLLED for (int half = 0; half < 2; ++half) {
      int16x8_t pairs[kPairs];
      TERCET_UNROLLED for (int i = 0; i < kPairs; ++i) {
        const int8x16_t even = values[2 * i];
        const int8x16_t odd = values[std::min(2 * i + 1, kInputs - 1)];
        pairs[i] = vreinterpretq_s16_s8(half == 0 ? vzip1q_s8(even, odd) : vzip2q_s8(even, odd));
      }
      add_quarter<kSlide>(tile, pairs, rows, 2 * half);
      add_quarter<kSlide>(tile, pairs, rows, 2 * half + 1);
    }
  }

 private:
  // For the four channels of one vector.
  template <Slide kSlide, int kPixels, int kPairs, int kRows>
  static TERCET_INLINE void add_quarter(RegisterTile<Unit, kPixels, kVectors>& tile,
                                        const int16x8_t (&pairs)[kPairs],
                                        const std::byte* const (&rows)[kRows], int vector) {
    constexpr int kQuads = QuadWeights(kSlide).quads;
    int8x16_t weights[kRows];
    TERCET_UNROLLED for (int i = 0; i < kRows; ++i) {
      weights[i] = load<int8x16_t>(rows[i] + vector * sizeof(int8x16_t));
    }
    TERCET_UNROLLED for (int quad = 0; quad < kQuads; ++quad) {
      TERCET_UNROLLED for (int p = 0; p < kPixels; ++p) {
        const int first = p * kSlide.stride / 2 + 2 * quad;
        const int16x8_t low = pairs[std::min(first, kPairs - 1)];
        const int16x8_t high = pairs[std::min(first + 1, kPairs - 1)];
        const int16x8_t four = vector % 2 == 0 ? vzip1q_s16(low, high) : vzip2q_s16(low, high);
        tile.sums[p][vector] = vdotq_s32(tile.sums[p][vector], vreinterpretq_s8_s16(four),
                                         weights[p * kSlide.stride % 2 * kQuads + quad]);
      }
    }
  }
};

using enum DataType;
constexpr CpuFeature kNeeds = CpuFeature::DotProduct;

constexpr std::array kProducts{
    product_kernel<Sdot>("sdot", kNeeds, Arithmetic::Bytes, {Int8, Int8, Int32})};

constexpr std::array kDepthwise{DepthwiseKernel{"sdot", kNeeds, Arithmetic::Bytes, Int8, Int32,
                                                DepthwiseKernel::Packing::Quads,
                                                QuadFilter::kFinishing, 16, filter<QuadFilter, 1>}};

constexpr std::array kQuantized = group_kernels<SdotGroups>("sdot", kNeeds);

}  // namespace

constinit const InstructionSet kNeonDotProduct{kProducts, kDepthwise, kQuantized};

}  // namespace tercet::neon::product

#endif
