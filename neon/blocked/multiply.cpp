#include "neon/gemm/unrolling.hpp"
// Only now, so that its setting holds for them too.
#include "neon/blocked/multiply.hpp"

#include <array>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "neon/blocked/multiply.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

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
    TERCET_UNROLLED for (int p = 0; p < kPixels; ++p) inputs_[p] =
        job.input + job.pixels[first + p];
    TERCET_UNROLLED for (int i = 0; i < kVectors; ++i) {
      const std::byte* from = job.start.address(i, first);
      TERCET_OPAQUE(from);
      if (job.start.column_step == 0) {
        TERCET_UNROLLED for (int p = 0; p < kPixels; ++p) sums_[p][i] = load(from);
      } else {
        TERCET_UNROLLED for (int p = 0; p < kPixels; ++p) sums_[p][i] =
            load(from + p * kVectorBytes);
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

  /// kRun terms from one load per pixel: NEON multiplies by a lane at no cost. Moves `weights` on.
  template <int kRun>
  HWY_INLINE void add_run(std::int64_t term, const std::byte*& weights, std::int64_t step) {
    Row row;
    load_row(weights, row);
    Column runs;
    TERCET_UNROLLED for (int p = 0; p < kPixels; ++p) runs[p] = load(inputs_[p] + term);
    add_lane<0, kRun>(runs, row, weights, step);
  }

  /// A depthwise run for adjacent pixels, which share their loads. Moves `weights` on.
  template <int kRun>
  HWY_INLINE void add_window(std::int64_t term, const std::byte*& weights, std::int64_t step) {
    const std::byte* from = inputs_[0] + term;
    TERCET_OPAQUE(from);
    Row rows[kRun];
    TERCET_UNROLLED for (int tap = 0; tap < kRun; ++tap, weights += step)
        load_row(weights, rows[tap]);
    Vector values[kPixels + kRun - 1];
    TERCET_UNROLLED for (int i = 0; i < kPixels + kRun - 1; ++i) values[i] =
        load(from + i * kVectorBytes);
    TERCET_UNROLLED for (int tap = 0; tap < kRun; ++tap) {
      TERCET_UNROLLED for (int p = 0; p < kPixels; ++p) add(p, values[p + tap], rows[tap]);
    }
  }

  HWY_INLINE void store(gemm::Target sums, std::int64_t first) const {
    TERCET_UNROLLED for (int i = 0; i < kVectors; ++i) {
      float* to = reinterpret_cast<float*>(sums.address(i)) + first * kLanes;
      TERCET_OPAQUE(to);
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

  // This lane and those after it. Each half of `row` is loaded anew while the other is in use.
  template <int kLane, int kRun>
  HWY_INLINE void add_lane(const Column& runs, Row& row, const std::byte*& weights,
                           std::int64_t step) {
    weights += step;
    TERCET_OPAQUE(weights);
    TERCET_UNROLLED for (int half = 0; half < kVectors; half += 2) {
      const int end = std::min(half + 2, kVectors);
      TERCET_UNROLLED for (int p = 0; p < kPixels; ++p) {
        TERCET_UNROLLED for (int i = half; i < end; ++i) sums_[p][i] =
            hn::MulAdd(row[i], hn::Broadcast<kLane>(runs[p]), sums_[p][i]);
      }
      if constexpr (kLane + 1 == kRun) continue;
      TERCET_UNROLLED for (int i = half; i < end; ++i) row[i] = load(weights + i * kVectorBytes);
    }
    if constexpr (kLane + 1 < kRun) add_lane<kLane + 1, kRun>(runs, row, weights, step);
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
  if (HWY_ARCH_ARM && job.run == 4) {
    for (; end - term >= 4; term += 4) tile.template add_run<4>(*term, weights, step);
  } else if (HWY_ARCH_ARM && job.run == 3) {
    for (; term != end; term += 3) tile.template add_run<3>(*term, weights, step);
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

// The pixels from `first` up to `end` of each line, in whole strips.
template <int kPixels, int kRun>
void slide_strips(const Accumulation& given, std::int64_t first, std::int64_t end) {
  const Accumulation job = given;  // No store can be taken to change a copy.
  for (std::int64_t line = 0; line < std::ssize(job.pixels); line += job.line_pixels) {
    for (std::int64_t pixel = line + first; pixel < line + end; pixel += kPixels) {
      RegisterTile<kPixels, 1> tile(job, pixel);
      const std::byte* weights = job.weights.data;
      for (std::size_t k = 0; k < job.terms.size(); k += kRun)
        tile.template add_window<kRun>(job.terms[k], weights, job.weights.row_step);
      tile.store(job.sums, pixel);
    }
  }
}

using StripFunction = void (*)(const Accumulation&, std::int64_t first, std::int64_t end);

// `functions` has one for each height of a strip.
template <std::size_t kHeights>
void cover(const Accumulation& job, std::int64_t count,
           const std::array<StripFunction, kHeights>& functions) {
  for (const auto& [pixels, height] : gemm::strips_of(count, kHeights)) {
    if (pixels.count > 0) functions[height - 1](job, pixels.first, pixels.end());
  }
}

template <int kRun, int... kIndex>
void slide_lines(const Accumulation& job, std::integer_sequence<int, kIndex...> /*indices*/) {
  static constexpr std::array kFunctions{&slide_strips<kIndex + 1, kRun>...};
  cover(job, job.line_pixels, kFunctions);
}

template <int kVectors, int... kIndex>
void run_pixels(const Accumulation& job, std::integer_sequence<int, kIndex...> /*indices*/) {
  static constexpr std::array kFunctions{&run_strips<kIndex + 1, kVectors>...};
  cover(job, std::ssize(job.pixels), kFunctions);
}

template <int kVectors>
void run_vectors(const Accumulation& job) {
  if constexpr (kVectors > 1) {
    if (job.vectors < kVectors) return run_vectors<kVectors - 1>(job);
  }
  run_pixels<kVectors>(job, std::make_integer_sequence<int, strip_pixels(kVectors)>());
}

void run_depthwise(const Accumulation& job) {
#if HWY_ARCH_ARM
  constexpr auto kHeights = std::make_integer_sequence<int, strip_pixels(1)>();
  if (job.run == 3) return slide_lines<3>(job, kHeights);
  if (job.run == 5) return slide_lines<5>(job, kHeights);
#endif
  run_vectors<0>(job);
}

Accumulator target_accumulator() {
  return {run_vectors<kMostVectors>, run_depthwise, kLanes, kMostVectors, HWY_ARCH_ARM == 1};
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
