// GCC's scheduler moves loads up before it allocates registers, and then spills the sums on NEON.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC optimize("no-schedule-insns")
#endif

#include "neon/blocked/multiply.hpp"

#include <array>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "neon/blocked/multiply.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// Sums stay in registers only if every loop over them is unrolled.
#define TERCET_UNROLLED _Pragma("GCC unroll 8")

HWY_BEFORE_NAMESPACE();
namespace tercet::neon::blocked::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> kTag;
using Vector = hn::Vec<hn::ScalableTag<float>>;
constexpr int kLanes = hn::MaxLanes(kTag);
constexpr std::int64_t kVectorBytes = kLanes * sizeof(float);
constexpr std::int64_t kCacheLine = 64;

constexpr int kMostVectors = HWY_TARGET == HWY_AVX2 ? 2 : 4;

// The pixels of a register tile. NEON holds a vector of input for each, beside the sums and the
// weights. Eight keep the multipliers busy, and x86 has no registers for more addresses.
constexpr int strip_pixels(int vectors) {
  if (HWY_ARCH_ARM) return vectors == 4 ? 5 : (vectors == 3 ? 6 : 8);
  return vectors == kMostVectors ? 6 : 8;
}

HWY_INLINE Vector load(const std::byte* from) {
  return hn::LoadU(kTag, reinterpret_cast<const float*>(from));
}

HWY_INLINE Vector broadcast(const std::byte* from) {
  return hn::Set(kTag, *reinterpret_cast<const float*>(from));
}

template <int kPixels, int kVectors>
class RegisterTile {
 public:
  HWY_INLINE RegisterTile(const Accumulation& job, std::int64_t first) {
    TERCET_UNROLLED for (int p = 0; p < kPixels; ++p) {
      inputs_[p] = job.input + job.pixels[first + p];
      TERCET_UNROLLED for (int i = 0; i < kVectors; ++i) {
        sums_[p][i] = load(job.start.address(i, first + p));
      }
    }
  }

  /// `read` gives a pixel's vector from its address.
  template <Vector (&read)(const std::byte*)>
  HWY_INLINE void add_term(std::int64_t term, const std::byte* weights) {
    Row row;
    load_row(weights, row);
    if constexpr (HWY_ARCH_ARM) {  // All loads come first, or an in-order core waits for each.
      Column values;
      TERCET_UNROLLED for (int p = 0; p < kPixels; ++p) values[p] = read(inputs_[p] + term);
      TERCET_UNROLLED for (int p = 0; p < kPixels; ++p) add(p, values[p], row);
    } else {
      TERCET_UNROLLED for (int p = 0; p < kPixels; ++p) add(p, read(inputs_[p] + term), row);
    }
  }

  /// Four terms from one load per pixel: NEON multiplies by a lane at no cost.
  HWY_INLINE void add_quads(std::int64_t term, const std::byte* weights, std::int64_t step) {
    Column quads;
    TERCET_UNROLLED for (int p = 0; p < kPixels; ++p) quads[p] = load(inputs_[p] + term);
    add_lane<0>(quads, weights);
    add_lane<1>(quads, weights + step);
    add_lane<2>(quads, weights + 2 * step);
    add_lane<3>(quads, weights + 3 * step);
  }

  HWY_INLINE void store(gemm::Target sums, std::int64_t first) const {
    TERCET_UNROLLED for (int i = 0; i < kVectors; ++i) {
      float* to = reinterpret_cast<float*>(sums.address(i)) + first * kLanes;
      TERCET_UNROLLED for (int p = 0; p < kPixels; ++p) {
        hn::StoreU(sums_[p][i], kTag, to + p * kLanes);
      }
    }
  }

 private:
  // Not std::array, whose constructor is compiled without the vector target.
  using Row = Vector[kVectors];
  using Column = Vector[kPixels];

  static HWY_INLINE void load_row(const std::byte* weights, Row& row) {
    TERCET_UNROLLED for (int i = 0; i < kVectors; ++i) row[i] = load(weights + i * kVectorBytes);
  }

  HWY_INLINE void add(int pixel, Vector values, const Row& weights) {
    TERCET_UNROLLED for (int i = 0; i < kVectors; ++i) {
      sums_[pixel][i] = hn::MulAdd(weights[i], values, sums_[pixel][i]);
    }
  }

