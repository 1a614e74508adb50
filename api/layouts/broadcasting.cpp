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

Tensor in_lanes(const Tensor& aligned, const Pattern& pattern) {
  const auto arrange = [channels = pattern.shape[0], width = pattern.block[0]](const Arrays& in) {
    if (in[0].shape()[1] == 1) return unsqueeze(in[0], {-1});
    if (in[0].shape()[1] != channels)
      reject("shape {} does not broadcast to {} channels", in[0].shape(), channels);
    return in_blocks_of_channels(in[0], width);
  };
  return by_shape("broadcast", {aligned}, arrange);
}

// The axes in `varying` with the model's extents, and then the dense ones.
Tensor table_of(const Tensor& aligned, const Tensor& model, AxisSet varying) {
  const bool counts_rows = model.layout() == Layout::Jagged && varying[0];
  const auto arrange = [=, extents = pattern_of(model).shape](const Arrays& in) {
    Dims shape = in[0].shape();
    Dims others;
    for (int axis = 0; axis < extents.size(); ++axis) {
      const std::int64_t extent = counts_rows && axis == 0 ? in[1].size() - 1 : extents[axis];
      const std::int64_t wanted = !varying[axis] ? 1 : extent == kRagged ? shape[axis] : extent;
      if (shape[axis] != 1 && shape[axis] != wanted)
        reject("shape {} must have extent {} on axis {}", in[0].shape(), wanted, axis);
      shape[axis] = wanted;
      if (!varying[axis]) others.push_back(axis);
    }
    const Tensor whole = expand(in[0], shape);
    return others.empty() ? whole : squeeze(whole, others);
  };
  return by_shape("broadcast", counts_rows ? Arrays{aligned, model.offsets()} : Arrays{aligned},
                  arrange);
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
