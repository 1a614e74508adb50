// The driver of every product but the depthwise ones. Winograd's convolution shares its inner
// loops.
#include "neon/product/product.hpp"

#include "core/kernels/product_type.hpp"
#include "core/tensor/types.hpp"
#include "neon/product/left_factor.hpp"
#include "neon/product/multiplier.hpp"
#include "neon/product/tiling.hpp"
#include "neon/product/zero_points.hpp"
#include "neon/strided_copy.hpp"

namespace tercet::neon::product {
namespace {

Method choose_method(const Product& product, const ProductKernel& kernel) {
  constexpr std::int64_t kFewLines = 4;
  constexpr std::int64_t kLeastDotDepth = 16;
  constexpr std::int64_t kMostStreamedRows = 12;
  const Operand& right = *product.right.values;
  const bool is_narrow = product.columns() < std::min(kernel.lanes, kFewLines + 1);
  const bool is_flat =
      product.rows() <= kFewLines && right.has_dense_columns() && !product.packs_right_once;
  if (kernel.multiply_by_dots != nullptr && !product.windows && product.depth >= kLeastDotDepth &&
      (is_narrow || is_flat))
    return Method::Dots;
  if (product.packs_right_once) return Method::Prepacked;
  const bool can_stream = kernel.arithmetic != Arithmetic::Bytes && right.has_dense_rows() &&
                          size_of(product.right.type) == size_of(kernel.right);
  return can_stream && product.rows() <= kMostStreamedRows ? Method::Streamed : Method::Packed;
}

Scheme scheme_for(const Product& product, const KernelSpec& spec) {
  const ProductKernel& kernel = *find_product_kernel(arithmetic_of(spec));
  const std::int64_t run_length =
      product.windows ? window_run_length(*product.windows) : product.depth;
  Scheme scheme(kernel, choose_method(product, kernel), product.depth / run_length, run_length,
                product.columns());
  // A convolution has many rows for each weight, and a small matrix stays in the cache.
  constexpr std::int64_t kLeastNarrowed = 1 << 16;
  scheme.may_narrow = scheme.method == Method::Prepacked && product.right.type == DataType::Float &&
                      std::holds_alternative<MatMulPrimitive>(spec.primitive) &&
                      product.columns() >= kernel.lanes &&
                      product.depth * product.columns() >= kLeastNarrowed;
  return scheme;
}

class ProductDriver {
 public:
  ProductDriver(const Product& product, const KernelSpec& spec)
      : family_(product.family),
        groups_(product.groups),
        right_batches_(product.right_batches),
        scheme_(scheme_for(product, spec)),
        tiling_(product, scheme_),
        left_(product.windows ? window_rows(*product.windows, scheme_, extents(), layout_)
                              : matrix_rows(product.left, scheme_, extents().rows(), layout_)),
        multiplier_(scheme_, {product.right, right_batches_, scheme_, extents().columns, layout_},
                    extents().rows(), extents().columns, layout_),
        zero_points_(zero_points_of(product, spec)),
        output_(spec, product.output, extents(), scheme_.lanes, abilities(), layout_) {
    const DataType sums = scheme_.kernel->sums;
    if (product.column_bias.values)
      column_bias_.emplace(product.column_bias, sums, extents().columns, scheme_.lanes, layout_);
    if (product.row_bias.values) {
      row_bias_.emplace(product.row_bias, sums, extents().rows(), 1, layout_);
      start_at_ = layout_.reserve(extents().rows() * start_pitch() * bytes_of(sums));
    }
  }

  KernelTraits traits() const {
    return {.name = output_.kernel_name(family_, scheme_.kernel->name),
            .items = tiling_.item_count(),
            .grain = tiling_.grain(),
            .scratch_bytes = layout_.bytes(),
            .is_parallelisable = true};
  }

  const Output& output() const { return output_; }

  std::vector<Packing> packings() const {
    if (scheme_.method != Method::Prepacked) return {};
    return {multiplier_.right().packing()};
  }

  void run(const Bindings& bindings, Window window, std::byte* scratch) const {
    Thread thread{bindings.inputs, {output_, bindings, scratch}, scratch};
    while (window.size() > 0) compute(tiling_.take(window), thread);
  }

 private:
  struct Thread {
    Inputs inputs;
    Output::Writer writer;
    std::byte* scratch;
    LeftFactor::Held left{};
    Tile started{};  // Its columns' start is known.
    const std::byte* start = nullptr;
  };

