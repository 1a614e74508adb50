// Resize, and Upsample, which it replaced.
#include <algorithm>
#include <cmath>

#include "core/operators/families.hpp"
#include "onnx/operators/choice.hpp"
#include "onnx/operators/grid_sample.hpp"
#include "onnx/operators/registry.hpp"

namespace tercet::onnx {
namespace {

enum class AspectPolicy { Stretch, NotLarger, NotSmaller };

// resize(), and the types that ONNX allows beyond it.
Tensor resize_any(const Tensor& x, const Resize& op) {
  if (op.interpolation == Interpolation::Nearest && x.type() == DataType::String &&
      op.coordinates != ResizeCoordinates::CropAndResize) {
    return gather(reshape(x, {x.size()}), resize(reshape(iota(x.size()), x.shape()), op));
  }
  const bool is_wide_integer = kIntegers.contains(x.type()) && size_of(x.type()) > 1;
  if (op.interpolation == Interpolation::Nearest || !is_wide_integer) return resize(x, op);
  return cast(round(resize(cast(x, interpolated_type(x.type())), op)), x.type());
}

// Saturates, and leaves an absurd length for resize() to reject.
std::int64_t whole_part(double length) {
  return length > 0 ? static_cast<std::int64_t>(std::min<double>(length, kMaxElements)) : 0;
}

// Sets the shape too. A product that float32 rounds up to a whole number counts as that number, so
// 10 times 0.7F is 7, as in PyTorch and ONNX Runtime.
void set_scales(Resize& op, const Dims& shape, std::vector<double> scales) {
  op.scales = std::move(scales);
  if (std::ssize(op.scales) != shape.size()) return;
  op.shape = shape;
  for (int axis = 0; axis < shape.size(); ++axis) {
    const double length = op.scales[axis] * static_cast<double>(shape[axis]);
    const std::int64_t whole = whole_part(length);
    const bool rounds_up = whole < 1 << 22 && whole_part(static_cast<float>(length)) > whole;
    op.shape[axis] = rounds_up ? whole + 1 : whole;
  }
  // Where scales such as 1.1 change no extent, PyTorch and ONNX Runtime both give x itself. PyTorch
  // does resample a cubic.
  if (op.shape == shape && op.interpolation != Interpolation::Cubic &&
      op.coordinates != ResizeCoordinates::CropAndResize)
    op.scales.clear();
}

// Before opset 11, nearest rounds up along the axes that shrink, and down along the others.
Tensor resize_before_11(const Tensor& x, Interpolation interpolation, std::vector<double> scales) {
  Resize op{.interpolation = interpolation,
            .coordinates = ResizeCoordinates::Asymmetric,
            .rounding = NearestRounding::Floor};
  Tensor shrunk = x;
  if (interpolation == Interpolation::Nearest &&
      std::any_of(scales.begin(), scales.end(), [](double scale) { return scale < 1; })) {
    std::vector<double> shrinking = scales;
    for (double& scale : shrinking) scale = std::min(scale, 1.0);
    for (double& scale : scales) scale = std::max(scale, 1.0);
    Resize first = op;
    first.rounding = NearestRounding::Ceil;
    set_scales(first, x.shape(), shrinking);
    shrunk = resize_any(x, first);
  }
  set_scales(op, shrunk.shape(), std::move(scales));
  return resize_any(shrunk, op);
}

// Upsample, and Resize at opset 10.
Lowering import_upsample(NodeReader& node) {
  using enum Interpolation;
  const auto interpolation = read_choice<Interpolation>(
      node, "mode", {{"nearest", Nearest}, {"linear", Linear}, {"bilinear", Linear}});
  const bool has_input = node.opset() >= 9;
  const std::vector<float> fixed =
      has_input ? std::vector<float>() : required(node.reals("scales"), "scales");
  return one_output([=](const Inputs& inputs) {
    if (inputs.size() != (has_input ? 2 : 1)) {
      reject("there are {} inputs, but this opset has {}", inputs.size(), has_input ? 2 : 1);
    }
    return resize_before_11(inputs[0], interpolation,
                            has_input ? read_reals(inputs[1], "scales")
                                      : std::vector<double>(fixed.begin(), fixed.end()));
  });
}

// The axes that a node's scales, sizes and roi speak of.
class ResizedAxes {
 public:
  ResizedAxes(const Dims& axes, int rank) : rank_(rank) {
    operators::resolve_axes(axes, rank);
    for (const std::int64_t axis : axes) axes_.push_back(axis_within(axis, rank));
    for (int axis = 0; axes.empty() && axis < rank; ++axis) axes_.push_back(axis);
  }

  const std::vector<int>& list() const { return axes_; }

  void expect_values(std::string_view name, const Tensor& values, std::int64_t per_axis) const {
    if (values.size() == per_axis * std::ssize(axes_)) return;
    reject("{} has {} values; it must have {}", name, values.size(), per_axis * std::ssize(axes_));
  }

