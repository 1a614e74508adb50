// A product whose left is x and whose right is the weights, so that a row of a tile is four
// channels of one pixel. Sums run in the order of gemm/convolution.cpp, and are cut in the same
// places.
#include <algorithm>
#include <array>
#include <optional>
#include <utility>
#include <vector>

#include "core/fail.hpp"
#include "shaders/gemm/packing.hpp"
#include "shaders/gemm/sliding.hpp"

namespace tercet::shaders {
namespace {

using gemm::Access;

// The weights are [z, y, x, channel, output].
constexpr int kWeightChannel = 3;
constexpr int kWeightOutput = 4;

constexpr std::int64_t kMaxChannels = (std::int64_t{1} << 31) - 32;

View pixels_first(const View& blocked) { return permuted(blocked, {0, 2, 3, 4, 1, 5}); }

class BlockedPlanner {
 public:
  BlockedPlanner(const ConvolutionPrimitive& options, const KernelSpec& spec,
                 const GpuLimits& limits, const KernelShape& shape)
      : options_(options),
        limits_(limits),
        input_(pixels_first(spec.inputs[0])),
        weights_(permuted(spec.inputs[1], {2, 3, 4, 1, 0})),
        output_(pixels_first(spec.output)) {
    if (std::max(outputs(), input_.shape[kBlock] * input_.shape[kLane]) > kMaxChannels) {
      fail(ErrorCode::Unsupported, "a GPU takes up to {} channels in blocks", kMaxChannels);
    }
    if (const std::int64_t block = output_.shape[kLane]; block != 4 && block != 8 && block != 16)
      fail(ErrorCode::Unsupported, "a GPU gives blocks of 4, 8 or 16 channels, not of {}", block);
    if (spec.inputs.size() > 2) bias_ = spec.inputs[2];
    if (spec.is_constant(1)) packed_ = gemm::pack_rows(1, spec.constants[1], weights_, limits);
    if (packed_) weights_ = packed_->view;
    flatten_if_pointwise();
    for (int axis = 0; axis < 3; ++axis) {
      sliding_.emplace_back(options, axis, input_.shape[kZ + axis], weights_.shape[axis],
                            output_.shape[kZ + axis]);
    }
    choose_axes();
    variant_ = {.type = input_.type,
                .left = has_input_quads() ? Access::AlongDepth : Access::Scalars,
                .right = packed_ ? Access::AcrossLines : Access::Scalars,
                .store = FusedCode::for_store(spec, limits),
                .group_size = shape.group_size};
    if (can_take_wide_tiles()) {
      variant_.tiles_down = shape.tile.rows / 4;
      variant_.tiles_across = shape.tile.columns / 4;
    } else if (shape.tile != TileShape()) {
      fail(ErrorCode::Unsupported, "this convolution has only tiles of 4 x 4");
    }
    gemm::check_sums_keep_their_order(spec, limits);
  }

  Plan plan() const {
    Shader shader = gemm::product_shader(
        lanes_share_input() ? "convolution" : "depthwise_convolution", variant_, "blocked");
    shader.name = "blocked_" + shader.name;
    shader.text = fmt::format("#define HAS_INPUT_QUADS {:d}\n{}", has_input_quads(), shader.text);
    shader.buffers.emplace_back("bias");
    const auto describe = [this](const Box& box) { return launch_of(box); };
    Plan plan = gemm::product_plan(make_pass(std::move(shader), axes_, describe, limits_), output_,
                                   variant_);
    if (packed_) plan.packings.push_back(packed_->packing);
    return plan;
  }

 private:
  // The axes of the work. x and the output have the first five, and then their lanes.
  enum WorkIndex : std::uint8_t { kImage, kZ, kY, kX, kBlock, kChannel, kTapZ, kTapY, kTapX };
  static constexpr int kLane = kBlock + 1;

  std::int64_t outputs() const { return weights_.shape[kWeightOutput]; }
  std::int64_t group_outputs() const { return outputs() / options_.groups; }
  std::int64_t group_inputs() const { return weights_.shape[kWeightChannel]; }

  // Whether the four channels of a tile are always of one group.
  bool lanes_share_input() const { return options_.groups == 1 || group_outputs() % 4 == 0; }

  bool has_input_quads() const {
    const bool are_aligned = lanes_share_input() ? options_.groups == 1 || group_inputs() % 4 == 0
                                                 : group_inputs() == 1 && group_outputs() == 1;
    View elements = input_;
    elements.type = DataType::Float;  // Four 16-bit floats load at once, too.
    return are_aligned && input_.shape[kLane] % 4 == 0 &&
           gemm::has_vectors(elements, kLane, axes_[kChannel]);
  }

  bool can_take_wide_tiles() const {
    return options_.groups == 1 && packed_ && has_input_quads() && group_inputs() % 4 == 0 &&
           input_.shape[kLane] == 4 && output_.shape[kLane] == 4;
  }

