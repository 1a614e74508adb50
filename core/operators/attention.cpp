#include <cmath>
#include <numeric>

#include "core/base/fail.hpp"
#include "core/operators/families.hpp"

namespace tercet::operators {
namespace {

void expect_to_broadcast(std::string_view name, const Shape& shape, const Shape& whole) {
  if (broadcast_shapes(shape, whole) != whole)
    reject("{} has shape {}, which does not broadcast to {}", name, shape, whole);
}

}  // namespace

SymbolicInfo infer(const Attention& op, Infos inputs) {
  const bool has_spans = inputs.size() > 3 && inputs.back().type == DataType::Int32;
  expect_input_count(inputs, 3, has_spans ? 5 : 4);
  expect_type("queries", inputs[0].type, {DataType::Float});
  expect_type("keys", inputs[1].type, {DataType::Float, DataType::Float16});
  expect_same_type("values", inputs[2].type, "keys", inputs[1].type);
  if (!std::isfinite(op.scale) || !std::isfinite(op.softcap) || op.softcap < 0)
    reject("scale is {} and softcap {}; both must be finite, and softcap not negative", op.scale,
           op.softcap);
  const Shape& queries = inputs[0].shape;
  const Shape& keys = inputs[1].shape;
  const Shape& values = inputs[2].shape;
  if (queries.size() != 4 || keys.size() != 4 || values.size() != 4 || keys[0] != queries[0] ||
      keys[3] != queries[3] || keys[3] == 0 || values.slice(0, 3) != keys.slice(0, 3)) {
    reject(
        "the queries have shape {}, the keys {} and the values {}; they must be [B, H, S, D], "
        "[B, G, L, D] and [B, G, L, E], with D above 0",
        queries, keys, values);
  }
  if (keys[1] == 0 || queries[1] % keys[1] != 0)
    reject("there are {} heads of queries, which is no multiple of the {} of keys", queries[1],
           keys[1]);
  if (keys[2] > INT32_MAX / 2) reject("there are {} keys; the most is {}", keys[2], INT32_MAX / 2);
  if (inputs.size() > (has_spans ? 4 : 3)) {
    expect_type("the mask", inputs[3].type, {DataType::Float, DataType::Bool});
    expect_to_broadcast("the mask", inputs[3].shape, {queries[0], queries[1], queries[2], keys[2]});
  }
  if (has_spans) expect_to_broadcast("spans", inputs.back().shape, {queries[0], queries[2], 2});
  return {DataType::Float, {queries[0], queries[2], queries[1], values[3]}};
}

Launches lower(const Attention& op, Views inputs, const View& output) {
  const Dims& queries = inputs[0].shape;
  const std::int64_t keys = inputs[1].shape[2];
  if (keys == 0) return only(fill_launch(0, output));
  Launch launch{{AttentionPrimitive{op}, {inputs.begin(), inputs.end()}, output},
                std::vector<int>(inputs.size())};
  std::iota(launch.sources.begin(), launch.sources.end(), 0);
  for (View& view : std::span(launch.spec.inputs).subspan(3)) {
    view = broadcast_to(view, view.type == DataType::Int32
                                  ? Dims{queries[0], queries[2], 2}
                                  : Dims{queries[0], queries[1], queries[2], keys});
  }
  return only(std::move(launch));
}

}  // namespace tercet::operators
