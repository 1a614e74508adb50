// In general the zero points are taken off first, which leaves 16-bit values and weights. Where
// sdot can be used, the values stay bytes.
#include "neon/integer/depthwise.hpp"

#include <numeric>
#include <vector>

#include "neon/gemm/planes.hpp"
#include "neon/gemm/tiled_kernel.hpp"
#include "neon/integer/factors.hpp"
#include "neon/integer/output.hpp"

namespace tercet::neon::integer {
namespace {

using gemm::Planes;

// Bytes in scratch memory, and their differences from a zero point.
class Differences {
 public:
  Differences(DataType type, std::int64_t count, gemm::ScratchLayout& layout)
      : flip_(flip_between(type, /*to_signed=*/false)),
        count_(gemm::round_up(count, kLineUnit)),
        bytes_at_(layout.reserve(count_)),
        differences_at_(layout.reserve(count_ * std::int64_t{sizeof(std::int16_t)})) {}

  std::byte* bytes(std::byte* scratch) const { return scratch + bytes_at_; }

  /// Makes the bytes signed, in place. Returns what that makes of `zero_point`.
  std::int8_t make_signed(std::byte zero_point, const Loops& loops, std::byte* scratch) const {
    const std::uint8_t flip = flip_ ^ 0x80;
    if (flip != 0) loops.flip_and_sum(bytes(scratch), count_, flip);
    return static_cast<std::int8_t>(zero_point ^ std::byte{flip});
  }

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

// A filter's taps, in runs of up to three that read adjacent values.
class Triples {
 public:
  Triples(std::span<const std::int32_t> offsets, gemm::ScratchLayout& layout) {
    std::vector<std::int32_t> taps(offsets.size());
    std::iota(taps.begin(), taps.end(), 0);
    std::ranges::sort(taps, {}, [&](std::int32_t tap) { return offsets[tap]; });
    for (const std::int32_t tap : taps) {
      if (runs_.empty() || offsets[tap] >= runs_.back().offset + 3) runs_.push_back({offsets[tap]});
      runs_.back().taps[offsets[tap] - runs_.back().offset] = tap;
    }
    at_ = layout.reserve(std::ssize(runs_) * std::int64_t{sizeof(TapTriple)});
  }

  /// In scratch memory. Empty if a weight is too large for a byte. Adds the weights to `total`.
  std::span<const TapTriple> with(const std::int16_t* weights, std::int32_t& total,
                                  std::byte* scratch) const {
    auto* triple = reinterpret_cast<TapTriple*>(scratch + at_);
    for (const Run& run : runs_) {
      *triple = {run.offset, {}};
      for (int i = 0; i < 3; ++i) {
        const std::int32_t weight = run.taps[i] == kNoTap ? 0 : weights[run.taps[i]];
        if (weight < INT8_MIN || weight > INT8_MAX) return {};
        triple->weights[i] = triple->weights[5 + i] = static_cast<std::int8_t>(weight);
        total += weight;
      }
      ++triple;
    }
    return {triple - runs_.size(), triple};
  }

 private:
  static constexpr std::int32_t kNoTap = -1;

  struct Run {
    std::int32_t offset;
    std::array<std::int32_t, 3> taps{kNoTap, kNoTap, kNoTap};
  };

  std::vector<Run> runs_;
  std::int64_t at_ = 0;
};

class TileFilter {
 public:
  TileFilter(const gemm::Geometry& geometry, const KernelSpec& spec)
      : geometry_(geometry),
        planes_(geometry),
        output_(spec, geometry.width.output, sums_pitch(), planes_.tile_size(), layout_),
        filters_(gemm::strided_operand(1, spec.inputs[1], 0)),
        filter_zeros_(spec.inputs[3]),
        values_(geometry.type, planes_.value_count() + kTripleOverrun, layout_),
        weights_(spec.inputs[1].type, geometry.taps(), layout_),
        triples_(planes_.offsets(), layout_),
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
    filter(weights_.from(bindings.inputs[3]->host_data()[zero_at], loops_, scratch),
           geometry_.padding(bindings), planes_.sum_count(tile), scratch);
    output_.store(bindings, writer, {scratch + sums_at_, sums_pitch(), kSumBytes},
                  planes_.output_rows(tile), tile.columns);
  }

 private:
  static constexpr std::int64_t kSumBytes = sizeof(std::int32_t);

  std::int64_t sums_pitch() const { return planes_.pitch() * kSumBytes; }

  void filter(const std::int16_t* weights, std::byte zero_point, std::int64_t count,
              std::byte* scratch) const {
    auto* sums = reinterpret_cast<std::int32_t*>(scratch + sums_at_);
    std::int32_t total = 0;
    std::span<const TapTriple> triples;
    if (loops_.filter_bytes != nullptr) triples = triples_.with(weights, total, scratch);
    if (triples.empty()) {
      return loops_.filter(
          {values_.from(zero_point, loops_, scratch), planes_.offsets(), weights, sums, count});
    }
    const std::int32_t start = -total * values_.make_signed(zero_point, loops_, scratch);
    loops_.filter_bytes({reinterpret_cast<const std::int8_t*>(values_.bytes(scratch)), triples,
                         start, sums, count});
  }

  gemm::Geometry geometry_;
  Planes planes_;
  gemm::ScratchLayout layout_;
  Output output_;
  gemm::OperandPtr filters_;
  View filter_zeros_;
  Differences values_;
  Differences weights_;
  Triples triples_;
  std::int64_t sums_at_;
  Loops loops_ = loops();
};

}  // namespace

Routine prepare_depthwise(const gemm::Geometry& geometry, const KernelSpec& spec) {
  return gemm::tiled_routine(TileFilter(geometry, spec));
}

}  // namespace tercet::neon::integer
