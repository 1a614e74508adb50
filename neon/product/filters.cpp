#include "neon/product/filters.hpp"

#include <fmt/core.h>

#include <cstring>

#include "neon/product/constants.hpp"

namespace tercet::neon::product {
namespace {

std::int32_t value_of(std::byte byte, DataType type) {
  return type == DataType::Int8 ? static_cast<std::int8_t>(byte) : static_cast<std::uint8_t>(byte);
}

}  // namespace

Filters::Filters(const Layer& layer, const DepthwiseKernel& kernel, Slide slide,
                 std::int64_t channels, ScratchLayout& layout)
    : kernel_(&kernel),
      slide_(slide),
      geometry_(layer.geometry),
      weights_(layer.weights(1)),
      rows_(kernel.packing == DepthwiseKernel::Packing::Quads
                ? geometry_.taps() / slide.taps * QuadWeights(slide).rows()
                : geometry_.taps()),
      tile_channels_(channels),
      is_prepacked_(layer.spec.is_constant(1) &&
                    (!layer.is_integer() || is_symmetric(layer.spec, 1))),
      bias_(layer.bias(1), kernel.sums, channels, kernel.lanes, layout),
      to_sums_(
          convert_function(layer.is_integer() ? DataType::Int32 : weights_.type, kernel.sums)) {
  if (layer.is_integer()) {
    zero_points_ = layer.spec.inputs[3];
    start_at_ = layout.reserve(std::max(channels, kernel.lanes) * bytes_of(kernel.sums));
  }
  if (is_prepacked_) return;
  staging_at_ = layout.reserve(geometry_.taps() * channels * bytes_of(weights_.type));
  arranged_at_ = layout.reserve(bytes_for(channels));
}

Target Filters::rows_at(std::byte* data, std::int64_t channels) const {
  const std::int64_t size = bytes_of(kernel_->sums);
  return {data, std::max(channels, kernel_->lanes) * size, size};
}

std::int64_t Filters::bytes_for(std::int64_t channels) const {
  return (rows_ + 1) * rows_at(nullptr, channels).row_step;
}

std::vector<Packing> Filters::packings() const {
  if (!is_prepacked_) return {};
  const auto pack = [*this](HostConstants constants) {
    const std::int64_t channels = geometry_.outputs();
    BufferPtr packed = allocate_host(bytes_for(channels));
    std::vector<std::byte> staging(geometry_.taps() * channels * size_of(weights_.type));
    arrange(constants, {0, channels}, rows_at(packed->host_data(), channels), staging.data());
    return packed;
  };
  return {{1,
           fmt::format("{} rows of filters in {} for {} lanes and a stride of {}", rows_,
                       to_string(kernel_->sums), kernel_->lanes, slide_.stride),
           pack}};
}

void Filters::arrange(Inputs inputs, Range channels, const Target& to, std::byte* staging) const {
  const std::int64_t size = bytes_of(weights_.type);
  const Target taps{staging, channels.count * size, size};
  weights_.values->gather(inputs, {0, {0, geometry_.taps()}, channels}, taps);
  std::memset(to.data, 0, (rows_ + 1) * to.row_step);
  if (zero_points_) return arrange_integers(inputs, taps.read_only(), channels, to);
  for (std::int64_t tap = 0; tap < rows_; ++tap)
    to_sums_(taps.address(tap), to.address(tap), channels.count);
}

void Filters::arrange_integers(Inputs inputs, const Source& taps, Range channels,
                               const Target& to) const {
  const bool has_quads = kernel_->packing == DepthwiseKernel::Packing::Quads;
  const QuadWeights quads(slide_);
  const View& zeros = *zero_points_;
  for (std::int64_t i = 0; i < channels.count; ++i) {
    const std::int32_t zero_point = value_of(
        inputs[3]->host_data()[zeros.offset + (channels.first + i) * zeros.strides[0]], zeros.type);
    const auto weight = [&](std::int64_t tap) {
      return value_of(*taps.address(tap, i), weights_.type) - zero_point;
    };
    auto& total = *reinterpret_cast<std::int32_t*>(to.address(rows_, i));
    for (std::int64_t tap = 0; tap < geometry_.taps(); ++tap) {
      total += weight(tap);
      if (!has_quads)
        *reinterpret_cast<float*>(to.address(tap, i)) = static_cast<float>(weight(tap));
    }
    for (std::int64_t row = 0; has_quads && row < rows_; ++row) {
      for (int place = 0; place < 4; ++place) {
        const int tap = quads.tap(static_cast<int>(row % quads.rows()), place);
        if (tap < 0 || tap >= slide_.taps) continue;
        to.address(row, i)[place] =
            static_cast<std::byte>(weight(row / quads.rows() * slide_.taps + tap));
      }
    }
  }
}

Filters::Terms Filters::fetch(Inputs inputs, Range channels, const std::byte* integer_bias,
                              std::byte* scratch) const {
  Target weights = rows_at(scratch + arranged_at_, tile_channels_);
  if (is_prepacked_) {
    weights = rows_at(inputs[1]->host_data(), geometry_.outputs()).from(0, channels.first);
  } else {
    arrange(inputs, channels, weights, scratch + staging_at_);
  }
  if (!zero_points_) return {weights.read_only(), bias_.fetch(inputs, 0, channels, scratch)};
  return {weights.read_only(), integer_start(inputs, weights.read_only(), channels.count,
                                             integer_bias, scratch + start_at_)};
}

// x's values keep their zero point, so the sums start from its product with the weights' sum.
const std::byte* Filters::integer_start(Inputs inputs, const Source& weights, std::int64_t channels,
                                        const std::byte* bias, std::byte* to) const {
  const std::int64_t padded = std::max(channels, kernel_->lanes);
  std::memset(to, 0, padded * sizeof(std::int32_t));
  if (bias != nullptr) std::memcpy(to, bias, channels * sizeof(std::int32_t));
  const std::uint32_t zero_point = value_of(geometry_.padding(inputs), geometry_.type) +
                                   shift_between(geometry_.type, kernel_->values);
  loops_.subtract_multiple(to, weights.address(rows_), zero_point, channels);
  to_sums_(to, to, padded);
  return to;
}

}  // namespace tercet::neon::product
