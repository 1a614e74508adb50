// The reference for gathers and scatters, by the coordinates of each element.
#include <complex>
#include <functional>

#include "conformance/reference/families.hpp"
#include "core/tensor/types.hpp"

namespace tercet::conformance {
namespace {

/// The elements of the data that the indices pick, by their row-major numbers.
struct Picks {
  Dims shape;
  std::vector<std::int64_t> numbers{};
};

Dims coordinates_of(std::int64_t number, const Dims& shape) {
  Dims coordinates = shape;
  for (int axis = shape.size() - 1; axis >= 0; --axis) {
    coordinates[axis] = number % shape[axis];
    number /= shape[axis];
  }
  return coordinates;
}

// A negative coordinate counts from the end.
std::int64_t number_of(const Dims& coordinates, const Dims& shape) {
  std::int64_t number = 0;
  for (int axis = 0; axis < shape.size(); ++axis)
    number = number * shape[axis] + (coordinates[axis] + shape[axis]) % shape[axis];
  return number;
}

Dims chained(std::initializer_list<Dims> parts) {
  Dims all;
  for (const Dims& part : parts) {
    for (const std::int64_t value : part) all.push_back(value);
  }
  return all;
}

Dims from_axis(const Dims& values, int axis) { return values.slice(axis, values.size()); }

std::int64_t index_at(const Array& indices, const Dims& coordinates) {
  return static_cast<std::int64_t>(indices.integer(number_of(coordinates, indices.shape())));
}

// `source` gives the coordinates in the data from those in the picks.
Picks pick(const Array& data, const Dims& shape, const std::function<Dims(const Dims&)>& source) {
  Picks picks{shape};
  for (std::int64_t i = 0; i < shape.product(); ++i)
    picks.numbers.push_back(number_of(source(coordinates_of(i, shape)), data.shape()));
  return picks;
}

Picks pick_slices(const Array& data, const Array& indices, int axis) {
  const int after = axis + indices.rank();
  const Dims shape =
      chained({data.shape().slice(0, axis), indices.shape(), from_axis(data.shape(), axis + 1)});
  return pick(data, shape, [&](const Dims& at) {
    return chained(
        {at.slice(0, axis), {index_at(indices, at.slice(axis, after))}, from_axis(at, after)});
  });
}

Picks pick_elements(const Array& data, const Array& indices, int axis) {
  return pick(data, indices.shape(), [&](Dims at) {
    at[from_start(axis, data.rank())] = index_at(indices, at);
    return at;
  });
}

Picks pick_by_tuples(const Array& data, const Array& indices, int batch) {
  const int last = indices.rank() - 1;
  const int depth = static_cast<int>(indices.shape().back());
  const Dims shape =
      chained({indices.shape().slice(0, last), from_axis(data.shape(), batch + depth)});
  return pick(data, shape, [&](const Dims& at) {
    Dims tuple;
    for (int k = 0; k < depth; ++k)
      tuple.push_back(index_at(indices, chained({at.slice(0, last), {k}})));
    return chained({at.slice(0, batch), tuple, from_axis(at, last)});
  });
}

Expected gathered(const Array& data, const Picks& picks) {
  Array result({data.type(), picks.shape});
  for (std::int64_t i = 0; i < result.size(); ++i) result.copy_element(i, data, picks.numbers[i]);
  return moved(std::move(result));
}

Bits combined(ElementOp op, DataType type, Bits old, Bits update) {
  if (kFloats.contains(type))
    return from_real(type, real_reference(op, to_real(type, old), to_real(type, update)));
  return from_integer(type, integer_reference(op, to_integer(type, old), to_integer(type, update)));
}

// Each part is rounded once, so a product is the kernels' only where it is exact.
Array combine_complex(ElementOp op, const Array& data, const Array& updates, const Picks& picks) {
  Array result = data.parts();
  const Array terms = updates.parts();
  for (std::int64_t i = 0; i < updates.size(); ++i) {
    const std::int64_t to = 2 * picks.numbers[i];
    const std::complex old(result.real(to), result.real(to + 1));
    const std::complex update(terms.real(2 * i), terms.real(2 * i + 1));
    const std::complex<double> value = op == ElementOp::Add ? old + update : old * update;
    result.set(to, from_real(result.type(), value.real()));
    result.set(to + 1, from_real(result.type(), value.imag()));
  }
  return Array::from_parts(data.info(), std::move(result));
}

Expected scattered(ScatterOp how, const Inputs& inputs, const Picks& picks) {
  Array result = moved(inputs[0]).values;
  const Array& updates = inputs[2];
  if (how == ScatterOp::Replace) {
    for (std::int64_t i = 0; i < updates.size(); ++i)
      result.copy_element(picks.numbers[i], updates, i);
    return moved(std::move(result));
  }
  const ElementOp op = how == ScatterOp::Add        ? ElementOp::Add
                       : how == ScatterOp::Multiply ? ElementOp::Multiply
                       : how == ScatterOp::Min      ? ElementOp::Minimum
                                                    : ElementOp::Maximum;
  if (kComplex.contains(result.type()))
    return {combine_complex(op, result, updates, picks), Rule::SameBits};
  for (std::int64_t i = 0; i < updates.size(); ++i) {
    const std::int64_t to = picks.numbers[i];
    result.set(to, combined(op, result.type(), result.bits(to), updates.bits(i)));
  }
  return {std::move(result), Rule::Exact};
}

}  // namespace

Expected evaluate(const Gather& op, const Inputs& inputs) {
  const int axis = from_start(op.axis, inputs[0].rank());
  return gathered(inputs[0], pick_slices(inputs[0], inputs[1], axis));
}

Expected evaluate(const GatherElements& op, const Inputs& inputs) {
  return gathered(inputs[0], pick_elements(inputs[0], inputs[1], op.axis));
}

Expected evaluate(const GatherNd& op, const Inputs& inputs) {
  return gathered(inputs[0], pick_by_tuples(inputs[0], inputs[1], op.batch_axes));
}

Expected evaluate(const ScatterElements& op, const Inputs& inputs) {
  return scattered(op.op, inputs, pick_elements(inputs[0], inputs[1], op.axis));
}

Expected evaluate(const ScatterNd& op, const Inputs& inputs) {
  return scattered(op.op, inputs, pick_by_tuples(inputs[0], inputs[1], 0));
}

}  // namespace tercet::conformance
