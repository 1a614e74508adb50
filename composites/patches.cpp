// The operators that place each tap of a window themselves: Col2Im, DeformConv and MaxUnpool.
#include "composites/families.hpp"
#include "composites/indexing.hpp"
#include "composites/weighted_rows.hpp"
#include "composites/window.hpp"
#include "core/operators/families.hpp"

namespace tercet::composites {
namespace {

// A window's settings, with a value for each axis of its kernel.
class WindowTaps {
 public:
  WindowTaps(const Convolution& settings, const Dims& kernel)
      : kernel(checked("the kernel", kernel, kernel.size(), 1)),
        strides(checked("strides", settings.strides, kernel.size(), 1)),
        dilations(checked("dilations", settings.dilations, kernel.size(), 1)),
        before(checked("pads", settings.pads_begin, kernel.size(), 0)),
        after(checked("pads", settings.pads_end, kernel.size(), 0)) {}

  /// How many places it has along each axis of an image.
  Shape places_in(const Shape& image) const {
    if (image.size() != kernel.size()) reject("the image is {}, but the kernel {}", image, kernel);
    Shape places = image;
    for (int axis = 0; axis < image.size(); ++axis) {
      const Extent room =
          image[axis] + before[axis] + after[axis] - (kernel[axis] - 1) * dilations[axis] - 1;
      if (room < 0) reject("the kernel {} does not fit the padded image of {}", kernel, image);
      places[axis] = room / strides[axis] + 1;
    }
    return places;
  }

  /// [taps, places]: where each lies along one axis of the padded image.
  Tensor coordinates(int axis, const Shape& places, DataType type) const {
    const auto counting = [&](const Shape& shape) {
      Shape lone = Shape::filled(shape.size(), 1);
      lone[axis] = shape[axis];
      return reshape(expand(reshape(iota(shape[axis], type), lone), shape), {shape.product()});
    };
    return unsqueeze(counting(kernel), {1}) * dilations[axis] + counting(places) * strides[axis];
  }

  Dims kernel;
  Dims strides;
  Dims dilations;
  Dims before;
  Dims after;

 private:
  static Dims checked(std::string_view name, const Dims& values, int rank, std::int64_t least) {
    if (values.empty()) return Dims::filled(rank, least);
    const auto fits = [&](std::int64_t value) { return value >= least && value <= INT32_MAX; };
    if (values.size() != rank || !std::ranges::all_of(values, fits))
      reject("{} is {}; it must have {} values from {} to {}", name, values, rank, least,
             INT32_MAX);
    return values;
  }
};

Shape image_shape(Extent images, Extent channels, Shape extents) {
  extents.insert(0, channels);
  extents.insert(0, images);
  check_info(SymbolicInfo{DataType::Uint8, extents});
  return extents;
}

Tensor columns_to_image(const Tensor& columns, const Shape& image, const WindowTaps& window) {
  const Shape places = window.places_in(image);
  const Shape shape = shape_of(columns);
  const Extent taps = image_shape(1, 1, window.kernel).product();
  if (shape.size() != 3 || shape[1] % taps != 0 || shape[2] != image_shape(1, 1, places).product())
    reject("the input has shape {}; it must be [N, C * {}, {}]", shape, taps, places.product());
  Shape padded = image;
  for (int axis = 0; axis < image.size(); ++axis)
    padded[axis] += window.before[axis] + window.after[axis];
  const Shape whole = image_shape(shape[0], shape[1] / taps, padded);
  const DataType type = index_type_for(padded.product());
  Tensor positions = zero_of(type);
  for (int axis = 0; axis < image.size(); ++axis)
    positions = positions * tensor_of(padded[axis], type) + window.coordinates(axis, places, type);

  const Shape terms{whole[0] * whole[1], taps * shape[2]};
  const Tensor values = reshape(widened(columns), terms);
  Tensor sums = reshape(
      scatter_elements(expand(zero_of(values.type()), {terms[0], padded.product()}),
                       expand(reshape(positions, {terms[1]}), terms), values, {1, ScatterOp::Add}),
      whole);
  for (int axis = 0; axis < image.size(); ++axis)
    sums = slice(sums, 2 + axis, Extent(window.before[axis]), window.before[axis] + image[axis]);
  return as_type(sums, columns.type());
}

Decomposition define_col2im(AttributeReader& node) {
  return one_output([settings = read_window(node).settings](const Inputs& inputs) {
    return columns_to_image(inputs[0], read_shape(inputs[1], "image_shape"),
                            {settings, read_dims(inputs[2], "block_shape")});
  });
}

// With output_shape, the indices count its elements, as in PyTorch and ONNX Runtime.
Decomposition define_max_unpool(AttributeReader& node) {
  const SlidingWindow given = read_window(node);
  if (given.kernel_shape.empty()) reject_missing_attribute("kernel_shape");
  return one_output([window =
                         WindowTaps(given.settings, given.kernel_shape)](const Inputs& inputs) {
    const Tensor& x = inputs[0];
    Shape shape = shape_of(x);
    if (shape.size() != 2 + window.kernel.size() || shape_of(inputs[1]) != shape)
      reject("X has shape {} and I {}; both must be [N, C] and {} more axes", shape,
             inputs[1].shape(), window.kernel.size());
    for (int axis = 0; axis < window.kernel.size(); ++axis)
      shape[2 + axis] = (shape[2 + axis] - 1) * window.strides[axis] + window.kernel[axis] -
                        window.before[axis] - window.after[axis];
    if (inputs.size() > 2) shape = read_shape(inputs[2], "output_shape");
    check_info(SymbolicInfo{x.type(), shape});
    return reshape(scatter_elements(expand(zero_of(x.type()), {shape.product()}),
                                    reshape(inputs[1], {count_of(x)}), reshape(x, {count_of(x)})),
                   shape);
  });
}

// Its samples are gathered as the rows of a matrix, which the weights then multiply.
class DeformableConvolution {
 public:
  explicit DeformableConvolution(AttributeReader& node)
      : window_(read_convolution_window(node)),
        offset_groups_(node.integer("offset_group").value_or(1)) {}

