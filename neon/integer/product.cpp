// The bytes are multiplied as they are, and the zero points a and b taken off afterwards:
//   sum((l - a) * (r - b)) = sum(l * r) - b * (sum(l) - depth * a) - a * sum(r).
#include "neon/integer/product.hpp"

#include <fmt/core.h>

#include <utility>

#include "neon/gemm/tiling.hpp"
#include "neon/integer/factors.hpp"
#include "neon/integer/output.hpp"

namespace tercet::neon::integer {
namespace {

using gemm::Block;
using gemm::Range;
using gemm::round_up;

constexpr std::int64_t kSumBytes = 4;

// A panel fits the first-level cache, and all three blocks the second.
gemm::Blocking blocking_for(const Multiplier& multiplier) {
  const std::int64_t strip = multiplier.strip_rows;
  const std::int64_t panel = multiplier.panel_columns;
  if (panel > 16) return {{strip, 48, 384}, {panel, 64, 256}, kMaxBlockDepth / 2};
  return {{strip, 48, 260}, {panel, 32, 128}, kMaxBlockDepth};
}

FactorSpec factor_spec(const Side& side, gemm::OperandPtr values, std::int64_t lines,
                       std::int64_t depth, const KernelSpec& spec) {
  return {side.input, spec.inputs[side.input].type, std::move(values),     lines,
          depth,      side.constant_batches,        side.has_channel_words};
}

// The zero point and the sum of each of a tile's rows, or of its columns.
class LineTerms {
 public:
  struct Arrays {
    bool has_one_zero_point() const { return std::equal(zeros + 1, zeros + count, zeros); }
    bool has_no_zero_point() const { return zeros[0] == 0 && has_one_zero_point(); }

    /// Turns each sum into its product with -`zero_point`.
    const std::byte* corrections_for(std::uint32_t zero_point) const {
      for (std::uint32_t& sum : std::span(sums, count)) sum *= 0 - zero_point;
      return reinterpret_cast<const std::byte*>(sums);
    }

    std::uint32_t* zeros;
    std::uint32_t* sums;
    std::int64_t count;
  };

  LineTerms(Side side, const KernelSpec& spec, std::int64_t lines, gemm::ScratchLayout& layout)
      : capacity_(round_up(lines, kLineUnit)),
        at_(layout.reserve(2 * capacity_ * kSumBytes)),
        zero_points_(std::move(side.zero_points), spec.inputs[side.input].type, 1, lines, 1,
                     layout) {}

  /// The zero points plus `shift`, and sums of zero.
  Arrays start(const Bindings& bindings, std::int64_t batch, Range lines, std::uint32_t shift,
               std::byte* scratch) const {
    const auto* given = reinterpret_cast<const std::uint32_t*>(
        zero_points_.fetch(bindings, {batch, {0, 1}, lines}, scratch).data);
    auto* zeros = reinterpret_cast<std::uint32_t*>(scratch + at_);
    std::fill_n(zeros, 2 * capacity_, 0);
    for (std::int64_t i = 0; i < lines.count; ++i) zeros[i] = given[i] + shift;
    return {zeros, zeros + capacity_, lines.count};
  }

 private:
  std::int64_t capacity_;
  std::int64_t at_;
  gemm::Packer zero_points_;
};

class TileComputer {
 public:
  TileComputer(std::string_view family, gemm::Product product, Side left, Side right,
               const KernelSpec& spec)
      : name_(fmt::format("{}_{}", family, multiplier_.name)),
        rows_(product.rows),
        depth_(product.depth),
        tiling_(product, blocking_for(multiplier_)),
        sums_pitch_(gemm::row_pitch(tiling_.tile_columns * kSumBytes)),
        sums_at_(layout_.reserve(tiling_.tile_rows * sums_pitch_)),
        output_(spec, product.columns, sums_pitch_, tiling_.tile_rows * tiling_.tile_columns,
                layout_),
        left_(factor_spec(left, std::move(product.left), rows_, depth_, spec), tiling_.tile_rows,
              tiling_.block_depth, layout_),
        right_(factor_spec(right, std::move(product.right), product.columns, depth_, spec),
               multiplier_, tiling_.block_depth, tiling_.tile_columns, layout_),
        row_terms_(std::move(left), spec, tiling_.tile_rows, layout_),
        column_terms_(std::move(right), spec, tiling_.tile_columns, layout_) {}

