// Armv8.2's sdot, which adds four products of signed bytes to each lane.
#if defined(__aarch64__)

#include "neon/product/kernels/prelude.hpp"
// Only now, so that its settings hold for them too.
#include "neon/product/kernels/filter-inl.hpp"
#include "neon/product/kernels/neon-inl.hpp"

namespace tercet::neon::product {
namespace {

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

}  // namespace

constinit const InstructionSet kNeonDotProduct{kProducts, kDepthwise};

}  // namespace tercet::neon::product

#endif