  // One long line fills tiles whatever the image's width.
  void flatten_if_pointwise() {
    for (int axis = 0; axis < 3; ++axis) {
      if (weights_.shape[axis] != 1 || options_.strides[axis] != 1 ||
          options_.pads_begin[axis] != 0 || output_.shape[kZ + axis] != input_.shape[kZ + axis]) {
        return;
      }
    }
    const auto flattened = [](const View& view) {
      const Dims& shape = view.shape;
      return reshaped(view, {shape[kImage], 1, 1, shape.slice(kZ, kBlock).product(), shape[kBlock],
                             shape[kLane]});
    };
    const std::optional<View> input = flattened(input_);
    const std::optional<View> output = flattened(output_);
    if (!input || !output) return;
    input_ = *input;
    output_ = *output;
  }

  void choose_axes() {
    const auto granule = [this](std::initializer_list<std::int64_t> strides) {
      return gemm::granule(strides, input_.type, limits_);
    };
    for (int axis = kImage; axis <= kBlock; ++axis) axes_[axis].extent = output_.shape[axis];
    const std::int64_t x_stride = std::min(options_.strides[2], input_.shape[kX]);
    axes_[kX].granule = granule({input_.strides[kX] * x_stride});

    Dims terms = weights_.shape.slice(0, kWeightChannel);
    terms.insert(0, group_inputs());
    const std::int64_t input_stride = input_.strides[input_.shape[kLane] % 4 == 0 ? kLane : kBlock];
    std::ranges::copy(
        gemm::term_axes(terms, granule({input_stride, weights_.strides[kWeightChannel]})),
        axes_.begin() + kChannel);
  }

  Range outputs_of(const Box& box) const {
    const std::int64_t block = output_.shape[kLane];
    const std::int64_t first = box[kBlock].begin * block;
    return {first, std::min(box[kBlock].count * block, outputs() - first)};
  }

  // From the first channel that the box's first group reads to the last of its last group.
  Range input_blocks(const Box& box) const {
    const auto block_of = [this](std::int64_t output, std::int64_t channel) {
      return (output / group_outputs() * group_inputs() + channel) / input_.shape[kLane];
    };
    const Range own = outputs_of(box);
    const Range& channels = box[kChannel];
    const std::int64_t first = block_of(own.begin, channels.begin);
    const std::int64_t last =
        block_of(own.begin + own.count - 1, channels.begin + channels.count - 1);
    return {first, last + 1 - first};
  }

  gemm::ProductPart part_of(const Box& box) const {
    Box input_ranges{box[kImage]};
    for (int axis = 0; axis < 3; ++axis) {
      input_ranges.push_back(sliding_[axis].bound(box[kZ + axis], box[kTapZ + axis]));
    }
    input_ranges.push_back(input_blocks(box));
    // The taps stand where a product has its three axes of batches.
    const std::array weight_ranges{box[kTapZ], box[kTapY], box[kTapX], box[kChannel],
                                   outputs_of(box)};
    gemm::ProductPart part{.left = {0, within(input_, input_ranges)},
                           .right = {1, within(weights_, weight_ranges)},
                           .result = within(output_, std::span(box).first(kChannel)),
                           .batch_rank = kX};
    gemm::set_terms(part, std::span(box).subspan(kChannel), std::span(axes_).subspan(kChannel));
    return part;
  }

  void add_channels(Parameters& parameters, const Box& box) const {
    parameters.add("first_output", outputs_of(box).begin);
    parameters.add("outputs", outputs_of(box).count);
    parameters.add("output_weight_stride", weights_.strides[kWeightOutput]);
    parameters.add_divisor("group_outputs_divisor", group_outputs());
    parameters.add("group_inputs", group_inputs());
    parameters.add("first_channel",
                   box[kChannel].begin - input_blocks(box).begin * input_.shape[kLane]);
    gemm::add_count(parameters, "input_block", input_.shape[kLane]);
    parameters.add("lane_stride", input_.strides[kLane]);
  }

  Launch launch_of(const Box& box) const {
    const gemm::ProductPart part = part_of(box);
    Launch launch = gemm::product_launch(part, output_, variant_);
    Parameters& parameters = launch.parameters;
    for (int axis = 0; axis < 3; ++axis) {
      sliding_[axis].add_to(parameters, box[kZ + axis], box[kTapZ + axis],
                            input_.strides[kZ + axis], weights_.strides[axis]);
    }
    gemm::add_count(parameters, "planes", box[kZ].count);
    gemm::add_count(parameters, "height", box[kY].count);
    parameters.add("image_stride", input_.strides[kImage]);
    add_channels(parameters, box);

    // Without a bias, the weights are bound in its place and not read.
    const Range own = outputs_of(box);
    launch.operands.push_back(bias_ ? Operand{2, within(*bias_, {&own, 1})} : part.right);
    parameters.add("has_bias", bias_ ? 1 : 0);
    parameters.add("bias_stride", bias_ ? bias_->strides[0] : 0);
    return launch;
  }

  ConvolutionPrimitive options_;
  GpuLimits limits_;
  View input_;
  View weights_;
  View output_;
  std::optional<View> bias_;
  std::optional<gemm::PackedFactor> packed_;
  std::vector<gemm::SlidingAxis> sliding_;
  std::array<WorkAxis, kTapX + 1> axes_{};
  gemm::Variant variant_;
};

}  // namespace

Plan prepare(const BlockedConvolutionPrimitive& convolution, const KernelSpec& spec,
             const GpuLimits& limits, const KernelShape& shape) {
  return BlockedPlanner(convolution.options, spec, limits, shape).plan();
}

}  // namespace tercet::shaders
