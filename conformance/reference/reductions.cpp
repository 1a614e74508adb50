// The reference for the operators that make each result of many terms.
#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "conformance/reference/families.hpp"

namespace tercet::conformance {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// The error that float32 accumulation may have, given the sum of the terms' magnitudes.
double margin_of(std::int64_t terms, double magnitude) {
  return 4 * std::sqrt(static_cast<double>(terms)) * std::numeric_limits<float>::epsilon() *
         magnitude;
}

// Sets the next element of a float result.
void append(Expected& expected, double value, double margin, bool pinned = false) {
  const auto index = static_cast<std::int64_t>(expected.unrounded.size());
  expected.rule = Rule::Sum;
  expected.values.set(index, from_real(expected.values.type(), value));
  expected.unrounded.push_back(value);
  expected.margins.push_back(margin);
  expected.pinned.push_back(pinned || !std::isfinite(value));
}

struct RealSum {
  double total = 0;
  double magnitude = 0;
  std::int64_t terms = 0;

  void add(double term) {
    total += term;
    magnitude += std::abs(term);
    ++terms;
  }
  double margin() const { return margin_of(terms, magnitude); }
};

std::vector<double> reals_of(const Array& x) {
  std::vector<double> reals(x.size());
  for (std::int64_t i = 0; i < x.size(); ++i) reals[i] = x.real(i);
  return reals;
}

// An input rearranged so that the terms of each result lie together.
struct Rows {
  Array terms;
  std::int64_t length = 1;
  Dims result_shape{};
};

Rows rows_of(const Array& x, const Dims& axes, bool keepdims) {
  Rows rows;
  Dims kept;
  Dims reduced;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const bool reduces = axes.empty() || lists_axis(axes, axis, x.rank());
    (reduces ? reduced : kept).push_back(axis);
    if (reduces) rows.length *= x.shape()[axis];
    if (!reduces || keepdims) rows.result_shape.push_back(reduces ? 1 : x.shape()[axis]);
  }
  for (const std::int64_t axis : reduced) kept.push_back(axis);
  rows.terms = permute(x, kept);
  return rows;
}

// Whether element i is strictly more extreme than element j.
bool beats(const Array& x, std::int64_t i, std::int64_t j, ArgMinMaxFunction function) {
  const bool seeks_max = function == ArgMinMaxFunction::Max;
  if (!kFloats.contains(x.type())) {
    return seeks_max ? x.integer(i) > x.integer(j) : x.integer(i) < x.integer(j);
  }
  const double a = x.real(i);
  const double b = x.real(j);
  if (std::isnan(a)) return !std::isnan(b);
  return seeks_max ? a > b : a < b;
}

ElementOp step_of(ReduceOp op) {
  switch (op) {
    case ReduceOp::Product: return ElementOp::Multiply;
    case ReduceOp::Min: return ElementOp::Minimum;
    case ReduceOp::Max: return ElementOp::Maximum;
    default: return ElementOp::Add;
  }
}

double identity_of(ReduceOp op) {
  switch (op) {
    case ReduceOp::Product: return 1;
    case ReduceOp::Min: return kInfinity;
    case ReduceOp::Max: return -kInfinity;
    default: return 0;
  }
}

Bits reduce_integers(ReduceOp op, const Rows& rows, std::int64_t row) {
  const DataType type = rows.terms.type();
  Integer result =
      op == ReduceOp::Max ? lowest(type) : to_integer(type, from_real(type, identity_of(op)));
  for (std::int64_t i = 0; i < rows.length; ++i) {
    result = integer_reference(step_of(op), result, rows.terms.integer(row * rows.length + i));
  }
  if (op == ReduceOp::Mean) result = integer_reference(ElementOp::Divide, result, rows.length);
  return from_integer(type, result);
}

