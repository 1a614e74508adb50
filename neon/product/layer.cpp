#include "neon/product/layer.hpp"

#include <fmt/core.h>

#include <utility>

namespace tercet::neon::product {
namespace {

KernelSpec with_plain_input(KernelSpec spec, std::int64_t groups) {
  View& x = spec.inputs[0];
  if (x.rank() == kPlainRank || (x.shape[1] > 1 && x.shape.back() > 1)) return spec;
  if (x.shape.back() > 1) x.strides[1] = x.strides.back();
  x.shape[1] = spec.inputs[1].shape[1] * groups;
  x.shape.erase(kPlainRank);
  x.strides.erase(kPlainRank);
  return spec;
}

}  // namespace

View grouped(View view, int axis, std::int64_t groups) {
  view.shape[axis] /= groups;
  view.strides.insert(axis, view.strides[axis] * view.shape[axis]);
  view.shape.insert(axis, groups);
  return view;
}

Layer::Layer(const ConvolutionPrimitive& convolution, KernelSpec given)
    : spec(with_plain_input(std::move(given), convolution.groups)), geometry(convolution, spec) {}

std::string Layer::family(std::string_view kind) const {
  const bool is_blocked = spec.output.rank() > kPlainRank;
  return fmt::format("{}{}convolution",
                     is_integer() ? "integer_"
                     : is_blocked ? "blocked_"
                                  : "",
                     kind);
}

OutputShape Layer::output_shape() const {
  const Geometry& g = geometry;
  return {g.images,        g.depth.output,
          g.height.output, g.width.output,
          g.outputs(),     spec.output.rank() > kPlainRank ? spec.output.shape.back() : 1};
}

Factor Layer::weights(std::int64_t groups) const {
  const View view = grouped(permuted(spec.inputs[1], {0, 2, 3, 4, 1}), 0, groups);
  return {transposed(strided_operand(1, view, 1)), view.type, 1};
}

Factor Layer::per_output(int input, std::int64_t groups) const {
  if (input < 0 || input >= std::ssize(spec.inputs)) return {};
  const View view = grouped(spec.inputs[input], 0, groups);
  return {transposed(strided_operand(input, view, 1)), view.type, input};
}

}  // namespace tercet::neon::product
