// A strided operand beside one of another layout.
#include "api/layouts/conversion.hpp"
#include "api/layouts/grouping.hpp"
#include "api/layouts/operators.hpp"
#include "core/base/fail.hpp"

namespace tercet::layouts {
namespace {

void expect_to_broadcast(const Dims& shape, const TensorInfo& model) {
  bool fits = shape.size() <= model.shape.size();
  for (int i = 1; fits && i <= shape.size(); ++i) {
    const std::int64_t own = shape[shape.size() - i];
    const std::int64_t wanted = model.shape[model.shape.size() - i];
    fits = own == 1 || own == wanted || wanted == kRagged;
  }
  if (!fits) reject("shape {} does not broadcast to {}", shape, model);
}

Tensor arrange_in_lanes(AttributeReader& attributes, const Inputs& in) {
  const std::int64_t channels = required(attributes.integer("channels"), "channels");
  if (shape_of(in[0])[1] == 1) return unsqueeze(in[0], {-1});
  if (shape_of(in[0])[1] != channels)
    reject("shape {} does not broadcast to {} channels", in[0].shape(), channels);
  return in_blocks_of_channels(in[0], required(attributes.integer("block"), "block"));
}

Tensor in_lanes(const Tensor& aligned, const Pattern& pattern) {
  static const Definition definition = definition_by<arrange_in_lanes>("broadcast");
  return compute_composite(
      definition, {{"channels", pattern.shape[0]}, {"block", pattern.block[0]}}, {aligned});
}

// A second input is the offsets of a jagged tensor, whose rows they count.
Tensor arrange_as_table(AttributeReader& attributes, const Inputs& in) {
  const Dims extents = attributes.dims("extents");
  const AxisSet varying(required(attributes.integer("varying"), "varying"));
  Shape shape = shape_of(in[0]);
  Dims others;
  for (int axis = 0; axis < extents.size(); ++axis) {
    const Extent extent = in.size() > 1 && axis == 0 ? count_of(in[1]) - 1 : extents[axis];
    const Extent wanted = !varying[axis] ? 1 : extent == kRagged ? shape[axis] : extent;
    if (shape[axis] != 1 && shape[axis] != wanted)
      reject("shape {} must have extent {} on axis {}", in[0].shape(), wanted, axis);
    shape[axis] = wanted;
    if (!varying[axis]) others.push_back(axis);
  }
  const Tensor whole = expand(in[0], shape);
  return others.empty() ? whole : squeeze(whole, others);
}

// The axes in `varying` with the model's extents, and then the dense ones.
Tensor table_of(const Tensor& aligned, const Tensor& model, AxisSet varying) {
  static const Definition definition = definition_by<arrange_as_table>("broadcast");
  const bool counts_rows = model.layout() == Layout::Jagged && varying[0];
  return compute_composite(definition,
                           {{"extents", as_list(pattern_of(model).shape)},
                            {"varying", static_cast<std::int64_t>(varying.to_ulong())}},
                           counts_rows ? Arrays{aligned, model.offsets()} : Arrays{aligned});
}

}  // namespace

Tensor elements_at(const Tensor& x, const Tensor& model) {
  if (x.rank() == 0) return x;
  expect_to_broadcast(x.shape(), model.info());
  const Pattern& pattern = pattern_of(model);
  const Tensor aligned = regrouped(x, 0, Dims::filled(model.rank() - x.rank(), 1), x.rank());
  if (model.layout() == Layout::Mkldnn) return in_lanes(aligned, pattern);

  AxisSet varying;
  for (int axis = model.rank() - x.rank(); axis < pattern.rank(); ++axis) {
    // An example's one row may stand for more.
    const bool may_grow = pattern.shape[axis] == 1 && structure_of(model).is_symbolic();
    varying[axis] = aligned.shape()[axis] != 1 || may_grow;
  }
  Tensor table = table_of(aligned, model, varying);
  if (varying.none()) return table;
  const Tensor places = coordinates_of(structure_of(model), varying, false, values_of(model));
  return shaped_values(pattern, gather_nd(table, places));
}

}  // namespace tercet::layouts