void reduce_reals(ReduceOp op, const Rows& rows, std::int64_t row, Expected& expected) {
  double result = identity_of(op);
  double magnitude = 0;
  for (std::int64_t i = 0; i < rows.length; ++i) {
    const double term = rows.terms.real(row * rows.length + i);
    result = real_reference(step_of(op), result, term);
    magnitude += std::abs(term);
  }
  const auto count = static_cast<double>(rows.length);
  switch (op) {
    case ReduceOp::Sum: return append(expected, result, margin_of(rows.length, magnitude));
    case ReduceOp::Mean:
      return append(expected, result / count, margin_of(rows.length, magnitude) / count);
    case ReduceOp::Product:
      // Relative errors add up in a product as absolute ones do in a sum.
      return append(expected, result, margin_of(rows.length, std::abs(result)), result == 0);
    default: return expected.values.set(row, from_real(rows.terms.type(), result));
  }
}

// a is [batch..., M, K] and b is [batch..., K, N], with the same batch axes.
Expected multiply_matrices(const Array& a, const Array& b, const Dims& result_shape) {
  const std::int64_t rows = a.shape()[a.rank() - 2];
  const std::int64_t depth = a.shape().back();
  const std::int64_t columns = b.shape().back();
  const bool is_float = kFloats.contains(a.type());
  const std::vector<double> left = is_float ? reals_of(a) : std::vector<double>();
  const std::vector<double> right = is_float ? reals_of(b) : std::vector<double>();

  Expected expected{Array(TensorInfo{a.type(), result_shape})};
  for (std::int64_t i = 0; i < expected.values.size(); ++i) {
    const std::int64_t row = i / columns * depth;
    const std::int64_t column = i / columns / rows * depth * columns + i % columns;
    if (is_float) {
      RealSum sum;
      for (std::int64_t k = 0; k < depth; ++k) sum.add(left[row + k] * right[column + k * columns]);
      append(expected, sum.total, sum.margin());
    } else {
      Bits sum = 0;  // The low bits are the same for signed and unsigned types.
      for (std::int64_t k = 0; k < depth; ++k)
        sum += a.bits(row + k) * b.bits(column + k * columns);
      expected.values.set(i, sum);
    }
  }
  return expected;
}

std::int64_t entry(const Dims& list, int axis, std::int64_t otherwise) {
  return list.empty() ? otherwise : list[axis];
}

Dims convolved_extents(const Convolution& op, const Dims& image, const Dims& kernel) {
  Dims extents;
  for (int axis = 0; axis < image.size(); ++axis) {
    const std::int64_t padded =
        entry(op.pads_begin, axis, 0) + image[axis] + entry(op.pads_end, axis, 0);
    const std::int64_t reach = (kernel[axis] - 1) * entry(op.dilations, axis, 1) + 1;
    extents.push_back((padded - reach) / entry(op.strides, axis, 1) + 1);
  }
  return extents;
}

constexpr std::int64_t kPadding = -1;

// The pixel of one channel that each tap reads, or kPadding, as [output pixel, tap].
std::vector<std::int64_t> pixels_read(const Convolution& op, const Dims& image, const Dims& kernel,
                                      const Dims& output) {
  const Dims image_strides = Placement::dense(image).strides;
  const Dims kernel_strides = Placement::dense(kernel).strides;
  const Dims output_strides = Placement::dense(output).strides;
  const auto pixel_read = [&](std::int64_t output_pixel, std::int64_t tap) {
    std::int64_t pixel = 0;
    for (int axis = 0; axis < image.size(); ++axis) {
      const std::int64_t at =
          output_pixel / output_strides[axis] % output[axis] * entry(op.strides, axis, 1) +
          tap / kernel_strides[axis] % kernel[axis] * entry(op.dilations, axis, 1) -
          entry(op.pads_begin, axis, 0);
      if (at < 0 || at >= image[axis]) return kPadding;
      pixel += at * image_strides[axis];
    }
    return pixel;
  };

  const std::int64_t taps = kernel.product();
  std::vector<std::int64_t> pixels(output.product() * taps);
  for (std::int64_t i = 0; i < std::ssize(pixels); ++i) pixels[i] = pixel_read(i / taps, i % taps);
  return pixels;
}

Dims joined(Dims front, const Dims& back) {
  for (const std::int64_t extent : back) front.push_back(extent);
  return front;
}

}  // namespace

