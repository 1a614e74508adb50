// Both functions let Convolution do the work, on the shapes that the tensors would have unblocked.
#include <vector>

#include "core/base/fail.hpp"
#include "core/operators/families.hpp"

namespace tercet::operators {
namespace {

Extent blocks_for(Extent channels, Extent block) {
  return channels == 0 ? 0 : (channels - 1) / block + 1;
}

// The first lane of each block.
View without_lanes(View view) {
  view.shape.erase(view.rank() - 1);
  view.strides.erase(view.strides.size() - 1);
  return view;
}

View with_lanes_of(const View& blocked, View view) {
  view.shape.push_back(blocked.shape.back());
  view.strides.push_back(blocked.strides.back());
  return view;
}

Extent input_channels(const Convolution& options, const Shape& x, const Shape& weights) {
  const Extent lanes = x[1] * x.back();
  const bool is_in_range = options.groups >= 1 && weights[1] <= lanes / options.groups;
  if (!is_in_range || x.back() == 0 || blocks_for(weights[1] * options.groups, x.back()) != x[1]) {
    reject("x has {} blocks of {} channels, but the weights are for {} groups of {}", x[1],
           x.back(), options.groups, weights[1]);
  }
  return weights[1] * options.groups;
}

// With no input to sum over, only the bias is left: whole blocks of it, and then the rest.
Launches blocked_bias_alone(Views inputs, const View& output) {
  Launches launches = only(fill_launch(0, output));
  if (inputs.size() != 3) return launches;
  const int last = output.rank() - 1;
  const auto copy = [&](std::int64_t first, std::int64_t blocks, std::int64_t lanes) {
    if (blocks * lanes == 0) return;
    Dims shape = Dims::filled(last, 1);
    shape[0] = blocks;
    shape.back() = lanes;
    const View bias = sliced(inputs[2], 0, first * output.shape.back(), blocks * lanes);
    launches.push_back(copy_launch(*reshaped(bias, shape), 2,
                                   sliced(sliced(output, 1, first, blocks), last, 0, lanes)));
  };
  const std::int64_t whole_blocks = inputs[2].size() / output.shape.back();
  copy(0, whole_blocks, output.shape.back());
  copy(whole_blocks, 1, inputs[2].size() % output.shape.back());
  return launches;
}

}  // namespace

SymbolicInfo infer(const BlockedConvolution& op, Infos inputs) {
  expect_input_count(inputs, 2, 4);
  const bool is_integer = inputs.size() == 4;
  if (!is_integer)
    expect_type("x", inputs[0].type, {DataType::Float, DataType::Float16, DataType::BFloat16});
  const Shape& x = inputs[0].shape;
  const Shape& weights = inputs[1].shape;
  if (x.size() < 4 || x.size() > 6 || weights.size() != x.size() - 1) {
    reject("x has shape {} and weights have shape {}; x must have rank 4 to 6, and they one less",
           x, weights);
  }
  std::vector<SymbolicInfo> plain(inputs.begin(), inputs.end());
  plain[0].shape.erase(x.size() - 1);
  plain[0].shape[1] = input_channels(op.options, x, weights);
  SymbolicInfo output =
      is_integer ? infer(IntegerConvolution{op.options}, plain) : infer(op.options, plain);
  if (op.block != 4 && op.block != 8 && op.block != 16 &&
      (op.block != output.shape[1] || op.block == 0))
    reject("block is {}; it must be 4, 8, 16 or all {} channels", op.block, output.shape[1]);
  output.shape[1] = blocks_for(output.shape[1], op.block);
  output.shape.push_back(op.block);
  return output;
}

Launches lower(const BlockedConvolution& op, Views inputs, const View& output) {
  if (inputs[0].size() == 0) return blocked_bias_alone(inputs, output);
  std::vector<View> plain(inputs.begin(), inputs.end());
  plain[0] = without_lanes(inputs[0]);
  const bool is_integer = inputs.size() == 4;
  Launches launches = is_integer
                          ? lower(IntegerConvolution{op.options}, plain, without_lanes(output))
                          : lower(op.options, plain, without_lanes(output));
  KernelSpec& spec = launches[0].spec;
  if (!is_integer)
    spec.primitive = BlockedConvolutionPrimitive{std::get<ConvolutionPrimitive>(spec.primitive)};
  spec.inputs[0] = with_lanes_of(inputs[0], spec.inputs[0]);
  spec.output = *reshaped(output, with_lanes_of(output, spec.output).shape);
  return launches;
}

}  // namespace tercet::operators
