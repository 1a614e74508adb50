#include "neon/rows/row_tiling.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "neon/product/matrix.hpp"
#include "neon/scratch.hpp"

namespace tercet::neon {
namespace {

using product::divide_up;

// Terms that fit L1 with their results, and that fit L2.
constexpr std::int64_t kSmallTile = 4096;
constexpr std::int64_t kLargeTile = 32768;
// Below this, combining a vector's lanes costs more than transposing the rows.
constexpr std::int64_t kShortRow = 32;
// Fewer columns than this at a time defeat the prefetcher.
constexpr std::int64_t kWideTile = 64;
// Some ten microseconds of work.
constexpr std::int64_t kGrainTerms = 16384;

class RowKernel final : public DeviceKernel {
 public:
  RowKernel(KernelTraits traits, const RowTiling& tiling, bool items_are_rows, TileWork work)
      : DeviceKernel(std::move(traits)),
        tiling_(tiling),
        items_are_rows_(items_are_rows),
        work_(std::move(work)) {}

  void run(const Bindings& bindings, Window window, std::span<std::byte> scratch) const override {
    const auto rows_from = [this](std::int64_t first, std::int64_t end) {
      return Window{first, std::min(first + tiling_.tile_rows, end)};
    };
    if (items_are_rows_) {
      for (std::int64_t row = window.begin; row < window.end; row += tiling_.tile_rows) {
        work_(bindings, {rows_from(row, window.end), {0, tiling_.length}}, scratch.data());
      }
      return;
    }
    for (std::int64_t item = window.begin; item < window.end; ++item) {
      const std::int64_t chunk = item % tiling_.chunks;
      const Window rows = rows_from(item / tiling_.chunks * tiling_.tile_rows, tiling_.rows);
      work_(bindings, {rows, tiling_.terms_of(chunk), chunk}, scratch.data());
    }
  }

 private:
  RowTiling tiling_;
  bool items_are_rows_;
  TileWork work_;
};

}  // namespace

RowTiling RowTiling::by_rows(std::int64_t rows, std::int64_t length) {
  return {.rows = rows,
          .length = length,
          .tile_rows = std::clamp<std::int64_t>(kSmallTile / length, 1, rows),
          .chunks = length <= kLargeTile ? 1 : divide_up(length, kSmallTile)};
}

RowTiling RowTiling::of(const View& x, int term_rank) {
  const int kept_rank = x.rank() - term_rank;
  const std::int64_t rows = x.shape.slice(0, kept_rank).product();
  const std::int64_t length = x.size() / rows;
  const bool has_close_rows = rows >= kMostLanes &&
                              std::abs(x.strides[kept_rank - 1]) < std::abs(x.strides.back()) &&
                              std::abs(x.strides.back()) > 1;
  if (length >= kShortRow && !has_close_rows) return by_rows(rows, length);

  const bool is_long = length * kMostLanes > kLargeTile;
  const std::int64_t chunks = is_long ? divide_up(length, kLargeTile / kWideTile) : 1;
  const std::int64_t terms = divide_up(length, chunks);
  const std::int64_t width = std::max(kSmallTile / terms, std::min(kWideTile, kLargeTile / terms));
  return {rows, length, true, std::min(rows, width / kMostLanes * kMostLanes), chunks};
}

std::int64_t RowTiling::buffer_bytes(DataType lanes) const {
  const std::int64_t width = by_columns ? column_pitch(tile_rows) : tile_rows;
  return aligned_size(width * divide_up(length, chunks) *
                      static_cast<std::int64_t>(size_of(lanes)));
}

std::unique_ptr<DeviceKernel> make_tile_kernel(std::string name, const RowTiling& tiling,
                                               std::size_t scratch_bytes, TileWork work) {
  if (tiling.chunks == 1) {
    return make_row_kernel(std::move(name), tiling, tiling.length, scratch_bytes, std::move(work));
  }
  const std::int64_t tile_terms = tiling.tile_rows * tiling.terms_of(0).size();
  KernelTraits traits{.name = std::move(name),
                      .items = divide_up(tiling.rows, tiling.tile_rows) * tiling.chunks,
                      .grain = divide_up(kGrainTerms, tile_terms),
                      .scratch_bytes = scratch_bytes,
                      .is_parallelisable = true};
  return std::make_unique<RowKernel>(std::move(traits), tiling, false, std::move(work));
}

std::unique_ptr<DeviceKernel> make_row_kernel(std::string name, const RowTiling& tiling,
                                              std::int64_t terms, std::size_t scratch_bytes,
                                              TileWork work) {
  KernelTraits traits{.name = std::move(name),
                      .items = tiling.rows,
                      .grain = std::max(kGrainTerms / terms, tiling.tile_rows),
                      .scratch_bytes = scratch_bytes,
                      .is_parallelisable = true};
  return std::make_unique<RowKernel>(std::move(traits), tiling, true, std::move(work));
}

}  // namespace tercet::neon