Expected evaluate(const ArgMinMaxDescriptor& op, const Inputs& inputs) {
  const Rows rows = rows_of(inputs[0], {op.axis}, op.keepdims);
  Expected expected{Array(TensorInfo{op.output_type, rows.result_shape})};
  for (std::int64_t row = 0; row < expected.values.size(); ++row) {
    const std::int64_t first = row * rows.length;
    std::int64_t best = first;
    for (std::int64_t i = first + 1; i < first + rows.length; ++i) {
      const bool wins = op.select_last_index ? !beats(rows.terms, best, i, op.function)
                                             : beats(rows.terms, i, best, op.function);
      if (wins) best = i;
    }
    expected.values.set(row, best - first);
  }
  return expected;
}

Expected evaluate(const Reduce& op, const Inputs& inputs) {
  const DataType type = inputs[0].type();
  const Rows rows = rows_of(inputs[0], op.axes, op.keepdims);
  Expected expected{Array(TensorInfo{type, rows.result_shape})};
  for (std::int64_t row = 0; row < expected.values.size(); ++row) {
    if (kFloats.contains(type)) {
      reduce_reals(op.op, rows, row, expected);
    } else {
      expected.values.set(row, reduce_integers(op.op, rows, row));
    }
  }
  return expected;
}

Expected evaluate(const MatMul& /*op*/, const Inputs& inputs) {
  const bool a_is_vector = inputs[0].rank() == 1;
  const bool b_is_vector = inputs[1].rank() == 1;
  const Array a = a_is_vector ? inputs[0].reshaped({1, inputs[0].size()}) : inputs[0];
  const Array b = b_is_vector ? inputs[1].reshaped({inputs[1].size(), 1}) : inputs[1];
  const auto batch_of = [](const Array& x) { return x.shape().slice(0, x.rank() - 2); };
  const auto matrix_of = [](const Array& x) { return x.shape().slice(x.rank() - 2, x.rank()); };

  const Dims batch = common_shape(batch_of(a), batch_of(b));
  Dims result_shape = batch;
  if (!a_is_vector) result_shape.push_back(matrix_of(a)[0]);
  if (!b_is_vector) result_shape.push_back(matrix_of(b)[1]);
  return multiply_matrices(broadcast(a, joined(batch, matrix_of(a))),
                           broadcast(b, joined(batch, matrix_of(b))), result_shape);
}

Expected evaluate(const Convolution& op, const Inputs& inputs) {
  const Dims& x_shape = inputs[0].shape();
  const Dims& weight_shape = inputs[1].shape();
  const Dims image = x_shape.slice(2, x_shape.size());
  const Dims kernel = weight_shape.slice(2, weight_shape.size());
  const Dims output = convolved_extents(op, image, kernel);
  const std::vector<std::int64_t> pixels = pixels_read(op, image, kernel, output);
  const std::vector<double> x = reals_of(inputs[0]);
  const std::vector<double> weights = reals_of(inputs[1]);
  const std::int64_t filters = weight_shape[0];
  const std::int64_t channels = weight_shape[1];
  const std::int64_t taps = kernel.product();
  const std::int64_t image_size = image.product();
  const std::int64_t output_size = output.product();

  Expected expected{Array(TensorInfo{inputs[0].type(), joined({x_shape[0], filters}, output)})};
  for (std::int64_t i = 0; i < expected.values.size(); ++i) {
    const std::int64_t sample = i / output_size / filters;
    const std::int64_t filter = i / output_size % filters;
    const std::int64_t group = filter / (filters / op.groups);
    const std::int64_t* pixel = pixels.data() + i % output_size * taps;
    RealSum sum;
    for (std::int64_t channel = 0; channel < channels; ++channel) {
      const std::int64_t plane = (sample * x_shape[1] + group * channels + channel) * image_size;
      for (std::int64_t tap = 0; tap < taps; ++tap) {
        const double value = pixel[tap] == kPadding ? 0 : x[plane + pixel[tap]];
        sum.add(value * weights[(filter * channels + channel) * taps + tap]);
      }
    }
    if (inputs.size() > 2) sum.add(inputs[2].real(filter));
    append(expected, sum.total, sum.margin());
  }
  return expected;
}

}  // namespace tercet::conformance
