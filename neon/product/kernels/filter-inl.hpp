// A Filtering, on any Filter. That has a Unit, the kVectors of channels and the kMostPixels that it
// holds in registers, kFinishing, the kValueBytes of an input and the kWeightBytes in a column of
// the weights, and add_run().
#pragma once

#include "neon/product/kernels/register_tile-inl.hpp"

namespace tercet::neon::product {
namespace {  // NOLINT(cert-dcl59-cpp,misc-anonymous-namespace-in-header)

/// For Packing::Taps.
template <class FloatUnit, Finishing kSteps>
struct FloatFilter {
  using Unit = FloatUnit;
  using Vector = typename Unit::Vector;
  static constexpr int kVectors = 1;
  static constexpr int kMostPixels = 8;
  static constexpr Finishing kFinishing = kSteps;
  static constexpr std::int64_t kValueBytes = sizeof(Vector) / Unit::kLanes;
  static constexpr std::int64_t kWeightBytes = kValueBytes;

  /// Adds one run of taps. The channels lie `offset` into each of the `pixels`.
  template <Slide kSlide, int kPixels>
  static TERCET_INLINE void add_run(RegisterTile<Unit, kPixels, 1>& tile,
                                    const std::byte* const* pixels, std::int64_t stride,
                                    std::int64_t offset, EvenRows<const std::byte>& weights) {
    constexpr int kInputs = (kPixels - 1) * kSlide.stride + kSlide.taps;
    Vector taps[kSlide.taps];
    TERCET_UNROLLED for (Vector& tap : taps) tap = load<Vector>(weights.next());
    if constexpr (Unit::kUnitsPerLoad > 1) {
      // All loads come first, and each sum waits for the others' turns, as an in-order core needs.
      const std::byte* addresses[kInputs];
      _Pragma("GCC unroll 32") for (int i = 0; i < kInputs; ++i) {
        addresses[i] = pixels[kSlide.taps > 1 ? i : i * stride];
      }
      _Pragma("GCC unroll 32") for (int i = 0; i < kInputs; ++i) addresses[i] =
          Unit::by_now(addresses[i]);
      Vector values[kInputs];
      _Pragma("GCC unroll 32") for (int i = 0; i < kInputs; ++i) {
        values[i] = load<Vector>(addresses[i] + offset);
      }
      _Pragma("GCC unroll 32") for (int i = 0; i < kInputs; ++i) values[i] =
          Unit::by_now(values[i]);
      TERCET_UNROLLED for (int tap = 0; tap < kSlide.taps; ++tap) {
        TERCET_UNROLLED for (int p = 0; p < kPixels; ++p) {
          tile.sums[p][0] = Unit::multiply_add_in_order(tile.sums[p][0], taps[tap],
                                                        values[p * kSlide.stride + tap]);
        }
      }
    } else {
      _Pragma("GCC unroll 32") for (int i = 0; i < kInputs; ++i) {
        auto values = load<Vector>(pixels[kSlide.taps > 1 ? i : i * stride] + offset);
        Unit::keep_in_register(values);
        TERCET_UNROLLED for (int p = 0; p < kPixels; ++p) {
          const int tap = i - p * kSlide.stride;
          if (tap >= 0 && tap < kSlide.taps)
            tile.sums[p][0] = Unit::multiply_add(tile.sums[p][0], taps[tap], values);
        }
      }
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
  filter_lines<Filter, kSlides[kSlide]>(job,
                                        std::make_integer_sequence<int, Filter::kMostPixels>());
}

/// The record of a FloatFilter.
template <class Unit, Finishing kFinishing>
constexpr DepthwiseKernel float_depthwise_kernel(std::string_view name, CpuFeature needs,
                                                 Arithmetic arithmetic, DataType type) {
  return {name,       needs,        arithmetic,
          type,       type,         DepthwiseKernel::Packing::Taps,
          kFinishing, Unit::kLanes, filter<FloatFilter<Unit, kFinishing>>};
}

}  // namespace
}  // namespace tercet::neon::product
