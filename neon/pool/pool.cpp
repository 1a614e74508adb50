// A window is folded along D, then H, then W. The first two run along whole rows of the input,
// whatever the strides, and leave rows with their padding in place for the third. That order is the
// same with lanes as without, and so are the bits.
#include <cmath>
#include <utility>
#include <vector>

#include "core/base/fail.hpp"
#include "core/kernels/pool_axis.hpp"
#include "core/tensor/types.hpp"
#include "neon/box_reader.hpp"
#include "neon/cpu_features.hpp"
#include "neon/families.hpp"
#include "neon/pool/fold.hpp"
#include "neon/product/matrix.hpp"
#include "neon/worker_kernel.hpp"

namespace tercet::neon {
namespace {

using pooling::Fold;
using product::divide_up;
using product::even_part;
using Interval = PoolAxis::Interval;

constexpr std::int64_t kTileBytes = 12 << 10;      // Of padded rows: they stay in L1.
constexpr std::int64_t kPoolThreadWork = 1 << 15;  // Elements read.

// Outputs that are contiguous: whole rows, or a part of one.
struct Tile {
  std::int64_t image;
  std::int64_t channel;
  std::int64_t z;
  Interval rows;
  Interval columns;
};

// The input that a tile meets, in the computed type: [taps along D, rows, columns * lanes].
struct Patch {
  Interval z_taps;
  Interval rows;
  Interval columns;
  const std::byte* data = nullptr;  // Null if the tile meets only padding.
  std::int64_t z_step = 0;          // In elements.
  std::int64_t row_step = 0;
};

template <class T>
bool is_same_maximum(T value, T maximum) {
  if constexpr (std::floating_point<T>)
    return std::isnan(maximum) ? std::isnan(value) : value >= maximum;
  return value == maximum;
}

DataType computed_type(const PoolPrimitive& pool, const View& input) {
  constexpr std::int64_t kHalfLanes = 8;
  const bool has_half_vectors = input.type == DataType::Float16 && pool.op == PoolOp::Max &&
                                input.shape.back() >= kHalfLanes && cpu_has(CpuFeature::Float16);
  return kHalfFloats.contains(input.type) && !has_half_vectors ? DataType::Float : input.type;
}

class Pooler {
 public:
  Pooler(const PoolPrimitive& pool, const KernelSpec& spec)
      : Pooler(pool, spec, axes_of(pool, spec)) {}

  KernelTraits traits() const {
    const std::int64_t work = depth_.window * height_.window * tile_rows_ * pitch_;
    return {.name = fmt::format("pool_{}", input_.type),
            .items = input_.shape[0] * input_.shape[1] * depth_.outputs * bands_ * strips_,
            .grain = divide_up(kPoolThreadWork, work),
            .scratch_bytes = static_cast<std::size_t>(scratch_bytes_),
            .is_parallelisable = true};
  }

  void run(const Bindings& bindings, Window window, std::byte* scratch) const {
    Tile tile = tile_at(window.begin);
    for (std::int64_t item = window.begin; item < window.end; ++item, advance(tile)) {
      if (item == window.begin || strips_ > 1) write_padding(tile, scratch);
      const Patch patch = read_patch(bindings.inputs[0]->host_data(), tile, scratch);
      fold_height(fold_depth(patch, scratch), tile, scratch);
      finish(patch, tile, address_of(bindings.output->host_data(), tile), scratch);
    }
  }

 private:
  Pooler(const PoolPrimitive& pool, const KernelSpec& spec, const std::array<PoolAxis, 3>& axes)
      : op_(pool.op),
        count_padding_(pool.count_padding),
        input_(spec.inputs[0]),
        output_(spec.output),
        depth_(axes[0]),
        height_(axes[1]),
        width_(axes[2]),
        lanes_(input_.shape.back()),
        type_(computed_type(pool, input_)),
        size_(static_cast<std::int64_t>(size_of(type_))),
        tile_columns_(
            even_part(width_.outputs, divide_up(kTileBytes / size_, lanes_ * width_.stride))),
        strips_(divide_up(width_.outputs, tile_columns_)),
        pitch_(width_.span(tile_columns_) * lanes_),
        tile_rows_(strips_ > 1 ? 1
                               : even_part(height_.outputs,
                                           divide_up(kTileBytes / size_, pitch_ * height_.stride))),
        bands_(divide_up(height_.outputs, tile_rows_)),
        reads_in_place_(input_.type == type_ && has_dense_rows()),
        reader_(input_.type, type_,
                reads_in_place_ ? 0 : std::min(depth_.window, depth_.extent) * plane_capacity()),
        functions_(op_ == PoolOp::Average ? pooling::sum_functions(type_)
                                          : pooling::max_functions(type_)),
        narrow_(input_.type == type_ ? nullptr : convert_function(type_, input_.type)) {
    lay_out_scratch();
    if (op_ == PoolOp::Average) count_columns();
  }

