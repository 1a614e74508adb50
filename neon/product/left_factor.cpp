#include "neon/product/left_factor.hpp"

#include <vector>

namespace tercet::neon::product {
namespace {

class MatrixRows final : public LeftFactor {
 public:
  MatrixRows(Factor factor, const Scheme& scheme, std::int64_t tile_rows, ScratchLayout& layout)
      : packer_(std::move(factor), scheme.kernel->left, extents_for(scheme, tile_rows), layout),
        size_(bytes_of(scheme.kernel->left)),
        rows_(tile_rows) {
    for (std::int64_t row = 0; row < tile_rows; ++row) rows_[row] = row * packer_.row_step();
  }

  LeftRows fetch(Inputs inputs, const Tile& tile, const DepthBlock& block, Held& held,
                 std::byte* scratch) const override {
    if (held.image.tile != tile || held.terms != block.before) {
      held.rows = packer_.fetch(inputs, {tile.image, tile.pixels, block.terms}, scratch).data;
      held.image.tile = tile;
      held.terms = block.before;
    }
    return {held.rows, std::span(rows_).first(tile.pixels.count), kOneRun,
            block.padded_terms * size_};
  }

 private:
  static Packer::Extents extents_for(const Scheme& scheme, std::int64_t rows) {
    const bool is_padded = scheme.depth.padded_size() > scheme.depth.run_length();
    return {rows, scheme.depth.largest_block(), is_padded ? scheme.kernel->depth_unit : 1};
  }

  Packer packer_;
  std::int64_t size_;
  std::vector<std::int64_t> rows_;
};

// No patches are built: the kernel finds each run of a window by its offset.
class WindowRows final : public LeftFactor {
 public:
  WindowRows(const Geometry& geometry, const Scheme& scheme, const TileExtents& extents,
             ScratchLayout& layout)
      : geometry_(geometry), size_(bytes_of(scheme.kernel->left)) {
    const Geometry& g = geometry;
    if (!can_read_in_place(scheme)) {
      staged_.emplace(g, TileExtents{extents.lines, extents.pixels, g.group_inputs}, 1,
                      scheme.kernel->left, layout);
    }
    for (std::int64_t row = 0; row < extents.rows(); ++row)
      rows_.push_back(offset_of_output(row / extents.pixels, row % extents.pixels));
    const std::int64_t run_taps = g.taps() / scheme.depth.runs();
    for (std::int64_t tap = 0; tap < g.taps(); tap += run_taps) runs_.push_back(offset_of_tap(tap));
  }

  LeftRows fetch(Inputs inputs, const Tile& tile, const DepthBlock& block, Held& held,
                 std::byte* scratch) const override {
    if (block.before == 0) held.rows = first_window(inputs, tile, held, scratch);
    return {held.rows + block.terms.first * size_, std::span(rows_).first(tile.rows()),
            std::span(runs_).subspan(block.runs.first, block.runs.count),
            block.padded_terms * size_};
  }

 private:
  bool can_read_in_place(const Scheme& scheme) const {
    const Geometry& g = geometry_;
    const std::int64_t run_length = scheme.depth.run_length();
    const bool has_runs = run_length == g.group_inputs || g.width.step == g.group_inputs * g.size();
    return g.type == scheme.kernel->left && g.is_channels_last() && has_runs &&
           run_length % scheme.kernel->depth_unit == 0 && !meets_padding(g.depth) &&
           !meets_padding(g.height) && !meets_padding(g.width);
  }

  std::int64_t offset_of_output(std::int64_t line, std::int64_t pixel) const {
    if (!staged_)
      return line * geometry_.height.stride_step() + pixel * geometry_.width.stride_step();
    const Reach& reach = staged_->reach();
    return (line * reach.line_stride() + pixel * reach.pixel_stride()) * staged_->pixel_bytes();
  }

  std::int64_t offset_of_tap(std::int64_t tap) const {
    if (staged_) return staged_->reach().position_of(tap) * staged_->pixel_bytes();
    std::int64_t offset = 0;
    for (const Axis& axis : {geometry_.width, geometry_.height, geometry_.depth})
      offset += take_digit(tap, axis.taps) * axis.dilation * axis.step;
    return offset;
  }

  const std::byte* first_window(Inputs inputs, Tile tile, Held& held, std::byte* scratch) const {
    const Geometry& g = geometry_;
    tile.columns = {take_digit(tile.image, g.groups) * g.group_inputs, g.group_inputs};
    if (staged_) {
      staged_->stage(inputs, tile, held.image, scratch);
      return staged_->data(scratch);
    }
    return g.channel(inputs, tile.image, tile.columns.first) +
           (g.depth.position(tile.plane, 0) * g.depth.step +
            g.height.position(tile.lines.first, 0) * g.height.step +
            g.width.position(tile.pixels.first, 0) * g.width.step);
  }

  Geometry geometry_;
  std::int64_t size_;
  std::optional<StagedImage> staged_;
  std::vector<std::int64_t> rows_;
  std::vector<std::int64_t> runs_;
};

}  // namespace

LeftFactorPtr matrix_rows(Factor factor, const Scheme& scheme, std::int64_t tile_rows,
                          ScratchLayout& layout) {
  return std::make_unique<MatrixRows>(std::move(factor), scheme, tile_rows, layout);
}

// Where a tile's reach has every position along x, the taps of a line are one run.
std::int64_t window_run_length(const Geometry& geometry) {
  const Axis& x = geometry.width;
  return geometry.group_inputs * (x.dilation == 1 && x.stride <= x.taps ? x.taps : 1);
}

LeftFactorPtr window_rows(const Geometry& geometry, const Scheme& scheme,
                          const TileExtents& extents, ScratchLayout& layout) {
  return std::make_unique<WindowRows>(geometry, scheme, extents, layout);
}

}  // namespace tercet::neon::product