  const TileExtents& extents() const { return tiling_.extents(); }
  std::int64_t start_pitch() const { return scheme_.panels.padded(extents().columns); }
  bool corrects() const { return zero_points_ && !zero_points_->is_in_start(); }

  std::optional<ZeroPoints> zero_points_of(const Product& product, const KernelSpec& spec) {
    if (scheme_.kernel->arithmetic != Arithmetic::Bytes) return std::nullopt;
    return ZeroPoints(product, spec, scheme_, extents(), layout_);
  }

  Abilities abilities() const {
    const ProductKernel& kernel = *scheme_.kernel;
    if (scheme_.method == Method::Dots || corrects()) return {kernel.sums};
    const bool has_whole_vectors = scheme_.panels.columns() % kernel.lanes == 0;
    return {
        kernel.sums,
        std::min(kernel.finishing, has_whole_vectors ? Finishing::AllSteps : Finishing::FloatSteps),
        INT64_MAX};
  }

  void compute(const Tiling::Item& item, Thread& thread) const {
    const Range columns = scheme_.panels.columns_of(item.panels);
    Tile tile = item.rows;
    const std::int64_t group = take_digit(tile.image, groups_);
    tile.columns = {group * scheme_.panels.columns() + columns.first, columns.count};
    const ZeroPoints::Place place{thread.inputs,
                                  item.rows.image,
                                  item.rows.image % right_batches_,
                                  {tile.pixels.first, tile.rows()},
                                  columns};

    const auto left = [&](const DepthBlock& block) {
      const LeftRows rows =
          left_->fetch(thread.inputs, item.rows, block, thread.left, thread.scratch);
      if (corrects()) zero_points_->add_row_sums(rows, block, thread.scratch);
      return rows;
    };
    const Destination destination = thread.writer.destination_of(tile);
    multiplier_.multiply(left, {thread.inputs, place.right_batch, item.panels},
                         start_of(tile, place, thread), destination, thread.scratch);
    if (corrects())
      zero_points_->correct(place, multiplier_.right(), destination.rows, thread.scratch);
    thread.writer.finish(tile);
  }

  Source start_of(const Tile& tile, const ZeroPoints::Place& place, Thread& thread) const {
    const std::int64_t size = bytes_of(scheme_.kernel->sums);
    if (row_bias_) {
      std::byte* const start = thread.scratch + start_at_;
      copy_strided(row_bias_->fetch(thread.inputs, place.left_batch, place.rows, thread.scratch),
                   {1, 0}, start, {start_pitch(), 1}, {place.rows.count, start_pitch()}, size);
      return {start, start_pitch() * size, size};
    }
    if (!column_bias_ && (!zero_points_ || corrects())) return zeros();
    if (thread.started.image != tile.image || thread.started.columns != tile.columns) {
      thread.started = tile;
      thread.start =
          column_bias_
              ? column_bias_->fetch(thread.inputs, place.right_batch, place.columns, thread.scratch)
              : zero_points_->start(place, multiplier_.right(), thread.writer.integer_bias_of(tile),
                                    thread.scratch);
    }
    return {thread.start, 0, size};
  }

  std::string family_;
  std::int64_t groups_;
  std::int64_t right_batches_;
  Scheme scheme_;
  Tiling tiling_;
  ScratchLayout layout_;
  LeftFactorPtr left_;
  TileMultiplier multiplier_;
  std::optional<ZeroPoints> zero_points_;
  Output output_;
  std::optional<ColumnValues> column_bias_;
  std::optional<ColumnValues> row_bias_;
  std::int64_t start_at_ = 0;
};

}  // namespace

Arithmetic arithmetic_of(const KernelSpec& spec) {
  const DataType type = spec.inputs[0].type;
  if (product_type(spec) != type) return Arithmetic::Bytes;
  if (type == DataType::Double) return Arithmetic::Double;
  if (!kFloats.contains(type))
    return size_of(type) == 8 ? Arithmetic::LongWords : Arithmetic::Words;
  const bool is_half =
      type == DataType::Float16 && spec.fast_math.half_arithmetic && cpu_has(CpuFeature::Float16);
  return is_half ? Arithmetic::Half : Arithmetic::Float;
}

Routine prepare_product(const Product& product, const KernelSpec& spec) {
  return routine_of(ProductDriver(product, spec), spec);
}

}  // namespace tercet::neon::product