  bool has_dense_rows() const {
    return (lanes_ == 1 || input_.strides[5] == 1) &&
           (width_.extent == 1 || input_.strides[4] == lanes_);
  }

  std::int64_t plane_capacity() const {
    return std::min(height_.span(tile_rows_), height_.extent) *
           std::min(pitch_, width_.extent * lanes_);
  }

  void lay_out_scratch() {
    scratch_bytes_ = reader_.scratch_bytes();
    const auto take = [this](std::int64_t elements) {
      return std::exchange(scratch_bytes_, scratch_bytes_ + aligned_size(elements * size_));
    };
    plane_at_ = take(depth_.window > 1 ? plane_capacity() : 0);
    padded_at_ = take(tile_rows_ * pitch_ + 1);
    folded_at_ = take(tile_rows_ * tile_columns_ * lanes_);
    divided_at_ = take(tile_rows_ * tile_columns_ * lanes_);
  }

  std::int64_t count_of(const PoolAxis& axis, std::int64_t output) const {
    return axis.taps_within(output, axis.counted(count_padding_)).size();
  }

  void count_columns() {
    std::vector<std::int64_t> counts;
    for (std::int64_t x = 0; x < width_.outputs; ++x) {
      counts.insert(counts.end(), lanes_, count_of(width_, x));
    }
    column_counts_.resize(counts.size() * size_);
    convert_function(DataType::Int64, type_)(counts.data(), column_counts_.data(), counts.size());
  }

  Interval rows_from(std::int64_t y) const {
    return {y, std::min(y + tile_rows_, height_.outputs)};
  }
  Interval columns_from(std::int64_t x) const {
    return {x, std::min(x + tile_columns_, width_.outputs)};
  }

  Tile tile_at(std::int64_t item) const {
    const std::int64_t plane = item / (strips_ * bands_);
    const std::int64_t volume = plane / depth_.outputs;
    return {volume / input_.shape[1], volume % input_.shape[1], plane % depth_.outputs,
            rows_from(item / strips_ % bands_ * tile_rows_),
            columns_from(item % strips_ * tile_columns_)};
  }

  // Spares small images the divisions of tile_at().
  void advance(Tile& tile) const {
    tile.columns = columns_from(tile.columns.end == width_.outputs ? 0 : tile.columns.end);
    if (tile.columns.begin != 0) return;
    tile.rows = rows_from(tile.rows.end == height_.outputs ? 0 : tile.rows.end);
    if (tile.rows.begin != 0 || ++tile.z < depth_.outputs) return;
    tile.z = 0;
    if (++tile.channel < input_.shape[1]) return;
    tile.channel = 0;
    ++tile.image;
  }

  template <class Byte>
  static Byte* address_in(Byte* data, const View& view, const Tile& tile, std::int64_t z,
                          std::int64_t y, std::int64_t x) {
    const Dims& strides = view.strides;
    const std::int64_t index = view.offset + tile.image * strides[0] + tile.channel * strides[1] +
                               z * strides[2] + y * strides[3] + x * strides[4];
    return data + index * static_cast<std::int64_t>(size_of(view.type));
  }

  std::byte* address_of(std::byte* output, const Tile& tile) const {
    return address_in(output, output_, tile, tile.z, tile.rows.begin, tile.columns.begin);
  }

  static Interval met_by(const PoolAxis& axis, Interval outputs) {
    return axis.inside(axis.position(outputs.begin), axis.span(outputs.size()));
  }

