// The reference for matrix products and convolutions.
#include <cmath>

#include "conformance/reference/families.hpp"

namespace tercet::conformance {
namespace {

// One element of a matrix product or a convolution.
class SumOfProducts {
 public:
  explicit SumOfProducts(DataType type) : type_(type) {}

  void add(double a, double b) {
    // Long double is slow under an emulator, so only float64 has it.
    if (type_ == DataType::Double) precise_total_ += Precise{a} * b;
    total_ += a * b;
    magnitude_ += std::abs(a * b);
    ++terms_;
  }

  void append_to(Expected& expected) const {
    const double margin = margin_of(type_, terms_, magnitude_);
    if (type_ == DataType::Double) return append_near(expected, precise_total_, margin);
    append(expected, total_, margin);
  }

 private:
  DataType type_;
  Precise precise_total_ = 0;
  double total_ = 0;
  double magnitude_ = 0;
  std::int64_t terms_ = 0;
};

std::vector<double> reals_of(const Array& x) {
  std::vector<double> reals(x.size());
  for (std::int64_t i = 0; i < x.size(); ++i) reals[i] = x.real(i);
  return reals;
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
      SumOfProducts sum(a.type());
      for (std::int64_t k = 0; k < depth; ++k) sum.add(left[row + k], right[column + k * columns]);
      sum.append_to(expected);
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
    SumOfProducts sum(inputs[0].type());
    for (std::int64_t channel = 0; channel < channels; ++channel) {
      const std::int64_t plane = (sample * x_shape[1] + group * channels + channel) * image_size;
      for (std::int64_t tap = 0; tap < taps; ++tap) {
        const double value = pixel[tap] == kPadding ? 0 : x[plane + pixel[tap]];
        sum.add(value, weights[(filter * channels + channel) * taps + tap]);
      }
    }
    if (inputs.size() > 2) sum.add(inputs[2].real(filter), 1);
    sum.append_to(expected);
  }
  return expected;
}

}  // namespace tercet::conformance
