#include "neon/blocked/tile_output.hpp"

namespace tercet::neon::blocked {
namespace {

KernelSpec without_store(KernelSpec spec) {
  spec.store.reset();
  return spec;
}

}  // namespace

TileOutput::TileOutput(const Layer& layer, const Tiling& tiling, const KernelSpec& spec,
                       gemm::ScratchLayout& layout)
    : layer_(layer),
      tile_rows_(tiling.rows),
      tile_columns_(tiling.columns),
      chain_(ChannelChain::match(layer, spec)),
      chain_name_(chain_ && spec.store ? "_" + spec.store->expression.name() : ""),
      storer_(chain_ ? without_store(spec) : spec, layer.width.output * layer.output_block,
              tiling.columns * layer.output_block * kFloatBytes,
              tiling.rows * tiling.columns * tiling.channels, layout),
      copier_(kFloatBytes) {
  const std::int64_t channel_bytes = tiling.rows * tiling.columns * kFloatBytes;
  if (!storer_.only_copies()) product_at_ = layout.reserve(tiling.channels * channel_bytes);
  if (!layer.vectors_are_blocks) sums_at_ = layout.reserve(layer.panel_outputs * channel_bytes);
}

std::string TileOutput::kernel_name() const {
  const std::string family = layer_.is_depthwise ? "blocked_depthwise" : "blocked";
  return storer_.kernel_name(family + "_convolution" + chain_name_);
}

Lines TileOutput::lines_of(const Tile& tile) const {
  if (tile.columns.count == layer_.width.output) return {1, tile.rows.count * tile.columns.count};
  return {tile.rows.count, tile.columns.count};
}

Blocks TileOutput::in_scratch(std::byte* data, std::int64_t block) const {
  const std::int64_t row_step = tile_columns_ * block * kFloatBytes;
  return {data, tile_rows_ * row_step, row_step};
}

TileOutput::Writer::Writer(const TileOutput& output, const Tile& tile, gemm::Storer::Writer& writer,
                           std::byte* scratch)
    : output_(output),
      layer_(output.layer_),
      tile_(tile),
      writer_(writer),
      scratch_(scratch),
      lines_(output.lines_of(tile)),
      product_(output.in_scratch(scratch + output.product_at_, layer_.output_block)) {
  if (!output.storer_.only_copies()) return;
  const Target first = writer.output_at(output_row(tile.channels.first / layer_.output_block),
                                        tile.columns.first * layer_.output_block);
  product_ = {first.data, layer_.depth.output * layer_.height.output * first.row_step,
              first.row_step};
}

std::int64_t TileOutput::Writer::output_row(std::int64_t block) const {
  const std::int64_t blocks = divide_up(layer_.outputs(), layer_.output_block);
  const std::int64_t plane = (tile_.image * blocks + block) * layer_.depth.output + tile_.z;
  return plane * layer_.height.output + tile_.rows.first;
}

// A row for each pixel of the line.
Target TileOutput::Writer::lanes_from(std::int64_t channel, std::int64_t line) const {
  const std::int64_t block = layer_.output_block;
  const std::int64_t index = channel - tile_.channels.first;
  return {product_.at(index / block, line) + index % block * kFloatBytes, block * kFloatBytes,
          kFloatBytes};
}

Blocks TileOutput::Writer::sums_of(Range channels) const {
  if (!layer_.vectors_are_blocks) {
    return output_.in_scratch(scratch_ + output_.sums_at_, layer_.lanes);
  }
  return {lanes_from(channels.first, 0).data, product_.block_step, product_.row_step};
}

void TileOutput::Writer::take(Range channels) const {
  if (layer_.vectors_are_blocks) return;
  const Blocks sums = sums_of(channels);
  const std::int64_t end = std::min(channels.end(), tile_.channels.end());
  for (std::int64_t channel = std::max(channels.first, tile_.channels.first); channel < end;) {
    const std::int64_t vector = (channel - channels.first) / layer_.lanes;
    const std::int64_t lane = (channel - channels.first) % layer_.lanes;
    const std::int64_t count = std::min(
        {end - channel, layer_.lanes - lane, layer_.output_block - channel % layer_.output_block});
    for (std::int64_t line = 0; line < lines_.count; ++line) {
      output_.copier_.copy(
          {sums.at(vector, line) + lane * kFloatBytes, layer_.lanes * kFloatBytes, kFloatBytes},
          lanes_from(channel, line), lines_.pixels, count);
    }
    channel += count;
  }
}

void TileOutput::Writer::finish(const Bindings& bindings) const {
  // Zero weights are not enough, since the input may be infinite.
  const std::int64_t spare_lanes = tile_.channels.end() - layer_.outputs();
  for (std::int64_t line = 0; spare_lanes > 0 && line < lines_.count; ++line) {
    output_.copier_.clear(lanes_from(layer_.outputs(), line), lines_.pixels, spare_lanes);
  }

  const std::int64_t width = layer_.output_block;
  const std::int64_t first_block = tile_.channels.first / width;
  const std::int64_t first_pixel =
      (tile_.z * layer_.height.output + tile_.rows.first) * layer_.width.output +
      tile_.columns.first;
  const Range columns{tile_.columns.first * width, tile_.columns.count * width};
  for (std::int64_t block = 0; block * width < tile_.channels.count; ++block) {
    if (output_.chain_) {
      for (std::int64_t line = 0; line < lines_.count; ++line) {
        output_.chain_->apply(bindings, tile_.image, first_block + block,
                              {first_pixel + line * layer_.width.output, lines_.pixels},
                              product_.at(block, line));
      }
    } else if (const Range rows{output_row(first_block + block), tile_.rows.count};
               output_.storer_.only_copies()) {
      writer_.finish(rows, columns);
    } else {
      writer_.store({product_.at(block, 0), product_.row_step, kFloatBytes}, rows, columns);
    }
  }
}

}  // namespace tercet::neon::blocked
