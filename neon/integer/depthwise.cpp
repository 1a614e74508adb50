// The zero points are taken off first, which leaves 16-bit values and weights.
#include "neon/integer/depthwise.hpp"

#include "neon/gemm/planes.hpp"
#include "neon/gemm/tiled_kernel.hpp"
#include "neon/integer/output.hpp"

namespace tercet::neon::integer {
namespace {

using gemm::Planes;

// Bytes in scratch memory, and their differences from a zero point.
class Differences {
 public:
  Differences(DataType type, std::int64_t count, gemm::ScratchLayout& layout)
      : flip_(type == DataType::Int8 ? 0x80 : 0),
        count_(gemm::round_up(count, kLineUnit)),
        bytes_at_(layout.reserve(count_)),
        differences_at_(layout.reserve(count_ * std::int64_t{sizeof(std::int16_t)})) {}

  std::byte* bytes(std::byte* scratch) const { return scratch + bytes_at_; }

  const std::int16_t* from(std::byte zero_point, const Loops& loops, std::byte* scratch) const {
    auto* differences = reinterpret_cast<std::int16_t*>(scratch + differences_at_);
    loops.subtract(bytes(scratch), count_, zero_point, flip_, differences);
    return differences;
  }

 private:
  std::uint8_t flip_;
  std::int64_t count_;
  std::int64_t bytes_at_;
  std::int64_t differences_at_;
};

class TileFilter {
 public:
  TileFilter(const gemm::Geometry& geometry, const KernelSpec& spec)
      : geometry_(geometry),
        planes_(geometry),
        output_(spec, geometry.width.output, sums_pitch(), planes_.tile_size(), layout_),
        filters_(gemm::strided_operand(1, spec.inputs[1], 0)),
        filter_zeros_(spec.inputs[3]),
        values_(geometry.type, planes_.value_count(), layout_),
        weights_(spec.inputs[1].type, geometry.taps(), layout_),
        sums_at_(layout_.reserve(planes_.most_sums() * kSumBytes)) {}

  KernelTraits traits() const {
    return planes_.traits(output_.kernel_name("integer_depthwise_convolution"), layout_.bytes());
  }

  const gemm::Storer& storer() const { return output_.storer(); }

  Planes::Tile take_tile(Window& window) const { return planes_.take_tile(window); }

  void compute(const Bindings& bindings, const Planes::Tile& tile, gemm::Storer::Writer& writer,
               std::byte* scratch) const {
    filters_->gather(bindings, {0, {tile.channel, 1}, {0, geometry_.taps()}},
                     {weights_.bytes(scratch), 0, 1});
    planes_.gather(bindings, tile, values_.bytes(scratch));
    const std::int64_t zero_at = filter_zeros_.offset + tile.channel * filter_zeros_.strides[0];
    loops_.filter(
        {.values = values_.from(geometry_.padding(bindings), loops_, scratch),
         .offsets = planes_.offsets(),
         .weights = weights_.from(bindings.inputs[3]->host_data()[zero_at], loops_, scratch),
         .sums = reinterpret_cast<std::int32_t*>(scratch + sums_at_),
         .count = planes_.sum_count(tile)});
    output_.store(bindings, writer, {scratch + sums_at_, sums_pitch(), kSumBytes},
                  planes_.output_rows(tile), tile.columns);
  }

 private:
  static constexpr std::int64_t kSumBytes = sizeof(std::int32_t);

  std::int64_t sums_pitch() const { return planes_.pitch() * kSumBytes; }

  gemm::Geometry geometry_;
  Planes planes_;
  gemm::ScratchLayout layout_;
  Output output_;
  gemm::OperandPtr filters_;
  View filter_zeros_;
  Differences values_;
  Differences weights_;
  std::int64_t sums_at_;
  Loops loops_ = loops();
};

}  // namespace

Routine prepare_depthwise(const gemm::Geometry& geometry, const KernelSpec& spec) {
  return gemm::tiled_routine(TileFilter(geometry, spec));
}

}  // namespace tercet::neon::integer
