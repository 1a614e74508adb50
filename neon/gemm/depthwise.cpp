#include "neon/gemm/depthwise.hpp"

#include <optional>

#include "neon/gemm/packer.hpp"
#include "neon/gemm/planes.hpp"
#include "neon/gemm/tiled_kernel.hpp"

namespace tercet::neon::gemm {
namespace {

class TileFilter {
 public:
  TileFilter(const Geometry& geometry, const KernelSpec& spec)
      : planes_(geometry),
        storer_(spec, geometry.width.output, sums_pitch(), planes_.tile_size(), layout_) {
    values_at_ = layout_.reserve(planes_.value_count() * sizeof(float));
    gathered_at_ = values_at_;
    if (geometry.type != DataType::Float) {
      widen_ = convert_function(geometry.type, DataType::Float);
      gathered_at_ = layout_.reserve(planes_.value_count() * size_of(geometry.type));
    }
    sums_at_ = layout_.reserve(planes_.most_sums() * sizeof(float));
    weights_ = {
        strided_operand(1, spec.inputs[1], 0), geometry.type, 1, geometry.taps(), 1, layout_};
    if (spec.inputs.size() > 2) {
      bias_.emplace(strided_operand(2, spec.inputs[2], 0), geometry.type, 1, 1, 1, layout_);
    }
  }

  KernelTraits traits() const {
    return planes_.traits(storer_.kernel_name("depthwise_convolution"), layout_.bytes());
  }

  const Storer& storer() const { return storer_; }

  Planes::Tile take_tile(Window& window) const { return planes_.take_tile(window); }

  void compute(const Bindings& bindings, const Planes::Tile& tile, Storer::Writer& writer,
               std::byte* scratch) const {
    planes_.gather(bindings, tile, scratch + gathered_at_);
    if (widen_ != nullptr) {
      widen_(scratch + gathered_at_, scratch + values_at_, planes_.value_count());
    }

    const auto channel_row = [&](const Packer& packer, std::int64_t count) {
      const Source row = packer.fetch(bindings, {0, {tile.channel, 1}, {0, count}}, scratch);
      return reinterpret_cast<const float*>(row.data);
    };
    filter_({.values = reinterpret_cast<const float*>(scratch + values_at_),
             .offsets = planes_.offsets(),
             .weights = channel_row(weights_, std::ssize(planes_.offsets())),
             .start = bias_ ? *channel_row(*bias_, 1) : 0.0F,
             .sums = reinterpret_cast<float*>(scratch + sums_at_),
             .count = planes_.sum_count(tile)});

    writer.store({scratch + sums_at_, sums_pitch(), sizeof(float)}, planes_.output_rows(tile),
                 tile.columns);
  }

 private:
  std::int64_t sums_pitch() const { return planes_.pitch() * std::int64_t{sizeof(float)}; }

  Planes planes_;
  ScratchLayout layout_;
  Storer storer_;
  FilterFunction filter_ = filter_function();
  ConvertFunction widen_ = nullptr;
  Packer weights_;
  std::optional<Packer> bias_;

  std::int64_t gathered_at_ = 0;
  std::int64_t values_at_ = 0;
  std::int64_t sums_at_ = 0;
};

}  // namespace

bool suits_depthwise(const Geometry& geometry) {
  return sum_type(geometry.type) == DataType::Float && Planes::suit(geometry);
}

Routine prepare_depthwise(const Geometry& geometry, const KernelSpec& spec) {
  return tiled_routine(TileFilter(geometry, spec));
}

}  // namespace tercet::neon::gemm
