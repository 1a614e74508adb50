// A blocked convolution as its kernel sees it, and how it is cut into work items.
#pragma once

#include "neon/blocked/multiply.hpp"
#include "neon/gemm/geometry.hpp"

namespace tercet::neon::blocked {

using gemm::Axis;
using gemm::divide_up;
using gemm::Range;
using gemm::round_up;
using gemm::Source;
using gemm::Target;

inline constexpr std::int64_t kFloatBytes = sizeof(float);

/// `channel_step` leads from one block of x to the next. The pixels of a pointwise convolution are
/// one row, where x's strides allow.
struct Layer : gemm::Geometry {
  Layer(const ConvolutionPrimitive& convolution, const KernelSpec& spec,
        const Accumulator& accumulator);

  std::int64_t outputs() const { return groups * group_outputs; }
  std::int64_t terms() const { return group_inputs * taps(); }

  std::int64_t input_block;
  std::int64_t lane_step;  ///< Of x, in bytes.
  std::int64_t output_block;
  std::int64_t lanes;  ///< Of a vector.
  bool is_depthwise;
  /// Whether the input is copied as planes, in which three taps along x take one load.
  bool reads_planes;

  /// The output channels come in batches that share no vector: the groups, or all if depthwise.
  std::int64_t batch_outputs;
  std::int64_t panel_outputs;  ///< The most of a batch that are summed at once.
  bool vectors_are_blocks;     ///< Of the output.
};

/// A rectangle of one plane of the output, in whole blocks of channels.
struct Tile {
  std::int64_t number = 0;  ///< The same for tiles that differ only in their channels.
  std::int64_t image = 0;
  std::int64_t z = 0;
  Range rows;
  Range columns;
  Range channels;
};

/// The input positions that `outputs` neighbours read along an axis: all from the first to the
/// last, or else a run for each tap, whichever are fewer.
struct Reach {
  Reach(const Axis& axis, std::int64_t outputs);

  bool is_by_tap;
  std::int64_t positions;
};

/// Each work item is a tile. Channels change fastest, so that neighbours share their input.
class Tiling {
 public:
  explicit Tiling(const Layer& layer);

  std::int64_t item_count() const;
  std::int64_t item_work() const;
  Tile tile(std::int64_t item) const;

  std::int64_t rows = 1;  ///< Of a tile at most, like the next two.
  std::int64_t columns = 1;
  std::int64_t channels = 1;

 private:
  void fit(std::int64_t most_pixels);
  std::int64_t floats_read() const;

  Layer layer_;
  std::int64_t span_;  // No tile's channels cross a multiple of this.
  std::int64_t spans_;
};

}  // namespace tercet::neon::blocked
