// From the sums of a tile to the output: into blocks, through the fused map, and to its type.
#pragma once

#include <optional>
#include <string>

#include "neon/blocked/channel_chain.hpp"
#include "neon/gemm/storer.hpp"

namespace tercet::neon::blocked {

/// Floats as [blocks, rows, columns, block], dense along the last two. Steps are in bytes.
struct Blocks {
  std::byte* at(std::int64_t block, std::int64_t row) const {
    return data + (block * block_step + row * row_step);
  }

  std::byte* data;
  std::int64_t block_step;
  std::int64_t row_step;
};

/// A tile's pixels as runs that are adjacent in the output: its rows, or all at once.
struct Lines {
  std::int64_t count;
  std::int64_t pixels;
};

class TileOutput {
 public:
  TileOutput(const Layer& layer, const Tiling& tiling, const KernelSpec& spec,
             gemm::ScratchLayout& layout);

  std::string kernel_name() const;
  const gemm::Storer& storer() const { return storer_; }
  Lines lines_of(const Tile& tile) const;

  /// One thread's use of a TileOutput, for one tile.
  class Writer {
   public:
    Writer(const TileOutput& output, const Tile& tile, gemm::Storer::Writer& writer,
           std::byte* scratch);

    /// Where to sum the panel of these channels, in blocks that are vectors.
    Blocks sums_of(Range channels) const;
    /// Takes those of the panel's channels that are the tile's.
    void take(Range channels) const;
    void finish(const Bindings& bindings) const;

   private:
    std::int64_t output_row(std::int64_t block) const;
    Target lanes_from(std::int64_t channel, std::int64_t line) const;

    const TileOutput& output_;
    const Layer& layer_;
    const Tile& tile_;
    gemm::Storer::Writer& writer_;
    std::byte* scratch_;
    Lines lines_;
    Blocks product_;
  };

 private:
  Blocks in_scratch(std::byte* data, std::int64_t block) const;

  Layer layer_;
  std::int64_t tile_rows_;
  std::int64_t tile_columns_;
  std::optional<ChannelChain> chain_;
  std::string chain_name_;
  gemm::Storer storer_;  // It has the fused map, unless the chain does.
  gemm::Copier copier_;
  std::int64_t product_at_ = 0;
  std::int64_t sums_at_ = 0;
};

}  // namespace tercet::neon::blocked
