// A tile's input is copied, with its padding, into planes: one for each phase of the strides that
// a tap falls on. All planes and the tile's sums have one pitch. Each tap is then a fixed offset
// from a sum's index, so the tile is one long filter that fills vectors however narrow the image.
#include "neon/gemm/depthwise.hpp"

#include <cstring>
#include <optional>
#include <utility>
#include <vector>

#include "neon/gemm/multiply.hpp"
#include "neon/gemm/packer.hpp"
#include "neon/gemm/storer.hpp"
#include "neon/gemm/tiled_kernel.hpp"

namespace tercet::neon::gemm {
namespace {

constexpr std::int64_t kMaxGroupOutputs = 3;  // More fill enough of a product's register tile.
constexpr std::int64_t kMaxTaps = 1024;
constexpr std::int64_t kMaxTileWidth = 1024;
constexpr std::int64_t kPlaneBudget = 4096;      // Floats: they stay in the first-level cache.
constexpr std::int64_t kMaxPlaneFloats = 65536;  // A kernel that spans more is run as a product.

// How many more samples of a phase a tile needs than it has outputs.
std::int64_t halo(const Axis& axis) { return (axis.taps - 1) * axis.dilation / axis.stride; }

std::int64_t most_planes(const Geometry& g) {
  return g.depth.taps * std::min(g.height.taps, g.height.stride) *
         std::min(g.width.taps, g.width.stride);
}

std::int64_t tile_width(const Geometry& g) {
  return even_part(g.width.output,
                   std::clamp<std::int64_t>(kPlaneBudget / most_planes(g), 32, kMaxTileWidth));
}

// At least as high as the halo, so that most of what is copied is new.
std::int64_t tile_height(const Geometry& g) {
  const std::int64_t rows = kPlaneBudget / (most_planes(g) * (tile_width(g) + halo(g.width)));
  return even_part(g.height.output, std::max(rows - halo(g.height), halo(g.height) + 1));
}

struct Phase {
  std::int64_t z_tap;
  std::int64_t y;
  std::int64_t x;

  friend bool operator==(const Phase&, const Phase&) = default;
};

struct Tile {
  std::int64_t image;
  std::int64_t channel;
  std::int64_t z;
  Range rows;
  Range columns;
};

class TileFilter {
 public:
  TileFilter(const Geometry& geometry, const KernelSpec& spec)
      : geometry_(geometry),
        element_size_(size_of(geometry.type)),
        tile_height_(tile_height(geometry)),
        tile_width_(tile_width(geometry)),
        halo_rows_(halo(geometry.height)),
        pitch_(tile_width_ + halo(geometry.width)),
        plane_size_((tile_height_ + halo_rows_) * pitch_),
        copier_(element_size_),
        storer_(spec, geometry.width.output, sums_pitch(), tile_height_ * tile_width_, layout_) {
    place_taps();
    // The last vector of sums may read past the last plane.
    value_count_ = std::ssize(phases_) * plane_size_ + kFilterUnit;
    values_at_ = layout_.reserve(value_count_ * sizeof(float));
    gathered_at_ = values_at_;
    if (geometry.type != DataType::Float) {
      widen_ = convert_function(geometry.type, DataType::Float);
      gathered_at_ = layout_.reserve(value_count_ * element_size_);
    }
    sums_at_ = layout_.reserve((tile_height_ * pitch_ + kFilterUnit) * sizeof(float));
    weights_ = {
        strided_operand(1, spec.inputs[1], 0), geometry.type, 1, geometry.taps(), 1, layout_};
    if (spec.inputs.size() > 2) {
      bias_.emplace(strided_operand(2, spec.inputs[2], 0), geometry.type, 1, 1, 1, layout_);
    }
  }

  KernelTraits traits() const {
    const Geometry& g = geometry_;
    // Copying an element in and out takes about as long as 16 multiply-adds.
    const std::int64_t work = (tile_height_ * pitch_ + 64) * (g.taps() + 16);
    return {.name = storer_.kernel_name("depthwise_convolution"),
            .items = g.images * channels() * g.depth.output * row_tiles() * column_tiles(),
            .grain = divide_up(kThreadWork, work),
            .scratch_bytes = layout_.bytes(),
            .is_parallelisable = true};
  }

  const Storer& storer() const { return storer_; }

  Tile take_tile(Window& window) const {
    std::int64_t index = window.begin++;
    const auto take = [&index](std::int64_t extent) {
      return extent == 1 ? 0 : std::exchange(index, index / extent) % extent;
    };
    const Range columns = parts(take(column_tiles()), 1, tile_width_, geometry_.width.output);
    const Range rows = parts(take(row_tiles()), 1, tile_height_, geometry_.height.output);
    const std::int64_t z = take(geometry_.depth.output);
    const std::int64_t channel = take(channels());
    return {index, channel, z, rows, columns};
  }

