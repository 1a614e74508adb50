// Input i and tap k meet at position i * stride + k * dilation. The positions with one remainder by
// the stride, a phase, are an ordinary convolution of x with some of the taps. Neighbouring phases
// that read the same inputs share a convolution, as more output channels, and so all do if the
// stride divides the kernel. No zero is inserted into x or the weights.
#include <algorithm>
#include <limits>
#include <numeric>
#include <vector>

#include "api/shapes.hpp"
#include "core/base/fail.hpp"
#include "core/tensor/types.hpp"
#include "tercet/layers.hpp"

namespace tercet {
namespace {

constexpr int kSpatialStart = 2;
constexpr std::int64_t kMostSetting = std::numeric_limits<std::int32_t>::max();
// Whole strides are computed, and then cropped. This bounds what an absurd stride could waste.
constexpr std::int64_t kMostSparePhases = 1024;

Extent divide_down(Extent value, std::int64_t divisor) {
  return (value < 0 ? value - (divisor - 1) : value) / divisor;
}

// Neighbouring phases. Each takes `taps` taps, the first phase from `first_tap` on, the next from
// the tap after that, and so on.
struct Phases {
  std::int64_t count;
  std::int64_t first_tap = 0;
  std::int64_t taps = 0;
};

struct Axis {
  Extent outputs() const { return span() - pad_begin - pad_end; }
  Extent span() const { return (input - 1) * stride + (taps - 1) * dilation + 1; }

  // The strides that the output overlaps.
  Extent first_step() const { return divide_down(pad_begin, stride); }
  Extent steps() const { return divide_down(pad_begin + outputs() - 1, stride) + 1 - first_step(); }

  // Between the taps of one phase, and between the inputs that they read.
  std::int64_t tap_step() const { return stride / std::gcd(stride, dilation); }
  std::int64_t input_step() const { return dilation / std::gcd(stride, dilation); }

  std::vector<Phases> phases() const;

