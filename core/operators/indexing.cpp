// The gathers and scatters. A scatter writes where the gather of the same name would read.
#include "core/base/fail.hpp"
#include "core/operators/families.hpp"
#include "core/tensor/view_algebra.hpp"

namespace tercet::operators {
namespace {

/// Where the elements that the indices pick lie in a table. All its views have the picks' shape.
template <class AnyView>
struct Picks {
  AnyView walk;
  std::vector<AnyView> indices{};
  Dims axes{};  ///< Of the table, for each view of indices.
};

// `values` with those in [from, to) replaced by `middle`.
template <class AnyShape>
AnyShape spliced(const AnyShape& values, int from, int to, const AnyShape& middle) {
  AnyShape result = values.slice(0, from);
  for (const auto value : middle) result.push_back(value);
  for (const auto value : values.slice(to, values.size())) result.push_back(value);
  return result;
}

// Picks in which the axes of `positions` replace the table's axes [from, to). The first `shared`
// axes of the table and of `positions` go together.
template <class AnyView>
Picks<AnyView> slices_at(const AnyView& table, int from, int to, const AnyView& positions,
                         int shared) {
  const auto own = positions.shape.slice(shared, positions.rank());
  const auto shape = spliced(table.shape, from, to, own);
  const auto walk = spliced(table.strides, from, to, ShapeIn<AnyView>::filled(own.size(), 0));
  const auto still = ShapeIn<AnyView>::filled(shape.size(), 0);
  const auto steps = spliced(still, from - shared, from + own.size(), positions.strides);
  return {{table.type, shape, walk, table.offset},
          {AnyView{positions.type, shape, steps, positions.offset}},
          {from}};
}

template <class AnyView>
Picks<AnyView> picks_of(const Gather& op, const AnyView& table, const AnyView& indices) {
  const int axis = resolve_axis(op.axis, table.rank());
  return slices_at(table, axis, axis + 1, indices, 0);
}

template <class AnyView>
Picks<AnyView> picks_of(const GatherElements& op, const AnyView& table, const AnyView& indices) {
  const int axis = resolve_axis(op.axis, table.rank());
  bool fits = indices.rank() == table.rank();
  for (int other = 0; fits && other < table.rank(); ++other) {
    fits = other == axis || indices.shape[other] <= table.shape[other];
  }
  if (!fits) {
    reject(
        "indices has shape {}, but data has shape {}; it must have that rank, and may be larger "
        "only along axis {}",
        indices.shape, table.shape, axis);
  }
  AnyView walk{table.type, indices.shape, table.strides, table.offset};
  walk.strides[axis] = 0;
  return {walk, {indices}, {axis}};
}

template <class AnyView>
Picks<AnyView> picks_of(const GatherNd& op, const AnyView& table, const AnyView& indices) {
  const int batch = op.batch_axes;
  if (batch < 0 || batch >= indices.rank() || batch >= table.rank()) {
    reject("data and indices have ranks {} and {}, which must be above the {} batch axes",
           table.rank(), indices.rank(), batch);
  }
  if (indices.shape.slice(0, batch) != table.shape.slice(0, batch)) {
    reject("indices has shape {}, but data has shape {}; their {} batch axes must be equal",
           indices.shape, table.shape, batch);
  }
  const std::int64_t depth = Extent(indices.shape.back()).pinned();
  if (depth < 1 || depth > table.rank() - batch) {
    reject("indices has shape {}, but data has shape {}; its last extent must be 1 to {}",
           indices.shape, table.shape, table.rank() - batch);
  }
  const int last = indices.rank() - 1;
  const AnyView first{indices.type, indices.shape.slice(0, last), indices.strides.slice(0, last),
                      indices.offset};
  Picks<AnyView> picks = slices_at(table, batch, batch + static_cast<int>(depth), first, batch);
  for (int k = 1; k < depth; ++k) {
    AnyView next = picks.indices.back();
    next.offset += indices.strides[last];
    picks.indices.push_back(next);
    picks.axes.push_back(batch + k);
  }
  return picks;
}

// The shape of what `op` picks from inputs 0 and 1.
template <class Op>
Shape picked_shape(const Op& op, Infos inputs) {
  expect_type("indices", inputs[1].type, kIndexTypes);
  const auto picks = picks_of(op, SymbolicView::dense(inputs[0]), SymbolicView::dense(inputs[1]));
  check_info(picks.walk.info());
  for (const std::int64_t axis : picks.axes) {
    if (picks.walk.size() == 0 || inputs[0].shape[static_cast<int>(axis)] > 0) continue;
    reject("data has shape {}, so every index along axis {} is out of range", inputs[0].shape,
           axis);
  }
  return picks.walk.shape;
}

// Coalesces the picks together with `values`, which are what is gathered or scattered.
Indexing normal_form(Picks<View>& picks, View& values, const View& table) {
  std::vector<View> views = picks.indices;
  views.push_back(picks.walk);
  views.push_back(values);
  if (coalesce(views, 0, values.rank()) == 0) {
    for (View& view : views) view = {view.type, {1}, {0}, view.offset};
  }
  values = views.back();
  Indexing indexing{views[picks.indices.size()].strides, {}, {}};
  views.resize(picks.indices.size());
  picks.indices = std::move(views);
  for (const std::int64_t axis : picks.axes) {
    indexing.extents.push_back(table.shape[static_cast<int>(axis)]);
    indexing.strides.push_back(table.strides[static_cast<int>(axis)]);
  }
  return indexing;
}

// Its inputs are `first`, from operator input `source`, and then the indices, from input 1.
Launch indexed_launch(Primitive primitive, const View& first, int source, std::vector<View> indices,
                      const View& output) {
  std::vector<int> sources(indices.size() + 1, 1);
  sources[0] = source;
  indices.insert(indices.begin(), first);
  return {{std::move(primitive), std::move(indices), output}, std::move(sources)};
}

template <class Op>
SymbolicInfo infer_gather(const Op& op, Infos inputs) {
  expect_input_count(inputs, 2);
  return {inputs[0].type, picked_shape(op, inputs)};
}

template <class Op>
Launches lower_gather(const Op& op, Views inputs, View output) {
  Picks<View> picks = picks_of(op, inputs[0], inputs[1]);
  const Indexing data = normal_form(picks, output, inputs[0]);
  output.strides = View::dense(output.info()).strides;
  return only(
      indexed_launch(GatherPrimitive{data}, inputs[0], 0, std::move(picks.indices), output));
}

TypeSet types_for(ScatterOp op) {
  switch (op) {
    case ScatterOp::Replace: return kAllTypes;
    case ScatterOp::Add:
    case ScatterOp::Multiply: return kFixedSize;
    case ScatterOp::Min:
    case ScatterOp::Max: return kOrdered;
  }
  reject("there is no ScatterOp {}", static_cast<int>(op));
}

template <class Op>
SymbolicInfo infer_scatter(const Op& gather, ScatterOp op, Infos inputs) {
  expect_input_count(inputs, 3);
  expect_type("data", inputs[0].type, types_for(op));
  expect_same_type("updates", inputs[2].type, "data", inputs[0].type);
  const Shape shape = picked_shape(gather, inputs);
  if (inputs[2].shape != shape) {
    reject("updates has shape {}, but for data {} and indices {} it must be {}", inputs[2].shape,
           inputs[0].shape, inputs[1].shape, shape);
  }
  return inputs[0];
}

template <class Op>
Launches lower_scatter(const Op& gather, ScatterOp op, Views inputs, const View& output) {
  Launches launches = only(copy_launch(inputs[0], 0, output));
  View updates = inputs[2];
  if (updates.size() == 0) return launches;
  const View table{output.type, output.shape, View::dense(output.info()).strides, output.offset};
  Picks<View> picks = picks_of(gather, table, inputs[1]);
  const Indexing places = normal_form(picks, updates, table);
  launches.push_back(
      indexed_launch(ScatterPrimitive{places, op}, updates, 2, std::move(picks.indices), table));
  return launches;
}

}  // namespace

SymbolicInfo infer(const Gather& op, Infos inputs) { return infer_gather(op, inputs); }
SymbolicInfo infer(const GatherElements& op, Infos inputs) { return infer_gather(op, inputs); }
SymbolicInfo infer(const GatherNd& op, Infos inputs) { return infer_gather(op, inputs); }

Launches lower(const Gather& op, Views inputs, const View& output) {
  return lower_gather(op, inputs, output);
}
Launches lower(const GatherElements& op, Views inputs, const View& output) {
  return lower_gather(op, inputs, output);
}
Launches lower(const GatherNd& op, Views inputs, const View& output) {
  return lower_gather(op, inputs, output);
}

SymbolicInfo infer(const ScatterElements& op, Infos inputs) {
  return infer_scatter(GatherElements{op.axis}, op.op, inputs);
}
SymbolicInfo infer(const ScatterNd& op, Infos inputs) {
  return infer_scatter(GatherNd{}, op.op, inputs);
}

Launches lower(const ScatterElements& op, Views inputs, const View& output) {
  return lower_scatter(GatherElements{op.axis}, op.op, inputs, output);
}
Launches lower(const ScatterNd& op, Views inputs, const View& output) {
  return lower_scatter(GatherNd{}, op.op, inputs, output);
}

}  // namespace tercet::operators
