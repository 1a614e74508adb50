// Resize, and Upsample, which it replaced.
#include <algorithm>
#include <cmath>

#include "composites/choice.hpp"
#include "composites/families.hpp"
#include "composites/grid_sample.hpp"
#include "core/operators/families.hpp"

namespace tercet::composites {
namespace {

enum class AspectPolicy { Stretch, NotLarger, NotSmaller };

// A Resize whose shape may be symbolic.
struct Resizing {
  Resize settings;
  Shape shape{};

  Tensor operator()(const Tensor& x) const { return compute_symbolic({settings, shape}, {x}); }
};

// resize(), and the types that ONNX allows beyond it.
Tensor resize_any(const Tensor& x, const Resizing& resized) {
  const Resize& op = resized.settings;
  if (op.interpolation == Interpolation::Nearest && x.type() == DataType::String &&
      op.coordinates != ResizeCoordinates::CropAndResize) {
    return gather(reshape(x, {count_of(x)}), resized(reshape(iota(count_of(x)), shape_of(x))));
  }
  const bool is_wide_integer = kIntegers.contains(x.type()) && size_of(x.type()) > 1;
  if (op.interpolation == Interpolation::Nearest || !is_wide_integer) return resized(x);
  return cast(round(resized(cast(x, interpolated_type(x.type())))), x.type());
}

// Saturates, and leaves an absurd length for resize() to reject.
std::int64_t whole_part(double length) {
  return length > 0 ? static_cast<std::int64_t>(std::min<double>(length, kMaxElements)) : 0;
}

// A product that float32 rounds up to a whole number counts as that number, so 10 times 0.7F is 7,
// as in PyTorch and ONNX Runtime.
std::int64_t scaled_as_in_pytorch(std::int64_t extent, double scale) {
  const double length = scale * static_cast<double>(extent);
  const std::int64_t whole = whole_part(length);
  const bool rounds_up = whole < 1 << 22 && whole_part(static_cast<float>(length)) > whole;
  return rounds_up ? whole + 1 : whole;
}

Resizing by_scales(Resize op, const Shape& shape, std::vector<double> scales) {
  op.scales = std::move(scales);
  if (std::ssize(op.scales) != shape.size()) return {op};
  Shape resized = shape;
  for (int axis = 0; axis < shape.size(); ++axis) {
    const double scale = op.scales[axis];
    const bool is_whole = scale >= 1 && scale <= 1024 && scale == std::trunc(scale);
    resized[axis] = is_whole ? shape[axis] * static_cast<int>(scale)
                             : shape[axis].mapped(scaled_as_in_pytorch, scale);
  }
  // Where scales such as 1.1 change no extent, PyTorch and ONNX Runtime both give x itself. PyTorch
  // does resample a cubic.
  if (resized == shape && op.interpolation != Interpolation::Cubic &&
      op.coordinates != ResizeCoordinates::CropAndResize)
    op.scales.clear();
  return {op, resized};
}

// Before opset 11, nearest rounds up along the axes that shrink, and down along the others.
Tensor resize_before_11(const Tensor& x, Interpolation interpolation, std::vector<double> scales) {
  const Resize op{.interpolation = interpolation,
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
    shrunk = resize_any(x, by_scales(first, shape_of(x), shrinking));
  }
  return resize_any(shrunk, by_scales(op, shape_of(shrunk), std::move(scales)));
}

// Upsample, and Resize at opset 10.
Decomposition define_upsample(AttributeReader& node) {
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

Resizing to_sizes(Resize op, Shape shape, const Shape& sizes, const ResizedAxes& axes,
                  AspectPolicy policy) {
  std::vector<double> ratios;
  for (int i = 0; i < sizes.size(); ++i) {
    Extent& extent = shape[axes.list()[i]];
    if (policy == AspectPolicy::Stretch) {
      extent = sizes[i];
    } else {
      ratios.push_back(static_cast<double>(sizes[i].pinned()) /
                       static_cast<double>(extent.pinned()));
    }
  }
  if (policy == AspectPolicy::Stretch) return {op, shape};
  const double scale =
      policy == AspectPolicy::NotLarger ? std::ranges::min(ratios) : std::ranges::max(ratios);
  op.scales = axes.spread(std::vector(ratios.size(), scale), 1);
  for (const int axis : axes.list())
    shape[axis] = whole_part(scale * static_cast<double>(shape[axis].pinned()) + 0.5);
  return {op, shape};
}

Resize read_settings(AttributeReader& node) {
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

Decomposition define_resize(AttributeReader& node) {
  if (node.opset() < 11) return define_upsample(node);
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
          return resize_any(
              x, by_scales(op, shape_of(x), axes.spread(read_reals(scales, "scales"), 1)));
        }
        axes.expect_values("sizes", sizes, 1);
        return resize_any(x, to_sizes(op, shape_of(x), read_shape(sizes, "sizes"), axes, policy));
      });
}

}  // namespace

Definitions resampling_operators() {
  return {
      {"Resize", 10, {1, 4}, define_resize},
      {"Upsample", 7, {1, 2}, define_upsample},
      {"GridSample", 16, {2, 2}, define_grid_sample},
      {"AffineGrid", 20, {2, 2}, define_affine_grid},
  };
}

}  // namespace tercet::composites
