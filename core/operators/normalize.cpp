// Softmax, log-softmax, and layer and RMS normalisation.
#include <cmath>

#include "core/base/fail.hpp"
#include "core/operators/families.hpp"
#include "core/operators/rows.hpp"

namespace tercet::operators {
namespace {

bool is_norm(NormalizeOp op) {
  switch (op) {
    case NormalizeOp::Softmax:
    case NormalizeOp::LogSoftmax: return false;
    case NormalizeOp::LayerNorm:
    case NormalizeOp::RmsNorm: return true;
  }
  reject("NormalizeOp has no value {}", static_cast<int>(op));
}

std::bitset<kMaxRank> normalized_axes(const Normalize& op, int rank) {
  return op.axes.empty() ? std::bitset<kMaxRank>().set() : resolve_axes(op.axes, rank);
}

void expect_parameter(std::string_view name, const SymbolicInfo& parameter, const SymbolicInfo& x) {
  expect_same_type(name, parameter.type, "x", x.type);
  if (broadcast_shapes(parameter.shape, x.shape) != x.shape) {
    reject("{} has shape {}; it must broadcast to x's shape, {}", name, parameter.shape, x.shape);
  }
}

}  // namespace

SymbolicInfo infer(const Normalize& op, Infos inputs) {
  expect_input_count(inputs, 1, is_norm(op.op) ? 3 : 1);
  const SymbolicInfo& x = inputs[0];
  expect_type("x", x.type, kFloats);
  normalized_axes(op, x.shape.size());
  if (is_norm(op.op) && (!std::isfinite(op.epsilon) || op.epsilon < 0)) {
    reject("epsilon is {}; it must be finite and not negative", op.epsilon);
  }
  if (inputs.size() > 1) expect_parameter("scale", inputs[1], x);
  if (inputs.size() > 2) expect_parameter("bias", inputs[2], x);
  return x;
}

Launches lower(const Normalize& op, Views inputs, const View& output) {
  std::vector<View> views;
  std::vector<int> sources;
  for (const View& input : inputs) {
    sources.push_back(static_cast<int>(views.size()));
    views.push_back(broadcast_to(input, output.shape));
  }
  views.push_back(output);

  const int kept_rank = arrange_as_rows(views, normalized_axes(op, output.rank()));
  if (coalesce(views, kept_rank, views[0].rank()) == 0) {
    for (View& view : views) {
      view.shape.push_back(1);
      view.strides.push_back(1);
    }
  }
  const View rows = views.back();
  views.pop_back();
  const NormalizePrimitive primitive{op.op, rows.rank() - kept_rank, op.epsilon};
  return only({{primitive, std::move(views), rows}, std::move(sources)});
}

}  // namespace tercet::operators
