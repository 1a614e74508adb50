#include "neon/blocked/layer.hpp"

#include <utility>

#include "neon/gemm/tiled_kernel.hpp"

namespace tercet::neon::blocked {
namespace {

constexpr std::int64_t kWidestBlock = 16;
constexpr std::int64_t kMostDepthwiseOutputs = 3;  // Of a group.

constexpr std::int64_t kTilePixels = 256;
constexpr std::int64_t kFewPixels = 64;    // Fewer make too little use of each weight.
constexpr std::int64_t kTileColumns = 96;  // If rows overlap, a taller tile copies less.
constexpr std::int64_t kColumnUnit = 24;   // Whole register tiles.
constexpr std::int64_t kEnoughItems = 8;
// Floats of input: for the first-level cache, for the second, and to bound scratch memory.
constexpr std::int64_t kDepthwiseFloats = 6144;
constexpr std::int64_t kCachedFloats = 65536;
constexpr std::int64_t kMostFloats = 1 << 20;

void merge_if_pointwise(Axis& outer, Axis& inner) {
  if (!outer.is_pointwise() || !inner.is_pointwise() || outer.step != inner.input * inner.step)
    return;
  inner.input = inner.output = outer.input * inner.input;
  outer = {};
}

}  // namespace

Layer::Layer(const ConvolutionPrimitive& convolution, const KernelSpec& spec,
             const Accumulator& accumulator)
    : Geometry(convolution, spec),
      input_block(spec.inputs[0].shape.back()),
      lane_step((input_block == 1 ? 1 : spec.inputs[0].strides.back()) *
                static_cast<std::int64_t>(size_of(type))),
      output_block(spec.output.shape.back()),
      lanes(accumulator.lanes),
      is_depthwise(groups > 1 && group_inputs == 1 && group_outputs <= kMostDepthwiseOutputs),
      reads_planes(accumulator.takes_runs && !is_depthwise && width.taps == 3 &&
                   width.dilation == 1 && width.stride <= 3),
      batch_outputs(is_depthwise ? outputs() : group_outputs),
      panel_outputs(is_depthwise ? lanes : lanes * accumulator.most_vectors),
      vectors_are_blocks(lanes == output_block &&
                         (batch_outputs == outputs() || batch_outputs % lanes == 0)) {
  merge_if_pointwise(height, width);
  if (height.output == 1 && height.is_pointwise()) merge_if_pointwise(depth, width);
}

Reach::Reach(const Axis& axis, std::int64_t outputs) {
  const std::int64_t span = (outputs - 1) * axis.stride + (axis.taps - 1) * axis.dilation + 1;
  is_by_tap = outputs * axis.taps < span;
  positions = is_by_tap ? outputs * axis.taps : span;
}

Tiling::Tiling(const Layer& layer) : layer_(layer) {
  const std::int64_t all = round_up(layer.outputs(), layer.output_block);
  span_ = layer.vectors_are_blocks ? round_up(layer.batch_outputs, layer.lanes) : all;
  spans_ = all / span_;
  channels = std::min(span_, std::max(layer.panel_outputs, kWidestBlock));

  std::int64_t pixels = kTilePixels;
  if (layer.is_depthwise) {
    const std::int64_t floats = kDepthwiseFloats / layer.lanes;
    pixels = std::max(kFewPixels, floats / layer.height.stride / layer.width.stride);
  }
  const auto is_too_large = [&] {
    if (floats_read() > kMostFloats) return true;
    return pixels > kFewPixels &&
           (floats_read() > kCachedFloats ||
            (item_count() < kEnoughItems && item_work() > gemm::kThreadWork));
  };
  for (fit(pixels); pixels > 1 && is_too_large(); fit(pixels)) pixels /= 2;

  // Small planes go several to an item, which spreads the cost of starting one.
  if (layer.is_depthwise) {
    const std::int64_t wanted = divide_up(kDepthwiseFloats, rows * columns);
    channels = std::min(span_, round_up(wanted, kWidestBlock));
  }
}

void Tiling::fit(std::int64_t most_pixels) {
  const std::int64_t width = layer_.width.output;
  const bool rows_overlap = layer_.height.taps > 1;
  const std::int64_t most = rows_overlap ? std::min(most_pixels, kTileColumns) : most_pixels;
  columns = std::min(width, gemm::even_part(width, most, most >= kFewPixels ? kColumnUnit : 1));
  rows = gemm::even_part(layer_.height.output, std::max<std::int64_t>(most_pixels / columns, 1));
}

std::int64_t Tiling::floats_read() const {
  return (layer_.is_depthwise ? layer_.lanes : layer_.group_inputs) * layer_.depth.taps *
         Reach(layer_.height, rows).positions * Reach(layer_.width, columns).positions;
}

std::int64_t Tiling::item_count() const {
  return layer_.images * layer_.depth.output * divide_up(layer_.height.output, rows) *
         divide_up(layer_.width.output, columns) * spans_ * divide_up(span_, channels);
}

// Moving a result takes about as long as 16 multiply-adds, and loading a weight as long as 4.
std::int64_t Tiling::item_work() const {
  return (rows * columns + 4) * channels * (layer_.terms() + 16);
}

Tile Tiling::tile(std::int64_t item) const {
  const auto take = [&item](std::int64_t extent) {
    return extent == 1 ? 0 : std::exchange(item, item / extent) % extent;
  };
  const auto take_part = [&](std::int64_t size, std::int64_t total) {
    return gemm::parts(take(divide_up(total, size)), 1, size, total);
  };
  Tile tile;
  tile.channels = take_part(channels, span_);
  tile.channels.first += take(spans_) * span_;
  tile.number = item;
  tile.columns = take_part(columns, layer_.width.output);
  tile.rows = take_part(rows, layer_.height.output);
  tile.z = take(layer_.depth.output);
  tile.image = item;
  return tile;
}

}  // namespace tercet::neon::blocked