  Patch read_patch(const std::byte* input, const Tile& tile, std::byte* scratch) const {
    Patch patch{depth_.taps_inside(tile.z), met_by(height_, tile.rows),
                met_by(width_, tile.columns)};
    if (patch.z_taps.size() == 0 || patch.rows.size() == 0 || patch.columns.size() == 0) {
      return patch;
    }
    patch.data = address_in(input, input_, tile, depth_.position(tile.z, patch.z_taps.begin),
                            patch.rows.begin, patch.columns.begin);
    patch.z_step = input_.strides[2] * depth_.dilation;
    patch.row_step = input_.strides[3];
    if (reads_in_place_) return patch;
    patch.data = reader_.read(
        patch.data, {patch.z_step, patch.row_step, input_.strides[4], input_.strides[5]},
        {patch.z_taps.size(), patch.rows.size(), patch.columns.size(), lanes_}, scratch);
    patch.row_step = patch.columns.size() * lanes_;
    patch.z_step = patch.rows.size() * patch.row_step;
    return patch;
  }

  // Only the padding needs it, since the rest is written over.
  void write_padding(const Tile& tile, std::byte* scratch) const {
    const std::int64_t span = width_.span(tile.columns.size());
    const Interval inside = met_by(width_, tile.columns);
    const std::int64_t before =
        inside.size() == 0 ? span : inside.begin - width_.position(tile.columns.begin);
    for (const Interval part : {Interval{0, before}, Interval{before + inside.size(), span}}) {
      functions_.fold({.to = scratch + padded_at_ + part.begin * lanes_ * size_,
                       .rows = tile_rows_,
                       .length = part.size() * lanes_,
                       .to_step = pitch_});
    }
  }

  Patch fold_depth(Patch patch, std::byte* scratch) const {
    if (patch.data == nullptr || patch.z_taps.size() == 1) return patch;
    const std::int64_t length = patch.columns.size() * lanes_;
    functions_.fold({patch.data, scratch + plane_at_, patch.rows.size(), length, patch.row_step,
                     length, patch.z_taps.size(), patch.z_step});
    patch.data = scratch + plane_at_;
    patch.row_step = length;
    return patch;
  }

  // Rows that have the same taps inside the input go in one call.
  void fold_height(const Patch& plane, const Tile& tile, std::byte* scratch) const {
    if (plane.columns.size() == 0) return;
    const std::int64_t indent =
        (plane.columns.begin - width_.position(tile.columns.begin)) * lanes_;
    for (std::int64_t y = tile.rows.begin; y < tile.rows.end;) {
      const Interval taps = height_.taps_inside(y);
      Fold fold{.to = scratch + padded_at_ + ((y - tile.rows.begin) * pitch_ + indent) * size_,
                .length = plane.columns.size() * lanes_,
                .from_step = height_.stride * plane.row_step,
                .to_step = pitch_,
                .tap_step = height_.dilation * plane.row_step};
      if (plane.data != nullptr && taps.size() > 0) {
        fold.taps = taps.size();
        fold.from = plane.data +
                    (height_.position(y, taps.begin) - plane.rows.begin) * plane.row_step * size_;
      }
      for (++y; y < tile.rows.end && height_.taps_inside(y) == taps; ++y) ++fold.rows;
      functions_.fold(fold);
    }
  }

  void fold_width(const Tile& tile, std::byte* to, const std::byte* scratch) const {
    const std::int64_t length = tile.columns.size() * lanes_;
    Fold fold{scratch + padded_at_,    to, tile.rows.size(), length, pitch_, length, width_.window,
              width_.dilation * lanes_};
    if (lanes_ == 1 || width_.stride == 1) {
      fold.spacing = width_.stride;
      return functions_.fold(fold);
    }
    fold.rows = tile.columns.size();
    fold.length = fold.to_step = lanes_;
    fold.from_step = width_.stride * lanes_;
    for (std::int64_t row = 0; row < tile.rows.size(); ++row) {
      functions_.fold(fold);
      fold.from += pitch_ * size_;
      fold.to += length * size_;
    }
  }

  void divide(const Tile& tile, const std::byte* sums, std::byte* to) const {
    const std::int64_t length = tile.columns.size() * lanes_;
    const std::byte* counts = column_counts_.data() + tile.columns.begin * lanes_ * size_;
    const std::int64_t z_count = count_of(depth_, tile.z);
    for (std::int64_t y = tile.rows.begin; y < tile.rows.end; ++y) {
      const std::int64_t at = (y - tile.rows.begin) * length * size_;
      functions_.divide(sums + at, counts, z_count * count_of(height_, y), to + at, length);
    }
  }