  KernelTraits traits() const {
    return {.name = output_.kernel_name(name_),
            .items = tiling_.item_count(),
            .grain = tiling_.grain(),
            .scratch_bytes = layout_.bytes(),
            .is_parallelisable = true};
  }

  std::vector<Packing> packings() const {
    std::vector<Packing> all;
    for (const std::optional<Packing>& packing : {left_.packing(), right_.packing()}) {
      if (packing) all.push_back(*packing);
    }
    return all;
  }

  const gemm::Storer& storer() const { return output_.storer(); }

  Block take_tile(Window& window) const { return tiling_.take_tile(window); }

  void compute(const Bindings& bindings, const Block& tile, gemm::Storer::Writer& writer,
               std::byte* scratch) const {
    const auto rows = row_terms_.start(bindings, tile.batch, tile.rows, left_.shift(), scratch);
    const auto columns =
        column_terms_.start(bindings, tile.batch, tile.columns, right_.shift(), scratch);
    const bool needs_row_sums = !columns.has_no_zero_point();
    const bool needs_column_sums = !rows.has_no_zero_point();
    // Weights seldom have a zero point. Then a single term is left, and the sums start from it.
    const bool starts_by_row =
        left_.is_constant() && !needs_column_sums && columns.has_one_zero_point();
    const bool starts_by_column =
        right_.is_constant() && !needs_row_sums && rows.has_one_zero_point();
    const auto first_sums = [&]() -> gemm::Source {
      if (starts_by_row) return {rows.corrections_for(columns.zeros[0]), kSumBytes, 0};
      if (starts_by_column) return {columns.corrections_for(rows.zeros[0]), 0, kSumBytes};
      return gemm::zeros();
    };

    const gemm::Target sums{scratch + sums_at_, sums_pitch_, kSumBytes};
    for (std::int64_t k = 0; k < depth_; k += tiling_.block_depth) {
      const Range depths{k, std::min(tiling_.block_depth, depth_ - k)};
      const auto panels = right_.fetch(bindings, {tile.batch, depths, tile.columns},
                                       needs_column_sums ? columns.sums : nullptr, scratch);
      const gemm::Source left = left_.fetch(bindings, {tile.batch, tile.rows, depths}, rows.sums,
                                            needs_row_sums, scratch);
      multiplier_.multiply({.left = left,
                            .right = panels.data,
                            .panel_step = panels.step,
                            .sums = sums,
                            .start = k == 0 ? first_sums() : sums.read_only(),
                            .rows = tile.rows.count,
                            .columns = tile.columns.count,
                            .words = gemm::divide_up(depths.count, kWordBytes)});
    }
    if (!starts_by_row && !starts_by_column) correct(sums, rows, columns);
    output_.store(bindings, writer, sums.read_only(),
                  {tile.batch * rows_ + tile.rows.first, tile.rows.count}, tile.columns);
  }

 private:
  void correct(const gemm::Target& sums, const LineTerms::Arrays& rows,
               const LineTerms::Arrays& columns) const {
    for (std::int64_t i = 0; i < rows.count; ++i) {
      rows.sums[i] -= static_cast<std::uint32_t>(depth_) * rows.zeros[i];
    }
    loops_.correct(
        {sums, rows.sums, rows.zeros, columns.zeros, columns.sums, rows.count, columns.count});
  }

  Multiplier multiplier_ = best_multiplier();
  Loops loops_ = loops();
  std::string name_;
  std::int64_t rows_;
  std::int64_t depth_;
  gemm::Tiling tiling_;
  gemm::ScratchLayout layout_;
  std::int64_t sums_pitch_;
  std::int64_t sums_at_;
  Output output_;
  LeftFactor left_;
  RightFactor right_;
  LineTerms row_terms_;
  LineTerms column_terms_;
};

}  // namespace

Routine prepare_product(std::string_view family, gemm::Product product, Side left, Side right,
                        const KernelSpec& spec) {
  TileComputer tiles(family, std::move(product), std::move(left), std::move(right), spec);
  std::vector<Packing> packings = tiles.packings();
  Routine routine = gemm::tiled_routine(std::move(tiles));
  routine.packings = std::move(packings);
  return routine;
}

}  // namespace tercet::neon::integer