  template <int kLane>
  HWY_INLINE void add_lane(const Column& quads, const std::byte* weights) {
    Row row;
    load_row(weights, row);
    TERCET_UNROLLED for (int p = 0; p < kPixels; ++p) add(p, hn::Broadcast<kLane>(quads[p]), row);
  }

  const std::byte* inputs_[kPixels];
  Row sums_[kPixels];
};

// `ahead` leads from each row of weights to a cache line of the block that comes next. x86 uses up
// weights faster than memory brings them, so the strips of one block share the fetching of the
// next.
template <int kPixels, int kVectors>
HWY_INLINE void dense_strip(const Accumulation& job, std::int64_t first, std::int64_t ahead) {
  RegisterTile<kPixels, kVectors> tile(job, first);
  const std::int64_t* term = job.terms.data();
  const std::int64_t* const end = term + job.terms.size();
  const std::byte* weights = job.weights.data;
  const std::int64_t step = job.weights.row_step;
  if (HWY_ARCH_ARM && job.has_quads) {
    for (; end - term >= 4; term += 4, weights += 4 * step) tile.add_quads(*term, weights, step);
  }
  for (; term != end; ++term, weights += step) {
    if (HWY_ARCH_X86) __builtin_prefetch(weights + ahead, 0, 2);
    tile.template add_term<broadcast>(*term, weights);
  }
  tile.store(job.sums, first);
}

template <int kPixels>
HWY_INLINE void depthwise_strip(const Accumulation& job, std::int64_t first) {
  RegisterTile<kPixels, 1> tile(job, first);
  const std::byte* weights = job.weights.data;
  for (const std::int64_t term : job.terms) {
    tile.template add_term<load>(term, weights);
    weights += job.weights.row_step;
  }
  tile.store(job.sums, first);
}

// The pixels from `first` up to `end`, in whole strips. kVectors is 0 for depthwise.
template <int kPixels, int kVectors>
void run_strips(const Accumulation& job, std::int64_t first, std::int64_t end) {
  constexpr std::int64_t kLines = gemm::divide_up(kVectors * kVectorBytes, kCacheLine);
  for (; first < end; first += kPixels) {
    if constexpr (kVectors == 0) {
      depthwise_strip<kPixels>(job, first);
    } else {
      const std::int64_t line = first / kPixels % kLines;
      dense_strip<kPixels, kVectors>(
          job, first, std::ssize(job.terms) * job.weights.row_step + line * kCacheLine);
    }
  }
}

// The last pixels go in two strips of like size, since a very short one waits on its own sums.
template <int kVectors, int... kIndex>
void run_pixels(const Accumulation& job, std::integer_sequence<int, kIndex...> /*indices*/) {
  constexpr std::int64_t kStrip = sizeof...(kIndex);
  static constexpr std::array kFunctions{&run_strips<kIndex + 1, kVectors>...};
  const std::int64_t count = std::ssize(job.pixels);
  const std::int64_t rest = count % kStrip == 0 ? 0 : std::min(count, kStrip + count % kStrip);
  const std::int64_t half = rest > kStrip ? rest / 2 : 0;
  kFunctions[kStrip - 1](job, 0, count - rest);
  if (rest > 0) kFunctions[rest - half - 1](job, count - rest, count - half);
  if (half > 0) kFunctions[half - 1](job, count - half, count);
}

template <int kVectors>
void run_vectors(const Accumulation& job) {
  if constexpr (kVectors > 1) {
    if (job.vectors < kVectors) return run_vectors<kVectors - 1>(job);
  }
  run_pixels<kVectors>(job, std::make_integer_sequence<int, strip_pixels(kVectors)>());
}

Accumulator target_accumulator() {
  return {run_vectors<kMostVectors>, run_vectors<0>, kLanes, kMostVectors};
}

}  // namespace
}  // namespace tercet::neon::blocked::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tercet::neon::blocked {
namespace {

HWY_EXPORT(target_accumulator);

}  // namespace

Accumulator accumulator() { return HWY_DYNAMIC_DISPATCH(target_accumulator)(); }

}  // namespace tercet::neon::blocked
#endif
