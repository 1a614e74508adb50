// Padding as fills and copies. Each axis is cut into stretches that read x evenly, and each choice
// of one stretch per axis is one copy.
#include <algorithm>
#include <array>

#include "core/base/fail.hpp"
#include "core/operators/families.hpp"

namespace tercet::operators {
namespace {

// Up to here, filling the whole output takes less time than more launches would.
constexpr std::int64_t kMostElementsToFillWhole = 1 << 14;

/// `count` steps along one axis, of `from` in x and `to` in the output.
struct Steps {
  std::int64_t count = 1;
  std::int64_t from = 0;
  std::int64_t to = 1;
};

/// Along one axis, a run of elements that starts at `from` in x and `to` in the output, repeated.
struct Stretch {
  std::int64_t from = 0;
  std::int64_t to = 0;
  Steps run{};
  Steps repeats{};
};

using Stretches = std::vector<Stretch>;

/// An axis of the output: padding, what is kept of x, and padding.
struct PaddedAxis {
  std::int64_t before;
  std::int64_t kept;
  std::int64_t after;

  std::int64_t extent() const { return before + kept + after; }
  Stretch middle() const { return {0, before, {kept, 1}}; }
};

// What the negative amounts leave of x.
View cropped(View x, const Pad& op) {
  for (int axis = 0; axis < x.rank(); ++axis) {
    const std::int64_t start = std::max<std::int64_t>(-op.before[axis], 0);
    const std::int64_t stop = x.shape[axis] + std::min<std::int64_t>(op.after[axis], 0);
    x = sliced(x, axis, start, std::max<std::int64_t>(stop - start, 0));
  }
  return x;
}

PaddedAxis padded_axis(const Pad& op, const View& kept, int axis) {
  return {std::max<std::int64_t>(op.before[axis], 0), kept.shape[axis],
          std::max<std::int64_t>(op.after[axis], 0)};
}

// Adds a run that is not empty. One like an earlier run, as the two sides often are, repeats that.
void add_run(Stretches& stretches, const Stretch& next) {
  if (next.run.count <= 0) return;
  for (Stretch& earlier : stretches) {
    if (earlier.repeats.count > 1 || earlier.run.count != next.run.count ||
        earlier.run.from != next.run.from)
      continue;
    earlier.repeats = {2, next.from - earlier.from, next.to - earlier.to};
    return;
  }
  stretches.push_back(next);
}

// Adds what lies within [0, extent) of a run that recurs with `period` in both directions.
void add_periodic(Stretches& stretches, const Stretch& model, std::int64_t period,
                  std::int64_t extent) {
  const auto add_clipped = [&](std::int64_t to) {
    const std::int64_t skipped = std::max<std::int64_t>(-to, 0);
    const std::int64_t count = std::min(model.run.count, extent - to) - skipped;
    add_run(stretches,
            {model.from + skipped * model.run.from, to + skipped, {count, model.run.from}});
  };
  if (model.run.count == 0) return;
  const std::int64_t first = model.to % period;
  const std::int64_t whole = (extent - first - model.run.count + period) / period;
  add_clipped(first - period);
  if (whole == 1) add_clipped(first);
  if (whole > 1) stretches.push_back({model.from, first, model.run, {whole, 0, period}});
  add_clipped(first + whole * period);
}

Stretches edges_of(const PaddedAxis& axis) {
  Stretches edges;
  add_run(edges, {0, 0, {axis.before, 0}});
  add_run(edges, {axis.kept - 1, axis.before + axis.kept, {axis.after, 0}});
  return edges;
}

Stretches stretches_of(const PaddedAxis& axis, PadMode mode) {
  if (axis.kept == 1) return {{0, 0, {axis.extent(), 0}}};
  Stretches stretches;
  if (mode == PadMode::Edge) {
    stretches = edges_of(axis);
    stretches.push_back(axis.middle());
  } else if (mode == PadMode::Wrap) {
    add_periodic(stretches, axis.middle(), axis.kept, axis.extent());
  } else {
    const std::int64_t period = 2 * axis.kept - 2;
    const Stretch mirrored{axis.kept - 2, axis.before + axis.kept, {axis.kept - 2, -1}};
    add_periodic(stretches, axis.middle(), period, axis.extent());
    add_periodic(stretches, mirrored, period, axis.extent());
  }
  return stretches;
}

/// A part of the output, and the part of x that it copies.
using Parts = std::array<View, 2>;

// Narrows both views to a stretch of `axis`. Its repeats become a new axis before that one where
// the rank allows, and parts of their own otherwise.
void add_narrowed(std::vector<Parts>& all, const Parts& parts, int axis, const Stretch& stretch) {
  const auto& [to, from] = parts;
  Steps run = stretch.run;
  Steps repeats = stretch.repeats;
  const auto run_at = [&](std::int64_t repeat) {
    return Parts{sliced(parts[0], axis, stretch.to + repeat * repeats.to, run.count, run.to),
                 sliced(parts[1], axis, stretch.from + repeat * repeats.from, run.count, run.from)};
  };
  Parts narrowed = run_at(0);
  if (repeats.count > 1 && coalesce(narrowed, axis, to.rank()) + axis == kMaxRank) {
    if (run.count < repeats.count) std::swap(run, repeats);  // The same elements, in fewer parts.
    for (std::int64_t repeat = 0; repeat < repeats.count; ++repeat) all.push_back(run_at(repeat));
    return;
  }
  if (repeats.count > 1) {
    for (View& view : narrowed) view.shape.insert(axis, repeats.count);
    narrowed[0].strides.insert(axis, repeats.to * to.strides[axis]);
    narrowed[1].strides.insert(axis, repeats.from * from.strides[axis]);
  }
  all.push_back(narrowed);
}

Launches copies_of(const Pad& op, const View& kept, const View& output) {
  std::vector<Parts> all{{output, kept}};
  // From the last axis, so that a new axis does not renumber those still to come.
  for (int axis = output.rank() - 1; axis >= 0; --axis) {
    std::vector<Parts> narrowed;
    for (const Stretch& stretch : stretches_of(padded_axis(op, kept, axis), op.mode)) {
      for (const Parts& parts : all) add_narrowed(narrowed, parts, axis, stretch);
    }
    all = std::move(narrowed);
  }
  Launches launches;
  for (const auto& [to, from] : all) launches.push_back(copy_launch(from, 0, to));
  return launches;
}

Launches with_constant(const Pad& op, Views inputs, const View& kept, const View& output) {
  const auto fill = [&](const View& to) {
    return inputs.size() == 1 ? fill_launch(0, to)
                              : copy_launch({to.type, {}, {}, inputs[1].offset}, 1, to);
  };
  if (kept.size() == 0) return only(fill(output));
  View middle = output;
  std::vector<Parts> borders;
  for (int axis = 0; axis < output.rank(); ++axis) {
    const PaddedAxis padded = padded_axis(op, kept, axis);
    for (const Stretch& edge : edges_of(padded))
      add_narrowed(borders, {middle, middle}, axis, edge);
    middle = sliced(middle, axis, padded.before, padded.kept);
  }
  if (borders.size() > 1 && output.size() <= kMostElementsToFillWhole) borders = {{output, output}};
  Launches launches;
  for (const Parts& border : borders) launches.push_back(fill(border[0]));
  launches.push_back(copy_launch(kept, 0, middle));
  return launches;
}

void expect_value(const Pad& op, Infos inputs) {
  if (op.mode < PadMode::Constant || op.mode > PadMode::Wrap)
    reject("there is no PadMode {}", static_cast<int>(op.mode));
  expect_input_count(inputs, 1, op.mode == PadMode::Constant ? 2 : 1);
  if (inputs.size() == 2) {
    expect_same_type("value", inputs[1].type, "x", inputs[0].type);
    if (inputs[1].shape.product() != 1)
      reject("value has shape {}; it must have one element", inputs[1].shape);
  } else if (op.mode == PadMode::Constant && inputs[0].type == DataType::String) {
    reject("x holds strings, which have no zero; give a value to pad with");
  }
}

}  // namespace

SymbolicInfo infer(const Pad& op, Extents extents, Infos inputs) {
  expect_value(op, inputs);
  const Shape& shape = inputs[0].shape;
  if (op.before.size() != shape.size() || op.after.size() != shape.size()) {
    reject("the amounts are {} and {}, but x has shape {}; each needs one per axis", op.before,
           op.after, shape);
  }
  SymbolicInfo output = inputs[0];
  bool keeps_some = true;
  for (int axis = 0; axis < shape.size(); ++axis) {
    Extent kept = shape[axis];
    for (const Extent amount : {extents[axis], extents[shape.size() + axis]}) {
      if (amount < -kMaxElements || amount > kMaxElements)
        reject("the amount {} is beyond the limit of {} elements", amount, kMaxElements);
      output.shape[axis] += amount;
      kept += std::min<Extent>(amount, 0);
    }
    if (output.shape[axis] < 0)
      reject("the amounts {} and {} remove more than x's shape, {}", op.before, op.after, shape);
    keeps_some &= kept > 0;
  }
  check_info(output);
  if (op.mode != PadMode::Constant && output.shape.product() > 0 && !keeps_some) {
    reject("x has shape {}, of which the amounts {} and {} leave no element to pad with", shape,
           op.before, op.after);
  }
  return output;
}

Launches lower(const Pad& op, Views inputs, const View& output) {
  const View kept = cropped(inputs[0], op);
  return op.mode == PadMode::Constant ? with_constant(op, inputs, kept, output)
                                      : copies_of(op, kept, output);
}

}  // namespace tercet::operators