  Extent input;
  std::int64_t taps;
  std::int64_t stride;
  std::int64_t dilation;
  std::int64_t pad_begin;
  std::int64_t pad_end;
};

std::vector<Phases> Axis::phases() const {
  const auto phase_of = [this](std::int64_t tap) { return tap * dilation % stride; };
  std::vector<std::int64_t> first_taps(std::min(taps, tap_step()));
  std::iota(first_taps.begin(), first_taps.end(), 0);
  std::ranges::sort(first_taps, {}, phase_of);

  std::vector<Phases> all;
  std::int64_t next = 0;
  for (const std::int64_t tap : first_taps) {
    if (phase_of(tap) > next) all.push_back({phase_of(tap) - next});
    next = phase_of(tap) + 1;
    const std::int64_t count = (taps - 1 - tap) / tap_step() + 1;
    if (dilation == 1 && !all.empty() && all.back().taps == count) {
      ++all.back().count;
    } else {
      all.push_back({1, tap, count});
    }
  }
  if (next < stride) all.push_back({stride - next});
  return all;
}

void check_operands(const Tensor& x, const Tensor& weights, const Tensor& bias,
                    std::int64_t groups) {
  if (!kFloats.contains(x.type())) reject("x is {}; it must be a float", x.type());
  if (weights.type() != x.type() || (bias.defined() && bias.type() != x.type())) {
    reject("the weights and the bias must have x's type, {}", x.type());
  }
  if (x.rank() < 3 || x.rank() > 5 || weights.rank() != x.rank()) {
    reject("x has shape {} and weights have shape {}; they must share a rank of 3 to 5", x.shape(),
           weights.shape());
  }
  const std::int64_t channels = shape_of(x)[1].pinned();
  if (weights.shape()[0] != channels) {
    reject("weights have shape {}, but x has {} channels", weights.shape(), channels);
  }
  if (groups < 1 || groups > kMostSetting || channels % groups != 0 ||
      weights.shape()[1] > kMostSetting) {
    reject("groups is {}; it must divide the {} input channels", groups, channels);
  }
  if (bias.defined() && bias.shape() != Dims{weights.shape()[1] * groups}) {
    reject("bias has shape {}; it must be [{}]", bias.shape(), weights.shape()[1] * groups);
  }
}

Axis axis_of(const Tensor& x, const Tensor& weights, const TransposedConvolution& options,
             int index) {
  const auto setting = [&](std::string_view name, const Dims& values, std::int64_t least) {
    if (values.empty()) return std::max<std::int64_t>(least, 0);
    if (values.size() != x.rank() - kSpatialStart) {
      reject("{} is {}, but x has {} spatial axes", name, values, x.rank() - kSpatialStart);
    }
    if (values[index] < least || values[index] > kMostSetting) {
      reject("{} is {}; each must be from {} to {}", name, values, least, kMostSetting);
    }
    return values[index];
  };
  Axis axis{shape_of(x)[kSpatialStart + index],
            weights.shape()[kSpatialStart + index],
            setting("strides", options.strides, 1),
            setting("dilations", options.dilations, 1),
            setting("pads_begin", options.pads_begin, -kMostSetting),
            setting("pads_end", options.pads_end, -kMostSetting) -
                setting("output_padding", options.output_padding, 0)};
  if (axis.input < 1 || axis.taps < 1 || axis.input > kMostSetting || axis.taps > kMostSetting) {
    reject("on spatial axis {}, x has extent {} and the kernel {}; each must be from 1 to {}",
           index, axis.input, axis.taps, kMostSetting);
  }
  if (axis.outputs() < 1) {
    reject("on spatial axis {}, the pads leave nothing of the extent {}", index, axis.span());
  }
  if (axis.input == 1 && axis.stride > axis.taps) axis.stride = axis.taps;  // It is never taken.
  if (axis.stride > axis.outputs() + kMostSparePhases) {
    reject("on spatial axis {}, the stride {} is far above the output's extent {}", index,
           axis.stride, axis.outputs());
  }
  return axis;
}

// [C, M / groups, kernel...] as a convolution has them: [M, C / groups, kernel...].
Tensor outputs_first(const Tensor& weights, std::int64_t groups) {
  Dims grouped = weights.shape();
  grouped[0] /= groups;
  Dims shape = grouped;
  shape[1] = grouped[0];
  shape[0] = grouped[1] * groups;
  grouped.insert(0, groups);
  Dims order = Dims::filled(grouped.size(), 0);
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[1], order[2]);
  return reshape(transpose(reshape(weights, grouped), order), shape);
}

// A convolution for some phases of each axis so far.
struct Part {
  Tensor x;
  Tensor weights;
  Convolution options;
  Dims phases;
};

class Transposer {
 public:
  Transposer(const Tensor& x, const Tensor& weights, Tensor bias,
             const TransposedConvolution& options)
      : whole_{x, outputs_first(weights, options.groups), {.groups = options.groups}, {}},
        bias_(std::move(bias)),
        images_(shape_of(x)[0]),
        channels_(whole_.weights.shape()[0]) {
    for (int index = 0; index + kSpatialStart < x.rank(); ++index) {
      axes_.push_back(axis_of(x, weights, options, index));
    }
  }

  Tensor result() const {
    const int rank = static_cast<int>(axes_.size());
    Dims order{0, 1};
    Shape shape{images_, channels_};
    for (int index = 0; index < rank; ++index) {
      order.push_back(kSpatialStart + rank + index);
      order.push_back(kSpatialStart + index);
      shape.push_back(axes_[index].steps() * axes_[index].stride);
    }
    Tensor y = reshape(copy(transpose(by_phase(whole_), order)), shape);
    for (int index = 0; index < rank; ++index) {
      const Axis& axis = axes_[index];
      const Extent first = axis.pad_begin - axis.first_step() * axis.stride;
      y = slice(y, kSpatialStart + index, first, first + axis.outputs());
    }
    return shape_of(y) == shape ? y : copy(y);
  }

 private:
  // [N, M, phases..., steps...], with all the phases of the axes that `phases` lacks.
  Shape shape_for(const Dims& phases) const {
    Shape shape{images_, channels_};
    for (int index = 0; index < std::ssize(axes_); ++index) {
      shape.push_back(index < phases.size() ? phases[index] : axes_[index].stride);
    }
    for (const Axis& axis : axes_) shape.push_back(axis.steps());
    return shape;
  }

