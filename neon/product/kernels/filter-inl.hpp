// A Filtering, on any Filter. That has a Unit, the kVectors of channels and the most_pixels() that
// it holds in registers, kFinishing, the kValueBytes of an input and the kWeightBytes in a column
// of the weights, and add_run().
#pragma once

#include "neon/product/kernels/register_tile-inl.hpp"

namespace tercet::neon::product {
namespace {  // NOLINT(cert-dcl59-cpp,misc-anonymous-namespace-in-header)

/// For Packing::Taps. Two vectors share the loads of their addresses, and are loaded as a pair.
template <class FloatUnit, Finishing kSteps, int kVectorCount>
struct FloatFilter {
  using Unit = FloatUnit;
  using Vector = typename Unit::Vector;
  static constexpr int kVectors = kVectorCount;
  static constexpr Finishing kFinishing = kSteps;
  static constexpr std::int64_t kValueBytes = sizeof(Vector) / Unit::kLanes;
  static constexpr std::int64_t kWeightBytes = kValueBytes;
  static constexpr int most_pixels(Slide slide) { return kVectors * slide.taps > 10 ? 6 : 8; }

  /// Adds one run of taps. The channels lie `offset` into each of the `pixels`.
  template <Slide kSlide, int kPixels>
  static TERCET_INLINE void add_run(RegisterTile<Unit, kPixels, kVectors>& tile,
                                    const std::byte* const* pixels, std::int64_t stride,
                                    std::int64_t offset, EvenRows<const std::byte>& weights) {
    constexpr int kInputs = (kPixels - 1) * kSlide.stride + kSlide.taps;
    // Loads run so many pixels ahead of their use, or an in-order core would wait for each.
    constexpr int kAhead = Unit::kUnitsPerLoad == 1 ? 0 : kVectors == 1 ? 7 : 1;
    Vector taps[kSlide.taps][kVectors];
    TERCET_UNROLLED for (auto& tap : taps) load_all(tap, weights.next());
    const std::byte* addresses[kInputs];
    Vector values[kInputs][kVectors];
    _Pragma("GCC unroll 32") for (int i = -2 * kAhead; i < kInputs; ++i) {
      if (const int far = i + 2 * kAhead; far < kInputs)
        addresses[far] = pixels[kSlide.taps > 1 ? far : far * stride];
      if (const int near = i + kAhead; near >= 0 && near < kInputs)
        load_all(values[near], addresses[near] + offset);
      TERCET_UNROLLED for (int p = 0; p < kPixels; ++p) {
        const int tap = i - p * kSlide.stride;
        if (tap < 0 || tap >= kSlide.taps) continue;
        TERCET_UNROLLED for (int k = 0; k < kVectors; ++k) {
          tile.sums[p][k] =
              Unit::multiply_add_in_order(tile.sums[p][k], taps[tap][k], values[i][k]);
        }
      }
    }
  }

 private:
  static TERCET_INLINE void load_all(Vector (&vectors)[kVectors], const std::byte* from) {
    if constexpr (kVectors > 1) TERCET_OPAQUE(from);
    TERCET_UNROLLED for (int k = 0; k < kVectors; ++k) {
      vectors[k] = Unit::in_register(load<Vector>(from + k * sizeof(Vector)));
    }
  }
};

/// For `across` that are whole strips, in every line.
template <class Filter, Slide kSlide, int kPixels>
void filter_strips(const Filtering& given, Range across) {
  using Tile = RegisterTile<typename Filter::Unit, kPixels, Filter::kVectors>;
  constexpr std::int64_t kChannels = Filter::kVectors * Filter::Unit::kLanes;
  const Filtering job = given;  // No store can be taken to change a copy.
  const Destination to = *job.destination;
  for (std::int64_t line = 0; line < job.lines; ++line) {
    for (std::int64_t x = across.first; x < across.end(); x += kPixels) {
      const std::byte* const* pixels = job.pixels + (line * job.line_stride + x * job.pixel_stride);
      const EvenRows results = results_at(to, line, x, 0);
      const EvenRows addends = addends_at(to, line, x, 0);
      for (std::int64_t next = 0; next < job.channels; next += kChannels) {
        const std::int64_t channel = std::min(next, job.channels - kChannels);
        Tile tile;
        tile.repeat(job.start + channel * Tile::kSumBytes);
        EvenRows<const std::byte> weights{job.weights.data + channel * Filter::kWeightBytes,
                                          job.weights.row_step};
        for (const std::int64_t run : job.runs) {
          Filter::template add_run<kSlide>(tile, pixels + run, job.pixel_stride,
                                           channel * Filter::kValueBytes, weights);
        }
        const std::int64_t addend_offset = addends.first != nullptr ? channel * Tile::kSumBytes : 0;
        tile.template finish<Filter::kFinishing>(
            to.epilogue, channel,
            EvenRows<std::byte>{results.first + channel * to.rows.column_step, results.step},
            EvenRows<const std::byte>{addends.first + addend_offset, addends.step});
      }
    }
  }
}

template <class Filter, Slide kSlide, int... kIndex>
void filter_lines(const Filtering& job, std::integer_sequence<int, kIndex...> /*widths*/) {
  static constexpr std::array kFunctions{&filter_strips<Filter, kSlide, kIndex + 1>...};
  for (const auto& [across, width] : strips_of(job.width, sizeof...(kIndex))) {
    if (across.count > 0) kFunctions[width - 1](job, across);
  }
}

/// It takes the slides from number kSlide on.
template <class Filter, std::size_t kSlide = 0>
void filter(const Filtering& job) {
  if constexpr (kSlide + 1 < kSlides.size()) {
    if (job.slide != kSlide) return filter<Filter, kSlide + 1>(job);
  }
  filter_lines<Filter, kSlides[kSlide]>(
      job, std::make_integer_sequence<int, Filter::most_pixels(kSlides[kSlide])>());
}

/// The record of a FloatFilter.
template <class Unit, Finishing kFinishing, int kVectors = 1>
constexpr DepthwiseKernel float_depthwise_kernel(std::string_view name, CpuFeature needs,
                                                 Arithmetic arithmetic, DataType type) {
  return {name,
          needs,
          arithmetic,
          type,
          type,
          DepthwiseKernel::Packing::Taps,
          kFinishing,
          kVectors * Unit::kLanes,
          filter<FloatFilter<Unit, kFinishing, kVectors>>};
}

}  // namespace
}  // namespace tercet::neon::product
