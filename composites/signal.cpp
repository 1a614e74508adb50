// DFT and STFT. A signal's last axis has its real part, and any imaginary one.
#include <limits>

#include "composites/families.hpp"
#include "composites/fft.hpp"
#include "core/base/fail.hpp"
#include "core/operators/families.hpp"

namespace tercet::composites {
namespace {

void expect_signal(const Tensor& x) {
  operators::expect_type("the signal", x.type(), kFloats);
  if (x.rank() < 2 || shape_of(x).back() < 1 || shape_of(x).back() > 2)
    reject("the signal has shape {}; it must end in 1 or 2, after at least one other axis",
           x.shape());
}

std::int64_t checked_length(Extent length, std::string_view name) {
  constexpr std::int64_t kLongest = std::int64_t{1} << 26;
  if (length < 1 || length > kLongest)
    reject("{} is {}; it must be 1 to {}", name, length, kLongest);
  return length.pinned();
}

// Axis 1 of three, cut or padded with zeros.
Tensor with_length(const Tensor& x, Extent length) {
  const Extent missing = length - shape_of(x)[1];
  return missing <= 0 ? slice(x, 1, 0, length)
                      : compute_symbolic(pad_by({0, 0, 0}, {0, missing, 0}), {x});
}

// The first bin of a real signal is real, as is the middle one. Exporters write the phase so that
// an imaginary part of 0 makes it -pi, where the networks were trained on PyTorch's +pi. The least
// normal float gives them that.
Tensor spectrum_of(const Tensor& rows, bool is_one_sided) {
  const std::int64_t n = shape_of(rows)[1].pinned();
  const bool is_real = shape_of(rows)[2] == 1;
  if (is_one_sided && !is_real) reject("onesided is set, but the signal is complex");
  const std::int64_t bins = is_one_sided ? n / 2 + 1 : n;
  Tensor spectrum = fourier_transform(rows, bins, false);
  if (!is_real) return spectrum;
  const Tensor places = reshape(iota(2 * bins), {bins, 2});
  const Tensor vanishes = logical_or(equal(places, 1), equal(places, n % 2 == 0 ? n + 1 : 1));
  return where(vanishes, std::numeric_limits<float>::min(), spectrum);
}

// Of the real signal of length n that has this half of a spectrum.
Tensor whole_spectrum(const Tensor& half, std::int64_t n) {
  Tensor bins = with_length(half, n / 2 + 1);
  if (shape_of(bins)[2] == 2) bins = bins * as_type(Tensor::from({1.0F, -1.0F}, {2}), bins.type());
  return concat({with_length(half, n / 2 + 1), slice(bins, 1, (n - 1) / 2, 0, -1)}, 1);
}

Tensor signal_of(const Tensor& rows, std::int64_t n, bool is_one_sided) {
  const Tensor signal =
      fourier_transform(is_one_sided ? whole_spectrum(rows, n) : with_length(rows, n), n, true);
  return (is_one_sided ? slice(signal, 2, 0, 1) : signal) / n;
}

Decomposition define_dft(AttributeReader& node) {
  const bool is_inverse = node.flag("inverse", false);
  const bool is_one_sided = node.flag("onesided", false);
  const std::int64_t usual_axis = node.opset() < 20 ? node.integer("axis").value_or(1) : -2;
  return one_output([=](const Inputs& inputs) {
    const Tensor& x = inputs[0];
    expect_signal(x);
    const Tensor given_axis = optional_input(inputs, 2);
    const int axis = axis_within(
        given_axis.defined() ? read_extent(given_axis, "axis").pinned() : usual_axis, x.rank());
    if (axis + 1 == x.rank()) reject("the axis is the last, which has the parts of each number");
    Dims order;
    for (int each = 0; each < x.rank(); ++each) order.push_back(each);
    std::swap(order[axis], order[x.rank() - 2]);
    const Tensor turned = transpose(widened(x), order);
    Shape shape = shape_of(turned);
    const Extent given = shape[x.rank() - 2];
    const Tensor rows =
        reshape(turned, {shape.slice(0, x.rank() - 2).product(), given, shape.back()});

    const Tensor length = optional_input(inputs, 1);
    const Extent usual_length = is_inverse && is_one_sided ? 2 * (given - 1) : given;
    const std::int64_t n = checked_length(
        length.defined() ? read_extent(length, "dft_length") : usual_length, "the length");
    const Tensor result = is_inverse ? signal_of(rows, n, is_one_sided)
                                     : spectrum_of(with_length(rows, n), is_one_sided);
    shape[x.rank() - 2] = shape_of(result)[1];
    shape.back() = shape_of(result)[2];
    return as_type(transpose(reshape(result, shape), order), x.type());
  });
}

// [batch * frames, length, parts]. A frame is looked up in whole steps, which keeps the indices
// few.
Tensor frames_of(const Tensor& signal, Extent frames, std::int64_t length, std::int64_t step) {
  const Extent batches = shape_of(signal)[0];
  const Extent parts = shape_of(signal)[2];
  const std::int64_t steps_each = (length + step - 1) / step;
  const Extent steps = frames + steps_each - 1;
  const Tensor by_steps =
      reshape(with_length(signal, steps * step), {batches, steps, step * parts});
  const Tensor found =
      gather(by_steps,
             unsqueeze(iota(frames, DataType::Int32), {1}) + iota(steps_each, DataType::Int32), 1);
  return slice(reshape(found, {batches * frames, steps_each * step, parts}), 1, 0, length);
}

Decomposition define_stft(AttributeReader& node) {
  return one_output([is_one_sided = node.flag("onesided", true)](const Inputs& inputs) {
    // ONNX Runtime takes a real signal without its last axis, and exporters write it so.
    const Tensor signal = inputs[0].rank() == 2 ? unsqueeze(inputs[0], {2}) : inputs[0];
    expect_signal(signal);
    const Shape shape = shape_of(signal);
    if (shape.size() != 3) reject("the signal has shape {}; it must have rank 3", shape);
    const Tensor window = optional_input(inputs, 2);
    const Tensor given = optional_input(inputs, 3);
    const std::int64_t length = checked_length(given.defined() ? read_extent(given, "frame_length")
                                               : window.defined() ? count_of(window)
                                                                  : shape[1],
                                               "frame_length");
    const std::int64_t step = checked_length(read_extent(inputs[1], "frame_step"), "frame_step");
    if (shape[1] < length)
      reject("the signal has {} samples, which is less than a frame of {}", shape[1], length);
    if (window.defined() && shape_of(window) != Shape{length})
      reject("the window has shape {}, but a frame has {} samples", window.shape(), length);
    const Extent frames = (shape[1] - length) / step + 1;
    const Tensor rows = widened(frames_of(signal, frames, length, step));
    const Tensor spectrum =
        spectrum_of(window.defined() ? rows * widened(unsqueeze(window, {1})) : rows, is_one_sided);
    return as_type(reshape(spectrum, {shape[0], frames, shape_of(spectrum)[1], 2}), signal.type());
  });
}

}  // namespace

Definitions signal_operators() {
  return {
      {"DFT", 17, {1, 3}, define_dft},
      {"STFT", 17, {2, 4}, define_stft},
  };
}

}  // namespace tercet::composites
