#include "neon/gemm/planes.hpp"

#include <cstring>
#include <utility>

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

}  // namespace

bool Planes::suit(const Geometry& geometry) {
  const Geometry& g = geometry;
  if (g.group_inputs != 1 || g.group_outputs > kMaxGroupOutputs || g.taps() > kMaxTaps)
    return false;
  if (std::max(halo(g.height), halo(g.width)) > kMaxPlaneFloats) return false;
  const std::int64_t plane = (tile_height(g) + halo(g.height)) * (tile_width(g) + halo(g.width));
  return most_planes(g) * plane <= kMaxPlaneFloats;
}

Planes::Planes(const Geometry& geometry)
    : geometry_(geometry),
      element_size_(size_of(geometry.type)),
      tile_height_(tile_height(geometry)),
      tile_width_(tile_width(geometry)),
      halo_rows_(halo(geometry.height)),
      pitch_(tile_width_ + halo(geometry.width)),
      plane_size_((tile_height_ + halo_rows_) * pitch_),
      copier_(element_size_) {
  place_taps();
}

KernelTraits Planes::traits(std::string name, std::size_t scratch_bytes) const {
  const Geometry& g = geometry_;
  // Copying an element in and out takes about as long as 16 multiply-adds.
  const std::int64_t work = (tile_height_ * pitch_ + 64) * (g.taps() + 16);
  return {.name = std::move(name),
          .items = g.images * channels() * g.depth.output * row_tiles() * column_tiles(),
          .grain = divide_up(kThreadWork, work),
          .scratch_bytes = scratch_bytes,
          .is_parallelisable = true};
}

Planes::Tile Planes::take_tile(Window& window) const {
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

void Planes::place_taps() {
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

void Planes::gather(const Bindings& bindings, const Tile& tile, std::byte* planes) const {
  const Geometry& g = geometry_;
  const std::byte* input = g.channel(bindings, tile.image, tile.channel / g.group_outputs);
  std::memset(planes, static_cast<int>(g.padding(bindings)), value_count() * element_size_);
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

Range Planes::output_rows(const Tile& tile) const {
  const Geometry& g = geometry_;
  const std::int64_t plane = (tile.image * channels() + tile.channel) * g.depth.output + tile.z;
  return {plane * g.height.output + tile.rows.first, tile.rows.count};
}

}  // namespace tercet::neon::gemm
