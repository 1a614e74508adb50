// The weights of a depthwise convolution, and what its sums start from, as its kernel reads them.
#pragma once

#include <vector>

#include "neon/product/byte_loops.hpp"
#include "neon/product/kernels/table.hpp"
#include "neon/product/layer.hpp"

namespace tercet::neon::product {

class Filters {
 public:
  /// For tiles of up to `channels`.
  Filters(const Layer& layer, const DepthwiseKernel& kernel, Slide slide, std::int64_t channels,
          ScratchLayout& layout);

  /// Of the weights, if fetch() counts on one.
  std::vector<Packing> packings() const;

  struct Terms {
    Source weights;
    const std::byte* start = nullptr;
  };
  /// Valid until the next call. `integer_bias` may be null.
  Terms fetch(Inputs inputs, Range channels, const std::byte* integer_bias,
              std::byte* scratch) const;

 private:
  // The kernel's rows of weights, and for integers one more with each channel's sum of them.
  Target rows_at(std::byte* data, std::int64_t channels) const;
  std::int64_t bytes_for(std::int64_t channels) const;
  void arrange(Inputs inputs, Range channels, const Target& to, std::byte* staging) const;
  void arrange_integers(Inputs inputs, const Source& taps, Range channels, const Target& to) const;
  const std::byte* integer_start(Inputs inputs, const Source& weights, std::int64_t channels,
                                 const std::byte* bias, std::byte* to) const;

  const DepthwiseKernel* kernel_;
  Slide slide_;
  Geometry geometry_;
  Factor weights_;
  std::optional<View> zero_points_;
  std::int64_t rows_;
  std::int64_t tile_channels_;
  bool is_prepacked_;
  ColumnValues bias_;
  ConvertFunction to_sums_;  // From the weights' type, or for integers from int32.
  std::int64_t staging_at_ = 0;
  std::int64_t arranged_at_ = 0;
  std::int64_t start_at_ = 0;
  ByteLoops loops_ = byte_loops();
};

}  // namespace tercet::neon::product
