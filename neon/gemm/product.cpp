#include "neon/gemm/product.hpp"

#include <optional>
#include <utility>

#include "neon/gemm/packer.hpp"
#include "neon/gemm/panels.hpp"
#include "neon/gemm/storer.hpp"
#include "neon/gemm/tiling.hpp"

namespace tercet::neon::gemm {
namespace {

// Computes tiles of a product. A tile's sums wait in scratch memory between blocks of depth.
class TileComputer {
 public:
  TileComputer(std::string_view family, Product product, const KernelSpec& spec)
      : family_(family),
        type_(spec.inputs[0].type),
        rows_(product.rows),
        depth_(product.depth),
        sum_size_(size_of(sum_type(type_))),
        multiplier_(multiplier(type_)),
        tiling_(product, type_, multiplier_),
        lanes_(by_dots() ? 1 : multiplier_.lanes),
        sums_pitch_(row_pitch(round_up(tiling_.tile_columns, lanes_) * sum_size_)),
        sums_at_(layout_.reserve(tiling_.tile_rows * sums_pitch_)),
        storer_(spec, product.columns, sums_pitch_, tiling_.tile_rows * tiling_.tile_columns,
                layout_) {
    const std::int64_t rows = tiling_.tile_rows;
    const std::int64_t columns = tiling_.tile_columns;
    const std::int64_t depth = tiling_.block_depth;
    left_ = {std::move(product.left), type_, rows, depth, 1, layout_};
    if (tiling_.method == Method::Prepacked) {
      const PanelShape shape{product.batches, depth_, product.columns, multiplier_.panel_columns,
                             lanes_};
      panels_.emplace(std::move(product.right), 1, spec, shape, depth, layout_);
    } else if (by_dots()) {
      right_ = {transposed(std::move(product.right)), type_, columns, depth, 1, layout_};
    } else {
      right_ = {std::move(product.right), type_, depth, columns, lanes_, layout_};
    }
    if (product.bias)
      bias_.emplace(transposed(std::move(product.bias)), type_, 1, rows, 1, layout_);
  }

  KernelTraits traits() const {
    return {.name = storer_.kernel_name(family_),
            .items = tiling_.item_count(),
            .grain = tiling_.grain(),
            .scratch_bytes = layout_.bytes(),
            .is_parallelisable = true};
  }

  const Storer& storer() const { return storer_; }

  void add_packings(Routine& routine) const {
    if (panels_) panels_->add_packing(routine);
  }

  Block take_tile(Window& window) const { return tiling_.take_tile(window); }

  void compute(const Bindings& bindings, const Block& tile, Storer::Writer& writer,
               std::byte* scratch) const {
    const Target sums{scratch + sums_at_, sums_pitch_, sum_size_};
    const Range rows{tile.batch * rows_ + tile.rows.first, tile.rows.count};
    const Target output = writer.output_at(rows.first, tile.columns.first);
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
      step.depth = depths.count;
      if (skips_store && depths.end() == depth_) step.result = output;
      multiply(step, bindings, {tile.batch, depths, tile.columns}, scratch);
      step.start = sums.read_only();
    }
    if (skips_store) {
      writer.finish(rows, tile.columns);
    } else {
      writer.store(sums.read_only(), rows, tile.columns);
    }
  }

 private:
  bool by_dots() const { return tiling_.method == Method::Dots; }

  Source first_sums(const Bindings& bindings, const Block& tile, std::byte* scratch) const {
    if (!bias_) return zeros();
    return {bias_->fetch(bindings, {tile.batch, {0, 1}, tile.rows}, scratch).data, sum_size_, 0};
  }

  // `step` lacks only its right, which is `block`.
  void multiply(Multiplication step, const Bindings& bindings, const Block& block,
                std::byte* scratch) const {
    if (!panels_) {
      step.right = fetch_right(bindings, block, scratch);
      return (by_dots() ? multiplier_.by_dots : multiplier_.by_panels)(step);
    }
    const std::int64_t width = multiplier_.panel_columns;
    for (std::int64_t done = 0; done < block.columns.count; done += width) {
      const Range columns{block.columns.first + done, std::min(width, block.columns.count - done)};
      Multiplication panel = step;
      panel.right = panels_->fetch(bindings, {block.batch, block.rows, columns}, scratch);
      panel.start = step.start.from(0, done);
      panel.result = step.result.from(0, done);
      panel.columns = round_up(columns.count, lanes_);
      panel.left_is_cold = done == 0;
      multiplier_.by_panels(panel);
    }
  }

  Source fetch_right(const Bindings& bindings, const Block& block, std::byte* scratch) const {
    if (by_dots()) return right_.fetch(bindings, block.transposed(), scratch).transposed();
    const bool streams = tiling_.method == Method::Streamed && block.columns.count % lanes_ == 0;
    return streams ? right_.fetch(bindings, block, scratch) : right_.pack(bindings, block, scratch);
  }

  std::string family_;
  DataType type_;
  std::int64_t rows_;
  std::int64_t depth_;
  std::int64_t sum_size_;
  Multiplier multiplier_;
  Tiling tiling_;
  std::int64_t lanes_;  // The multiply-add loop takes columns in multiples of this.
  ScratchLayout layout_;
  std::int64_t sums_pitch_;
  std::int64_t sums_at_;
  Storer storer_;
  Packer left_;
  Packer right_;
  std::optional<Panels> panels_;  // In place of right_.
  std::optional<Packer> bias_;
};

// A column of results lies in memory as a row does. So a matrix that lies by columns, times a
// vector, can be streamed as the vector times its transpose.
void orient(Product& product) {
  if (product.columns != 1 || product.bias) return;
  if (product.left->has_dense_rows() || !product.left->has_dense_columns()) return;
  std::swap(product.rows, product.columns);
  product.packs_right_once = false;
  OperandPtr vector = transposed(std::move(product.right));
  product.right = transposed(std::exchange(product.left, std::move(vector)));
}

}  // namespace

Routine prepare_product(std::string_view family, Product product, const KernelSpec& spec) {
  orient(product);
  TileComputer tiles(family, std::move(product), spec);
  Routine routine;
  tiles.add_packings(routine);
  routine.kernels = tiled_routine(std::move(tiles)).kernels;
  return routine;
}

}  // namespace tercet::neon::gemm
