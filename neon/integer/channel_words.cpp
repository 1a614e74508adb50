#include "neon/integer/channel_words.hpp"

#include "neon/integer/factors.hpp"

namespace tercet::neon::integer {
namespace {

constexpr std::int64_t kMostPixelsPerRead = 4;  // A long stride skips most of the copy.

std::int64_t input_pixels(const gemm::Geometry& g) {
  return g.depth.input * g.height.input * g.width.input;
}

// Each work item is one plane of words.
class ChannelWordsKernel final : public DeviceKernel {
 public:
  ChannelWordsKernel(const gemm::Geometry& bytes, const gemm::Geometry& words)
      : DeviceKernel({.name = "interleave_channels",
                      .items = words.images * words.groups * words.group_inputs,
                      .grain = gemm::divide_up(kThreadBytes, words.channel_step),
                      .is_parallelisable = true}),
        bytes_(bytes),
        words_(words) {}

  void run(const Bindings& bindings, Window window,
           std::span<std::byte> /*scratch*/) const override {
    const std::int64_t pixels = input_pixels(bytes_);
    const std::int64_t planes = words_.groups * words_.group_inputs;
    for (std::int64_t item = window.begin; item < window.end; ++item) {
      const gemm::Source from{bytes_.channel(bindings, item / planes, item % planes * kWordBytes),
                              bytes_.channel_step, 1};
      const auto interleave = [&](std::int64_t first, std::int64_t count) {
        loops_.interleave(from.from(0, first), 1, count, std::to_integer<std::uint8_t>(words_.flip),
                          bindings.workspace->host_data() + (item * pixels + first) * kWordBytes);
      };
      interleave(0, pixels - pixels % kLineUnit);
      if (pixels % kLineUnit != 0) interleave(pixels - kLineUnit, kLineUnit);
    }
  }

 private:
  static constexpr std::int64_t kThreadBytes = 1 << 16;

  gemm::Geometry bytes_;
  gemm::Geometry words_;
  Loops loops_ = loops();
};

}  // namespace

// Putting the weights in order repays itself only if it is done once.
bool suits_channel_words(const gemm::Geometry& geometry, const KernelSpec& spec) {
  const View& x = spec.inputs[0];
  const std::int64_t pixels = input_pixels(geometry);
  if (!spec.is_constant(1) || geometry.is_pointwise() || geometry.group_inputs % kWordBytes != 0 ||
      pixels < kLineUnit)
    return false;
  if (pixels / geometry.taps() > kMostPixelsPerRead * geometry.pixels()) return false;
  // A broadcast x may be far larger than its memory.
  const std::optional<View> planes = reshaped(x, {x.shape[0], x.shape[1], pixels});
  return planes && planes->strides[2] == 1 && footprint(x).size() >= x.size();
}

std::unique_ptr<DeviceKernel> channel_words_kernel(const gemm::Geometry& geometry) {
  return std::make_unique<ChannelWordsKernel>(geometry, on_channel_words(geometry));
}

gemm::Geometry on_channel_words(gemm::Geometry geometry) {
  gemm::Geometry& g = geometry;
  g.flip = std::byte{flip_between(g.type, best_multiplier().right_is_signed)};
  g.is_in_workspace = true;
  g.type = DataType::Uint32;
  g.group_inputs /= kWordBytes;
  g.offset = 0;
  std::int64_t step = kWordBytes;
  for (gemm::Axis* axis : {&g.width, &g.height, &g.depth}) {
    axis->step = step;
    step *= axis->input;
  }
  g.channel_step = step;
  g.image_step = step * g.groups * g.group_inputs;
  return g;
}

View in_word_order(View weights) {
  weights.shape[1] /= kWordBytes;
  weights.shape.push_back(kWordBytes);
  weights.strides.push_back(weights.strides[1]);
  weights.strides[1] *= kWordBytes;
  return weights;
}

}  // namespace tercet::neon::integer
