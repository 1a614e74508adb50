// The reference for blocked convolution: the plain one, between two rearrangements.
#include "conformance/reference/families.hpp"

namespace tercet::conformance {
namespace {

// Where element `index` of a plain tensor of `shape` lies when its channels are in blocks.
std::int64_t blocked_index(std::int64_t index, const Dims& shape, std::int64_t block) {
  const std::int64_t pixels = shape.slice(2, shape.size()).product();
  const std::int64_t blocks = (shape[1] + block - 1) / block;
  const std::int64_t channel = index / pixels % shape[1];
  const std::int64_t image = index / pixels / shape[1];
  return ((image * blocks + channel / block) * pixels + index % pixels) * block + channel % block;
}

Array unblocked(const Array& x, std::int64_t channels) {
  Dims shape = x.shape().slice(0, x.rank() - 1);
  shape[1] = channels;
  Array plain(TensorInfo{x.type(), shape});
  for (std::int64_t i = 0; i < plain.size(); ++i) {
    plain.copy_element(i, x, blocked_index(i, shape, x.shape().back()));
  }
  return plain;
}

}  // namespace

Expected evaluate(const BlockedConvolution& op, const Inputs& inputs) {
  Inputs plain_inputs = inputs;
  plain_inputs[0] = unblocked(inputs[0], inputs[1].shape()[1] * op.options.groups);
  const Expected plain = evaluate(op.options, plain_inputs);

  Dims shape = plain.values.shape();
  shape[1] = (shape[1] + op.block - 1) / op.block;
  shape.push_back(op.block);
  Expected expected{Array(TensorInfo{plain.values.type(), shape}), Rule::Sum};
  expected.unrounded.resize(expected.values.size());
  expected.margins.resize(expected.values.size());
  expected.pinned.resize(expected.values.size(), true);  // The spare lanes stay so.
  for (std::int64_t i = 0; i < plain.values.size(); ++i) {
    const std::int64_t place = blocked_index(i, plain.values.shape(), op.block);
    expected.values.copy_element(place, plain.values, i);
    expected.unrounded[place] = plain.unrounded[i];
    expected.margins[place] = plain.margins[i];
    expected.pinned[place] = plain.pinned[i];
  }
  return expected;
}

}  // namespace tercet::conformance
