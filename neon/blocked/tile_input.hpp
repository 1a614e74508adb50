// The input of a tile, as floats at fixed offsets from one address. It is read where it lies if
// that is possible. Otherwise it is copied, with its padding, but each element only once.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "neon/blocked/layer.hpp"
#include "neon/gemm/copier.hpp"
#include "neon/gemm/packer.hpp"

namespace tercet::neon::blocked {

class TileInput {
 public:
  /// What a thread's scratch memory holds.
  struct Held {
    std::int64_t tile = -1;
    std::int64_t part = -1;
  };

  TileInput(const Layer& layer, const Tiling& tiling, gemm::ScratchLayout& layout);

  /// The address for the tile's first pixel. `part` is a group, or if depthwise a vector of
  /// outputs.
  const std::byte* fetch(const Bindings& bindings, const Tile& tile, std::int64_t part, Held& held,
                         std::byte* scratch) const;

  /// As in Accumulation. The pixels are those of a whole tile, and the taps change fastest.
  std::span<const std::int64_t> pixels() const { return pixels_; }
  std::span<const std::int64_t> terms() const { return terms_; }
  int run() const { return run_; }

 private:
  // How the floats lie along a spatial axis. Steps are in bytes.
  struct Steps {
    std::int64_t pixel = 0;
    std::int64_t tap = 0;
  };
  // Positions that are evenly spaced in x, and adjacent in the copy. Those in the padding are left
  // out.
  struct Run {
    std::int64_t count;
    std::int64_t from;  // In bytes, like the steps.
    std::int64_t from_step;
    std::int64_t to;
    std::int64_t to_step;
  };
  // Lanes of one block of x, and where they go.
  struct Lanes {
    const std::byte* from;
    std::byte* to;
    std::int64_t count;
  };

  bool can_read_in_place() const;
  std::array<Steps, 3> lay_out_copy(gemm::ScratchLayout& layout);
  int run_with(const Steps& along_x) const;
  void list_offsets(const std::array<Steps, 3>& steps);

  const std::byte* channel(const Bindings& bindings, const Tile& tile, std::int64_t index) const;
  void copy_part(const Bindings& bindings, const Tile& tile, std::int64_t part,
                 std::byte* to) const;
  void copy_lanes(const Tile& tile, const Lanes& lanes) const;
  void copy_plane(const Lanes& lanes, const Run& rows, const Run& columns) const;
  Run run_of(int axis, Range outputs, std::int64_t tap) const;

  Layer layer_;
  std::array<Axis, 3> axes_;
  std::array<std::int64_t, 3> tile_extents_;
  std::array<Reach, 3> reaches_;
  std::int64_t element_size_;
  bool is_in_place_;

  // How the floats lie along the channels, in x or in the copy.
  std::int64_t block_;
  std::int64_t block_step_;
  std::int64_t lane_step_;
  std::vector<std::int64_t> pixels_;
  std::vector<std::int64_t> terms_;
  int run_ = 1;

  // The copy is [blocks, z, y, x, block], first of x's type and then widened.
  gemm::Copier copier_;
  ConvertFunction widen_ = nullptr;
  std::array<std::int64_t, 3> copy_strides_{};
  std::int64_t copy_size_ = 0;
  std::int64_t gathered_at_ = 0;
  std::int64_t floats_at_ = 0;
};

}  // namespace tercet::neon::blocked
