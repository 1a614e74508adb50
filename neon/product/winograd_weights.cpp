#include "neon/product/winograd_weights.hpp"
#include "neon/product/winograd_choice.hpp"

#include <fmt/core.h>

#include <cmath>
#include <cstring>
#include <vector>

namespace tercet::neon::product {
namespace {

// What a filter's tap counts for at a point: the point's power, over the product of its distances
// from the other finite points.
double weight_of_tap(const WinogradAxis& axis, int point, int tap) {
  if (point + 1 == axis.points()) return tap + 1 == axis.taps ? 1 : 0;
  const auto place = [&](int i) {
    return i == 0 ? 0 : axis.point((i - 1) / 2) * (i % 2 == 1 ? 1 : -1);
  };
  double weight = std::pow(place(point), tap);
  for (int other = 0; other + 1 < axis.points(); ++other) {
    if (other != point) weight /= place(point) - place(other);
  }
  return weight;
}

// Multiplies the matrix [points, taps] by the filters of one panel, which are [taps, its elements].
class FilterTransform {
 public:
  FilterTransform(const Layer& layer, const WinogradForm& form, const Scheme& scheme)
      : geometry_(layer.geometry),
        form_(form),
        taps_(std::int64_t{form.down.taps} * form.across.taps),
        points_(form.points()),
        type_(layer.spec.inputs[1].type),
        filters_(strided_operand(1, permuted(layer.spec.inputs[1], {2, 3, 4, 1, 0}), 3)),
        pitch_(row_pitch(scheme.depth.largest_block() * scheme.panels.width() * kFloatBytes) /
               kFloatBytes),
        gathered_(taps_ * pitch_ * size_of(type_)),
        floats_(taps_ * pitch_),
        results_(points_ * kernel_.lanes * kernel_.panel_vectors),
        store_(convert_function(DataType::Float, scheme.kernel->right)) {
    for (int point = 0; point < points_; ++point) {
      rows_.push_back(std::ssize(matrix_) * kFloatBytes);
      for (int tap = 0; tap < taps_; ++tap) {
        const int across = form.across.points();
        matrix_.push_back(
            static_cast<float>(weight_of_tap(form.down, point / across, tap / form.across.taps) *
                               weight_of_tap(form.across, point % across, tap % form.across.taps)));
      }
    }
  }

  // Returns the largest magnitude among them.
  float gather(Inputs constants, const DepthBlock& block, Range columns) {
    const std::int64_t size = bytes_of(type_);
    count_ = block.size() * columns.count;
    for (std::int64_t tap = 0; tap < taps_; ++tap) {
      gather_tap(constants, {tap, block.terms, columns},
                 {&gathered_[tap * pitch_ * size], columns.count * size, size});
    }
    convert_function(type_, DataType::Float)(gathered_.data(), floats_.data(), floats_.size());
    float largest = 0;
    kernel_.winograd->measure({bytes(floats_)}, 1, std::ssize(floats_), &largest);
    return largest;
  }

  // `first` is the panel of the first point, and `step` leads to that of the next.
  void write(const Target& first, std::int64_t step) {
    const std::int64_t width = kernel_.lanes * kernel_.panel_vectors;
    for (std::int64_t next = 0; next < count_; next += width) {
      const std::int64_t count = std::min(width, count_);
      const std::int64_t done = std::min(next, count_ - count);
      const bool is_float = first.column_step == kFloatBytes;
      const Destination results{is_float
                                    ? Target{first.address(0, done), step, kFloatBytes}
                                    : Target{bytes(results_), width * kFloatBytes, kFloatBytes}};
      kernel_.multiply({.left = {bytes(matrix_), rows_, kOneRun, taps_ * kFloatBytes},
                        .right = {bytes(floats_) + done * kFloatBytes, pitch_ * kFloatBytes},
                        .columns = {0, count},
                        .start = zeros(),
                        .carried = {},
                        .destination = &results});
      for (std::int64_t point = 0; !is_float && point < points_; ++point)
        store_(results.rows.address(point), first.address(0, done) + point * step, count);
    }
  }

 private:
  static constexpr std::int64_t kFloatBytes = sizeof(float);

  // The block's batch is a tap of the form, and its rows are folded channels.
  void gather_tap(Inputs constants, const Block& block, const Target& to) const {
    const Geometry& g = geometry_;
    for (std::int64_t done = 0; done < block.rows.count;) {
      std::int64_t rest = block.rows.first + done;
      const std::int64_t channel = take_digit(rest, g.group_inputs);
      const std::int64_t x =
          block.batch % form_.across.taps * g.width.stride + take_digit(rest, g.width.stride);
      const std::int64_t y = block.batch / form_.across.taps + rest;
      const Range channels{channel, std::min(g.group_inputs - channel, block.rows.count - done)};
      if (x < g.width.taps) {
        filters_->gather(constants, {y * g.width.taps + x, channels, block.columns},
                         to.from(done, 0));
      } else {
        std::memset(to.address(done), 0, channels.count * to.row_step);
      }
      done += channels.count;
    }
  }

  static std::byte* bytes(std::vector<float>& floats) {
    return reinterpret_cast<std::byte*>(floats.data());
  }

  const ProductKernel& kernel_ = *find_product_kernel(Arithmetic::Float);
  Geometry geometry_;
  WinogradForm form_;
  std::int64_t taps_;
  std::int64_t points_;
  DataType type_;
  OperandPtr filters_;  // [taps, input channels, output channels]
  std::int64_t pitch_;
  std::int64_t count_ = 0;
  std::vector<std::byte> gathered_;
  std::vector<float> floats_;
  std::vector<float> results_;
  ConvertFunction store_;
  std::vector<float> matrix_;
  std::vector<std::int64_t> rows_;
};

}  // namespace

WinogradWeights::WinogradWeights(const WinogradForm& form, const Scheme& scheme)
    : form_(form), scheme_(scheme), layout_(scheme, form.points(), scheme.kernel->right, 1) {}

Packing WinogradWeights::packing(const Layer& layer) const {
  const auto pack = [*this, layer](HostConstants constants) {
    const float most =
        layout_.type() == DataType::Float ? kLargestWinogradWeight : kLargestHalfWinogradWeight;
    BufferPtr packed = layout_.allocate();
    FilterTransform transform(layer, form_, scheme_);
    bool is_usable = true;
    for (std::int64_t panel = 0; panel < scheme_.panels.count(); ++panel) {
      const Range columns = scheme_.panels.columns_of({panel, 1});
      for (std::int64_t number = 0; number < scheme_.depth.count(); ++number) {
        const DepthBlock block = scheme_.depth.block(number);
        is_usable &= transform.gather(constants, block, columns) <= most;
        const Target first = layout_.panel(packed->host_data(), 0, block, columns);
        transform.write(first,
                        layout_.panel(packed->host_data(), 1, block, columns).data - first.data);
      }
      if (panel % 4 == 3) constants[1]->set_aside();  // To lower the peak of memory.
    }
    *packed->host_data() = std::byte{is_usable};
    return packed;
  };
  return {1,
          fmt::format("{} x {} points at a stride of {}: {}", form_.down.points(),
                      form_.across.points(), layer.geometry.width.stride, layout_.form()),
          pack};
}

}  // namespace tercet::neon::product
