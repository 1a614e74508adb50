#include "neon/gemm/product.hpp"

#include <fmt/core.h>

#include <optional>
#include <utility>

#include "neon/gemm/packer.hpp"
#include "neon/gemm/storer.hpp"
#include "neon/gemm/tiling.hpp"

namespace tercet::neon::gemm {
namespace {

// Computes tiles of a product. A tile's sums wait in scratch memory between blocks of depth.
class TileComputer {
 public:
  TileComputer(std::string_view family, Product product, const View& output)
      : name_(fmt::format("{}_{}", family, to_string(output.type))),
        output_(output),
        rows_(product.rows),
        columns_(product.columns),
        depth_(product.depth),
        element_size_(size_of(output.type)),
        sum_size_(size_of(sum_type(output.type))),
        multiplier_(multiplier(output.type)),
        tiling_(product, output.type, multiplier_),
        storer_(output.type),
        lanes_(by_dots() ? 1 : multiplier_.lanes),
        sums_pitch_(row_pitch(round_up(tiling_.tile_columns, lanes_) * sum_size_)),
        sums_at_(layout_.reserve(tiling_.tile_rows * sums_pitch_)) {
    const DataType type = output.type;
    const std::int64_t rows = tiling_.tile_rows;
    const std::int64_t columns = tiling_.tile_columns;
    const std::int64_t depth = tiling_.block_depth;
    left_ = {std::move(product.left), type, rows, depth, 1, layout_};
    right_ = by_dots()
                 ? Packer(transposed(std::move(product.right)), type, columns, depth, 1, layout_)
                 : Packer(std::move(product.right), type, depth, columns, lanes_, layout_);
    if (product.bias) bias_.emplace(transposed(std::move(product.bias)), type, 1, rows, 1, layout_);
  }

  KernelTraits traits() const {
    return {.name = name_,
            .items = tiling_.item_count(),
            .grain = tiling_.grain(),
            .scratch_bytes = layout_.bytes(),
            .is_parallelisable = true};
  }

  Block take_tile(Window& window) const { return tiling_.take_tile(window); }

  void compute(const Bindings& bindings, const Block& tile, std::byte* scratch) const {
    const Target sums{scratch + sums_at_, sums_pitch_, sum_size_};
    const Target output = output_of(bindings, tile);
    const bool skips_store = storer_.only_copies() && tile.columns.count % lanes_ == 0;

    Multiplication step{.left{},
                        .right{},
                        .start = first_sums(bindings, tile, scratch),
                        .result = sums,
                        .rows = tile.rows.count,
                        .columns = round_up(tile.columns.count, lanes_)};
    for (std::int64_t k = 0; k < depth_; k += tiling_.block_depth) {
      const Range depths{k, std::min(tiling_.block_depth, depth_ - k)};
      step.left = left_.fetch(bindings, {tile.batch, tile.rows, depths}, scratch);
      step.right = fetch_right(bindings, {tile.batch, depths, tile.columns}, scratch);
      step.depth = depths.count;
      if (skips_store && depths.end() == depth_) step.result = output;
      (by_dots() ? multiplier_.by_dots : multiplier_.by_panels)(step);
      step.start = sums.read_only();
    }
    if (!skips_store) storer_.store(sums.read_only(), output, tile.rows.count, tile.columns.count);
  }

 private:
  bool by_dots() const { return tiling_.method == Method::Dots; }

  Target output_of(const Bindings& bindings, const Block& tile) const {
    const Target output{bindings.output->host_data() + output_.offset * element_size_,
                        columns_ * element_size_, element_size_};
    return output.from(tile.batch * rows_ + tile.rows.first, tile.columns.first);
  }

  Source first_sums(const Bindings& bindings, const Block& tile, std::byte* scratch) const {
    if (!bias_) return zeros();
    return {bias_->fetch(bindings, {tile.batch, {0, 1}, tile.rows}, scratch).data, sum_size_, 0};
  }

  Source fetch_right(const Bindings& bindings, const Block& block, std::byte* scratch) const {
    if (by_dots()) return right_.fetch(bindings, block.transposed(), scratch).transposed();
    const bool streams = tiling_.method == Method::Streamed && block.columns.count % lanes_ == 0;
    return streams ? right_.fetch(bindings, block, scratch) : right_.pack(bindings, block, scratch);
  }

  std::string name_;
  View output_;
  std::int64_t rows_;
  std::int64_t columns_;
  std::int64_t depth_;
  std::int64_t element_size_;
  std::int64_t sum_size_;
  Multiplier multiplier_;
  Tiling tiling_;
  Storer storer_;
  std::int64_t lanes_;  // The multiply-add loop takes columns in multiples of this.
  ScratchLayout layout_;
  std::int64_t sums_pitch_;
  std::int64_t sums_at_;
  Packer left_;
  Packer right_;
  std::optional<Packer> bias_;
};

// A column of results lies in memory as a row does. So a matrix that lies by columns, times a
// vector, can be streamed as the vector times its transpose.
void orient(Product& product) {
  if (product.columns != 1 || product.bias) return;
  if (product.left->has_dense_rows() || !product.left->has_dense_columns()) return;
  std::swap(product.rows, product.columns);
  OperandPtr vector = transposed(std::move(product.right));
  product.right = transposed(std::exchange(product.left, std::move(vector)));
}

}  // namespace

Routine prepare_product(std::string_view family, Product product, const View& output) {
  orient(product);
  return tiled_routine(TileComputer(family, std::move(product), output));
}

}  // namespace tercet::neon::gemm