  void finish(const Patch& patch, const Tile& tile, std::byte* output, std::byte* scratch) const {
    std::byte* const folded = scratch + folded_at_;
    std::byte* const result = narrow_ == nullptr ? output : scratch + divided_at_;
    fold_width(tile, op_ == PoolOp::Max ? result : folded, scratch);
    if (op_ == PoolOp::ArgMax) {
      return find_maxima(patch, tile, folded, reinterpret_cast<std::int64_t*>(output));
    }
    if (op_ == PoolOp::Average) divide(tile, folded, result);
    if (narrow_ != nullptr)
      narrow_(result, output, tile.rows.size() * tile.columns.size() * lanes_);
  }

  void find_maxima(const Patch& patch, const Tile& tile, const std::byte* maxima,
                   std::int64_t* to) const {
    switch (type_) {
      case DataType::Float:
        return find_each(patch, tile, reinterpret_cast<const float*>(maxima), to);
      case DataType::Double:
        return find_each(patch, tile, reinterpret_cast<const double*>(maxima), to);
      default: return find_each(patch, tile, reinterpret_cast<const std::uint8_t*>(maxima), to);
    }
  }

  // The taps go from the last to the first, so that the first maximum is the one that stays.
  template <class T>
  void find_each(const Patch& patch, const Tile& tile, const T* maxima, std::int64_t* to) const {
    const std::int64_t length = tile.columns.size() * lanes_;
    std::fill_n(to, tile.rows.size() * length, -1);
    if (patch.data == nullptr) return;
    for (std::int64_t y = tile.rows.begin; y < tile.rows.end; ++y, maxima += length, to += length) {
      const Interval y_taps = height_.taps_inside(y);
      for (std::int64_t i = patch.z_taps.end - 1; i >= patch.z_taps.begin; --i) {
        for (std::int64_t j = y_taps.end - 1; j >= y_taps.begin; --j) {
          const std::int64_t row = height_.position(y, j);
          const T* values = reinterpret_cast<const T*>(patch.data) +
                            (i - patch.z_taps.begin) * patch.z_step +
                            (row - patch.rows.begin) * patch.row_step;
          const std::int64_t line = depth_.position(tile.z, i) * height_.extent + row;
          find_in_line(values, (line * width_.extent + patch.columns.begin) * lanes_,
                       width_.position(tile.columns.begin) - patch.columns.begin,
                       patch.columns.size(), std::span(maxima, length), to);
        }
      }
    }
  }

  // `values` has `count` columns, and starts at `position`. The first window starts at column
  // `start`.
  template <class T>
  void find_in_line(const T* values, std::int64_t position, std::int64_t start, std::int64_t count,
                    std::span<const T> maxima, std::int64_t* to) const {
    const std::int64_t lanes = lanes_;
    const std::int64_t step = width_.stride * lanes;
    for (std::int64_t tap = width_.window - 1; tap >= 0; --tap) {
      for (std::int64_t lane = 0; lane < lanes; ++lane) {
        std::int64_t at = (start + tap * width_.dilation) * lanes + lane;
        for (std::int64_t i = lane; i < std::ssize(maxima) && at < count * lanes;
             i += lanes, at += step) {
          if (at < 0) continue;
          const std::int64_t is_found = -std::int64_t{is_same_maximum(values[at], maxima[i])};
          to[i] ^= (to[i] ^ (position + at)) & is_found;  // A branch would be hard to predict.
        }
      }
    }
  }

  PoolOp op_;
  bool count_padding_;
  View input_;
  View output_;
  PoolAxis depth_;
  PoolAxis height_;
  PoolAxis width_;
  std::int64_t lanes_;
  DataType type_;  // That is computed in.
  std::int64_t size_;

  std::int64_t tile_columns_;
  std::int64_t strips_;  // Tiles along W.
  std::int64_t pitch_;   // The elements in a padded row.
  std::int64_t tile_rows_;
  std::int64_t bands_;  // Tiles along H.

  bool reads_in_place_;
  BoxReader reader_;
  pooling::FoldFunctions functions_;
  ConvertFunction narrow_;
  std::vector<std::byte> column_counts_;  // For each element of an output row.

  std::int64_t plane_at_ = 0;
  std::int64_t padded_at_ = 0;
  std::int64_t folded_at_ = 0;
  std::int64_t divided_at_ = 0;
  std::int64_t scratch_bytes_ = 0;
};

}  // namespace

Routine prepare(const PoolPrimitive& pool, const KernelSpec& spec) {
  Routine routine;
  routine.kernels.push_back(kernel_of(Pooler(pool, spec)));
  return routine;
}

}  // namespace tercet::neon