  void compute(const Bindings& bindings, const Tile& tile, Storer::Writer& writer,
               std::byte* scratch) const {
    gather_planes(bindings, tile, scratch + gathered_at_);
    if (widen_ != nullptr) widen_(scratch + gathered_at_, scratch + values_at_, value_count_);

    const auto channel_row = [&](const Packer& packer, std::int64_t count) {
      const Source row = packer.fetch(bindings, {0, {tile.channel, 1}, {0, count}}, scratch);
      return reinterpret_cast<const float*>(row.data);
    };
    filter_({.values = reinterpret_cast<const float*>(scratch + values_at_),
             .offsets = offsets_,
             .weights = channel_row(weights_, std::ssize(offsets_)),
             .start = bias_ ? *channel_row(*bias_, 1) : 0.0F,
             .sums = reinterpret_cast<float*>(scratch + sums_at_),
             .count = round_up((tile.rows.count - 1) * pitch_ + tile.columns.count, kFilterUnit)});

    writer.store({scratch + sums_at_, sums_pitch(), sizeof(float)}, output_rows(tile),
                 tile.columns);
  }

 private:
  std::int64_t channels() const { return geometry_.groups * geometry_.group_outputs; }
  std::int64_t sums_pitch() const { return pitch_ * std::int64_t{sizeof(float)}; }
  std::int64_t row_tiles() const { return divide_up(geometry_.height.output, tile_height_); }
  std::int64_t column_tiles() const { return divide_up(geometry_.width.output, tile_width_); }

  void place_taps() {
    const Axis& height = geometry_.height;
    const Axis& width = geometry_.width;
    for (std::int64_t tap = 0; tap < geometry_.taps(); ++tap) {
      const std::int64_t y = tap / width.taps % height.taps * height.dilation;
      const std::int64_t x = tap % width.taps * width.dilation;
      const Phase phase{tap / width.taps / height.taps, y % height.stride, x % width.stride};
      const std::int64_t plane = std::find(phases_.begin(), phases_.end(), phase) - phases_.begin();
      if (plane == std::ssize(phases_)) phases_.push_back(phase);
      offsets_.push_back(plane * plane_size_ + y / height.stride * pitch_ + x / width.stride);
    }
  }

  void gather_planes(const Bindings& bindings, const Tile& tile, std::byte* planes) const {
    const Geometry& g = geometry_;
    const std::byte* input = g.channel(bindings, tile.image, tile.channel / g.group_outputs);
    std::memset(planes, 0, value_count_ * element_size_);
    for (const Phase& phase : phases_) {
      const Target plane{planes, pitch_ * element_size_, element_size_};
      planes += plane_size_ * element_size_;
      const std::int64_t z = g.depth.position(tile.z, phase.z_tap);
      const std::int64_t y = g.height.position(tile.rows.first, 0) + phase.y;
      const std::int64_t x = g.width.position(tile.columns.first, 0) + phase.x;
      const Range rows = g.height.inside(y, tile.rows.count + halo_rows_);
      const Range columns = g.width.inside(x, tile.columns.count + pitch_ - tile_width_);
      if (!g.depth.contains(z) || rows.count == 0 || columns.count == 0) continue;
      const std::int64_t offset = z * g.depth.step +
                                  (y + rows.first * g.height.stride) * g.height.step +
                                  (x + columns.first * g.width.stride) * g.width.step;
      copier_.copy({input + offset, g.height.stride_step(), g.width.stride_step()},
                   plane.from(rows.first, columns.first), rows.count, columns.count);
    }
  }

  Range output_rows(const Tile& tile) const {
    const Geometry& g = geometry_;
    const std::int64_t plane = (tile.image * channels() + tile.channel) * g.depth.output + tile.z;
    return {plane * g.height.output + tile.rows.first, tile.rows.count};
  }

  Geometry geometry_;
  std::int64_t element_size_;
  std::int64_t tile_height_;
  std::int64_t tile_width_;
  std::int64_t halo_rows_;
  std::int64_t pitch_;  // In elements, like the next two and the offsets.
  std::int64_t plane_size_;
  std::int64_t value_count_ = 0;
  std::vector<Phase> phases_;
  std::vector<std::int32_t> offsets_;

  ScratchLayout layout_;
  Copier copier_;
  Storer storer_;
  FilterFunction filter_ = filter_function();
  ConvertFunction widen_ = nullptr;
  Packer weights_;
  std::optional<Packer> bias_;

  std::int64_t gathered_at_ = 0;
  std::int64_t values_at_ = 0;
  std::int64_t sums_at_ = 0;
};

}  // namespace

bool suits_depthwise(const Geometry& geometry) {
  const Geometry& g = geometry;
  if (sum_type(g.type) != DataType::Float) return false;
  if (g.group_inputs != 1 || g.group_outputs > kMaxGroupOutputs || g.taps() > kMaxTaps)
    return false;
  if (std::max(halo(g.height), halo(g.width)) > kMaxPlaneFloats) return false;
  const std::int64_t plane = (tile_height(g) + halo(g.height)) * (tile_width(g) + halo(g.width));
  return most_planes(g) * plane <= kMaxPlaneFloats;
}

Routine prepare_depthwise(const Geometry& geometry, const KernelSpec& spec) {
  return tiled_routine(TileFilter(geometry, spec));
}

}  // namespace tercet::neon::gemm