  Tensor operator()(Inputs inputs) const {
    inputs.resize(kInputs);
    const Tensor& x = inputs[kImage];
    const Shape filters = shape_of(inputs[kWeights]);
    const std::int64_t groups = window_.settings.groups;
    operators::expect_type("X", x.type(), kFloats);
    if (x.rank() < 3 || filters.size() != x.rank() || std::min(groups, offset_groups_) < 1 ||
        filters[0] % groups != 0 || shape_of(x)[1] % groups != 0 ||
        shape_of(x)[1] / groups != filters[1] || shape_of(x)[1] % offset_groups_ != 0 ||
        filters.product() == 0) {
      reject("X has shape {} and W {}, which do not fit {} groups and {} groups of offsets",
             x.shape(), filters, groups, offset_groups_);
    }
    const Dims kernel = spatial_shape(inputs[kWeights]).pinned();
    const WindowTaps window(window_.settings_for(spatial_shape(x), kernel), kernel);
    const Shape places = window.places_in(spatial_shape(x));
    const Extent images = shape_of(x)[0];
    const Extent rows = images * places.product();
    const Extent depth = kernel.product() * filters[1];

    const Tensor samples =
        reshape(sample(inputs, window, places), {rows, kernel.product(), groups, filters[1]});
    const Tensor weights = reshape(widened(inputs[kWeights]),
                                   {groups, filters[0] / groups, filters[1], kernel.product()});
    const Tensor products =
        matmul(reshape(transpose(samples, {2, 0, 1, 3}), {groups, rows, depth}),
               reshape(transpose(weights, {0, 3, 2, 1}), {groups, depth, filters[0] / groups}));
    Tensor y = reshape(transpose(products, {1, 0, 2}), {images, places.product(), filters[0]});
    if (inputs[kBias].defined()) y = y + reshape(widened(inputs[kBias]), {filters[0]});
    return reshape(transpose(as_type(y, x.type()), {0, 2, 1}),
                   image_shape(images, filters[0], places));
  }

 private:
  enum Input : std::uint8_t { kImage, kWeights, kOffsets, kBias, kMask, kInputs };

  // [N, places, taps, groups of offsets, `count`].
  Tensor per_sample(const Tensor& given, std::string_view name, const Shape& samples,
                    const Shape& places, int count) const {
    const Shape expected = image_shape(samples[0], samples[2] * offset_groups_ * count, places);
    if (shape_of(given) != expected)
      reject("{} has shape {}; it must be {}", name, given.shape(), expected);
    return transpose(
        reshape(widened(given), {samples[0], offset_groups_, samples[2], count, samples[1]}),
        {0, 4, 2, 1, 3});
  }

  // [N * places * taps * groups of offsets, their channels]. Each axis doubles a sample's corners.
  Tensor sample(const Inputs& inputs, const WindowTaps& window, const Shape& places) const {
    const Tensor x = widened(inputs[kImage]);
    const Shape extents = spatial_shape(x);
    const Shape samples{shape_of(x)[0], places.product(), window.kernel.product(), offset_groups_};
    const Tensor offsets = per_sample(inputs[kOffsets], "offset", samples, places, extents.size());
    const std::int64_t corners = 1 << extents.size();
    const DataType type = index_type_for(samples.product() * corners + count_of(x));

    Tensor pixel = unsqueeze(iota(samples[0], type), {1, 2, 3, 4});
    Tensor weight = inputs[kMask].defined() ? per_sample(inputs[kMask], "mask", samples, places, 1)
                                            : scalar(1, x.type());
    Tensor is_inside = Tensor::from({true}, {});
    for (int axis = 0; axis < extents.size(); ++axis) {
      const Tensor usual =
          transpose(window.coordinates(axis, places, x.type())) - window.before[axis];
      const Tensor position = clip(unsqueeze(usual, {2, 3}) + slice(offsets, 4, axis, axis + 1), -2,
                                   tensor_of(extents[axis], x.type()));
      const Tensor index =
          floor(position) + cast(bitwise_and(shift_right(iota(corners), axis), 1), x.type());
      const Tensor whole = cast(index, type);
      const Tensor extent = tensor_of(extents[axis], type);
      weight = weight * (1 - abs(index - position));
      is_inside = logical_and(is_inside, logical_and(greater_equal(whole, 0), less(whole, extent)));
      pixel = pixel * extent + whole;
    }
    // A corner outside the image reads a last row of zeros.
    const Extent count = samples[0] * extents.product() * offset_groups_;
    const Tensor rows =
        pad(reshape(pixels_of(x), {count, shape_of(x)[1] / offset_groups_}), {{0, 0}, {1, 0}});
    const Tensor own = pixel * offset_groups_ + unsqueeze(iota(offset_groups_, type), {1});
    const Shape taps{samples.product(), corners};
    return weighted_rows(rows,
                         equal_rows(reshape(where(is_inside, own, tensor_of(count, type)), taps),
                                    reshape(weight, taps)));
  }

  SlidingWindow window_;
  std::int64_t offset_groups_;
};

}  // namespace

Definitions patch_operators() {
  return {
      {"Col2Im", 18, {3, 3}, define_col2im},
      {"MaxUnpool", 9, {2, 3}, define_max_unpool},
      {"DeformConv",
       19,
       {3, 5},
       [](AttributeReader& node) { return one_output(DeformableConvolution(node)); }},
  };
}

}  // namespace tercet::composites