  Tensor by_phase(const Part& part) const {
    const int index = part.phases.size();
    if (index == std::ssize(axes_)) {
      const std::int64_t phases = part.phases.product();
      const Tensor bias = bias_.defined() ? reshape(bias_as({channels_, phases}, 0), {-1}) : bias_;
      return reshape(convolution(part.x, part.weights, bias, part.options), shape_for(part.phases));
    }
    std::vector<Tensor> results;
    for (const Phases& phases : axes_[index].phases()) {
      Part next = part;
      next.phases.push_back(phases.count);
      if (phases.taps == 0) {
        results.push_back(bias_as(shape_for(next.phases), 1));
        continue;
      }
      choose_taps(next, index, phases);
      choose_inputs(next, index, phases);
      results.push_back(by_phase(next));
    }
    return results.size() == 1 ? results[0] : concat(results, kSpatialStart + index);
  }

  // The bias, or zero, along one axis of `shape`.
  Tensor bias_as(const Shape& shape, int axis) const {
    if (!bias_.defined()) {
      return expand(cast(Tensor::from({0.0F}, {}), whole_.x.type()).to(whole_.x.device()), shape);
    }
    Dims own = Dims::filled(shape.size(), 1);
    own[axis] = channels_;
    return expand(reshape(bias_, own), shape);
  }

  // Last tap first, since a later tap reads an earlier input.
  void choose_taps(Part& part, int index, const Phases& phases) const {
    const std::int64_t step = axes_[index].tap_step();
    std::vector<Tensor> kernels;
    for (std::int64_t tap = phases.first_tap; tap < phases.first_tap + phases.count; ++tap) {
      const std::int64_t last = tap + (phases.taps - 1) * step;
      kernels.push_back(unsqueeze(
          slice(part.weights, kSpatialStart + index, last, -axes_[index].taps - 1, -step), {1}));
    }
    Dims shape = part.weights.shape();
    shape[0] *= phases.count;
    shape[kSpatialStart + index] = phases.taps;
    part.weights = reshape(concat(kernels, 1), shape);
  }

  void choose_inputs(Part& part, int index, const Phases& phases) const {
    const Axis& axis = axes_[index];
    const Extent last =
        axis.first_step() + axis.steps() - 1 - phases.first_tap * axis.dilation / axis.stride;
    const Extent span = axis.steps() + (phases.taps - 1) * axis.input_step();
    const Extent first = last + 1 - span;
    const Extent begin = std::clamp<Extent>(first, 0, axis.input);
    const Extent end = std::clamp<Extent>(last + 1, 0, axis.input);
    part.x = slice(part.x, kSpatialStart + index, begin, end);
    part.options.dilations.push_back(axis.input_step());
    part.options.pads_begin.push_back(std::clamp<Extent>(-first, 0, span).pinned());
    part.options.pads_end.push_back(
        (span - (end - begin) - part.options.pads_begin.back()).pinned());
  }

  Part whole_;
  Tensor bias_;
  Extent images_;
  std::int64_t channels_;
  std::vector<Axis> axes_;
};

Tensor decompose_transposed_convolution(AttributeReader& attributes, const Inputs& in) {
  const TransposedConvolution options{
      attributes.dims("strides"),        attributes.dims("dilations"),
      attributes.dims("pads_begin"),     attributes.dims("pads_end"),
      attributes.dims("output_padding"), required(attributes.integer("groups"), "groups")};
  return in_context([] { return "transposed_convolution"; },
                    [&] {
                      check_operands(in[0], in[1], in[2], options.groups);
                      return Transposer(in[0], in[1], in[2], options).result();
                    });
}

}  // namespace

Tensor transposed_convolution(const Tensor& x, const Tensor& weights, const Tensor& bias,
                              const TransposedConvolution& options) {
  static const Definition definition =
      definition_by<decompose_transposed_convolution>("transposed_convolution");
  return compute_composite(definition,
                           {{"strides", as_list(options.strides)},
                            {"dilations", as_list(options.dilations)},
                            {"pads_begin", as_list(options.pads_begin)},
                            {"pads_end", as_list(options.pads_end)},
                            {"output_padding", as_list(options.output_padding)},
                            {"groups", options.groups}},
                           {x, weights, bias});
}

}  // namespace tercet