  // `values` for these axes, and `others` for the rest.
  std::vector<double> spread(std::span<const double> values, double others) const {
    std::vector<double> all(rank_, others);
    for (std::size_t i = 0; i < axes_.size(); ++i) all[axes_[i]] = values[i];
    return all;
  }

 private:
  int rank_;
  std::vector<int> axes_;
};

std::vector<double> region_of(const Tensor& roi, const ResizedAxes& axes) {
  if (roi.size() == 0) return {};
  axes.expect_values("roi", roi, 2);
  const std::vector<double> bounds = read_reals(roi, "roi");
  std::vector<double> region = axes.spread(bounds, 0);
  const std::vector<double> ends = axes.spread(std::span(bounds).subspan(bounds.size() / 2), 1);
  region.insert(region.end(), ends.begin(), ends.end());
  return region;
}

void set_sizes(Resize& op, const Dims& shape, const Dims& sizes, const ResizedAxes& axes,
               AspectPolicy policy) {
  op.shape = shape;
  std::vector<double> ratios;
  for (int i = 0; i < sizes.size(); ++i) {
    const int axis = axes.list()[i];
    op.shape[axis] = sizes[i];
    ratios.push_back(static_cast<double>(sizes[i]) / static_cast<double>(shape[axis]));
  }
  if (policy == AspectPolicy::Stretch) return;
  const double scale = policy == AspectPolicy::NotLarger
                           ? *std::min_element(ratios.begin(), ratios.end())
                           : *std::max_element(ratios.begin(), ratios.end());
  op.scales = axes.spread(std::vector(ratios.size(), scale), 1);
  for (const int axis : axes.list()) {
    op.shape[axis] = whole_part(scale * static_cast<double>(shape[axis]) + 0.5);
  }
}

Resize read_settings(NodeReader& node) {
  using enum Interpolation;
  using enum ResizeCoordinates;
  using enum NearestRounding;
  return {.interpolation = read_choice<Interpolation>(
              node, "mode", {{"nearest", Nearest}, {"linear", Linear}, {"cubic", Cubic}}),
          .coordinates =
              read_choice<ResizeCoordinates>(node, "coordinate_transformation_mode",
                                             {{"half_pixel", HalfPixel},
                                              {"half_pixel_symmetric", HalfPixelSymmetric},
                                              {"pytorch_half_pixel", PytorchHalfPixel},
                                              {"align_corners", AlignCorners},
                                              {"asymmetric", Asymmetric},
                                              {"tf_half_pixel_for_nn", TfHalfPixelForNearest},
                                              {"tf_crop_and_resize", CropAndResize}}),
          .rounding = read_choice<NearestRounding>(node, "nearest_mode",
                                                   {{"round_prefer_floor", HalfDown},
                                                    {"round_prefer_ceil", HalfUp},
                                                    {"floor", Floor},
                                                    {"ceil", Ceil}}),
          .cubic_coefficient = node.real("cubic_coeff_a").value_or(-0.75F),
          .exclude_outside = node.flag("exclude_outside", false),
          .antialias = node.flag("antialias", false),
          .outside_value = node.real("extrapolation_value").value_or(0)};
}

Lowering import_resize(NodeReader& node) {
  if (node.opset() < 11) return import_upsample(node);
  const auto policy = read_choice<AspectPolicy>(node, "keep_aspect_ratio_policy",
                                                {{"stretch", AspectPolicy::Stretch},
                                                 {"not_larger", AspectPolicy::NotLarger},
                                                 {"not_smaller", AspectPolicy::NotSmaller}});
  return one_output(
      [policy, settings = read_settings(node), named = node.dims("axes")](const Inputs& inputs) {
        const Tensor& x = inputs[0];
        const Tensor scales = optional_input(inputs, 2);
        const Tensor sizes = optional_input(inputs, 3);
        if ((scales.size() == 0) == (sizes.size() == 0)) reject("give either scales or sizes");
        const ResizedAxes axes(named, x.rank());
        Resize op = settings;
        if (op.coordinates == ResizeCoordinates::CropAndResize) {
          op.region = region_of(optional_input(inputs, 1), axes);
        }
        if (scales.size() > 0) {
          axes.expect_values("scales", scales, 1);
          set_scales(op, x.shape(), axes.spread(read_reals(scales, "scales"), 1));
        } else {
          axes.expect_values("sizes", sizes, 1);
          set_sizes(op, x.shape(), read_dims(sizes, "sizes"), axes, policy);
        }
        return resize_any(x, op);
      });
}

}  // namespace

OperatorList resampling_operators() {
  return {
      {"Resize", 10, {1, 4}, import_resize},
      {"Upsample", 7, {1, 2}, import_upsample},
      {"GridSample", 16, {2, 2}, import_grid_sample},
  };
}

}  // namespace tercet::onnx
