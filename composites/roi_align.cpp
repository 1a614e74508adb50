// RoiAlign. Each bin is a weighted sum of pixels, two for each sample along each axis.
#include "composites/choice.hpp"
#include "composites/families.hpp"
#include "composites/weighted_rows.hpp"
#include "core/operators/families.hpp"

namespace tercet::composites {
namespace {

class RoiAligner {
 public:
  explicit RoiAligner(AttributeReader& node)
      : takes_maximum_(read_choice<bool>(node, "mode", {{"avg", false}, {"max", true}})),
        has_half_pixels_(node.opset() >= 16 &&
                         read_choice<bool>(node, "coordinate_transformation_mode",
                                           {{"half_pixel", true}, {"output_half_pixel", false}})),
        bins_{node.integer("output_height").value_or(1), node.integer("output_width").value_or(1)},
        samples_(node.integer("sampling_ratio").value_or(0)),
        scale_(node.real("spatial_scale").value_or(1)) {
    if (std::min(bins_[0], bins_[1]) < 1 || samples_ < 0 ||
        std::max({bins_[0], bins_[1], samples_}) > kMostSamples) {
      fail(ErrorCode::InvalidFile,
           "the output is {} and sampling_ratio {}; they must be from 1 and from 0 to {}", bins_,
           samples_, kMostSamples);
    }
  }

  Tensor operator()(const Inputs& inputs) const {
    check(inputs);
    const Shape image = shape_of(inputs[0]);
    const Extent regions = count_of(inputs[2]);
    const Shape result{regions, bins_[0], bins_[1], image[1]};
    if (result.product() == 0)
      return Tensor::empty(
          {inputs[0].type(), Shape{regions, image[1], bins_[0], bins_[1]}.pinned()});
    if (count_of(inputs[0]) == 0) reject("X has shape {}; there is nothing to sample", image);

    const Taps down = taps_along(0, widened(inputs[1]), image[2]);
    const Taps across = taps_along(1, widened(inputs[1]), image[3]);
    const Shape taps{regions * bins_.product(),
                     shape_of(down.index)[2] * shape_of(across.index)[2]};
    check_info(SymbolicInfo{DataType::Int64, taps});
    const DataType type = index_type_for(taps.product() + count_of(inputs[0]));
    const Tensor images = reshape(gather(iota(image[0], type), inputs[2]), {regions, 1, 1});
    const Tensor lines =
        (images * tensor_of(image[2], type) + cast(down.index, type)) * tensor_of(image[3], type);
    const auto crossed = [&](BinaryOp op, const Tensor& y, const Tensor& x) {
      return reshape(binary(op, unsqueeze(y, {2, 4}), unsqueeze(x, {1, 3})), taps);
    };
    const Tensor positions = crossed(BinaryOp::Add, lines, cast(across.index, type));
    const Tensor weights = crossed(BinaryOp::Multiply, down.weight, across.weight);
    const Tensor pixels = pixels_of(widened(inputs[0]));
    const Tensor bins = takes_maximum_
                            ? max(gather(pixels, positions) * unsqueeze(weights, {2}), {1})
                            : weighted_rows(pixels, positions, weights);
    return transpose(reshape(as_type(bins, inputs[0].type()), result), {0, 3, 1, 2});
  }

 private:
  static constexpr std::int64_t kMostSamples = 1 << 15;

  // Each is floats [regions, bins, taps].
  struct Taps {
    Tensor index;
    Tensor weight;
  };

  static void check(const Inputs& inputs) {
    operators::expect_type("X", inputs[0].type(), kFloats);
    operators::expect_same_type("rois", inputs[1].type(), "X", inputs[0].type());
    if (inputs[0].rank() != 4 || inputs[2].rank() != 1 ||
        shape_of(inputs[1]) != Shape{count_of(inputs[2]), 4}) {
      reject(
          "X, rois and batch_indices have shapes {}, {} and {}; they must be [N, C, H, W], [R, 4] "
          "and [R]",
          inputs[0].shape(), inputs[1].shape(), inputs[2].shape());
    }
  }

  // Where regions differ in their samples, each repeats its last one as often as the largest needs.
  Taps taps_along(int axis, const Tensor& boxes, Extent extent) const {
    const DataType type = boxes.type();
    const auto edge = [&](int column) {
      return unsqueeze(slice(boxes, 1, column, column + 1), {2, 3}) * scale_ -
             (has_half_pixels_ ? 0.5 : 0);
    };
    const Tensor start = edge(1 - axis);
    const Tensor length = edge(3 - axis) - start;
    const Tensor bin = (has_half_pixels_ ? length : maximum(length, 1)) / bins_[axis];
    const Tensor samples = samples_ > 0 ? scalar(static_cast<double>(samples_), type) : ceil(bin);
    const Extent most =
        std::max<Extent>(read_extent(cast(max(samples), DataType::Int64), "samples"), 1);
    if (most > kMostSamples)
      fail(ErrorCode::Unsupported, "a bin has {} samples a side, above the limit of {}", most,
           kMostSamples);
    const Tensor count = maximum(samples, 1);
    const Tensor numbers = unsqueeze(iota(most, type), {1});
    const Tensor own = minimum(numbers, count - 1);
    const Tensor position =
        start + unsqueeze(iota(bins_[axis], type), {1, 2}) * bin + (own + 0.5) * bin / count;

    const Tensor last = tensor_of(extent - 1, type);
    const Tensor is_inside =
        logical_and(greater_equal(position, -1), less_equal(position, last + 1));
    const Tensor counts = logical_and(is_inside, less(takes_maximum_ ? own : numbers, samples));
    const Tensor clipped = clip(position, 0, last);
    const Tensor index = floor(clipped) + iota(2, type);
    const Tensor weight = 1 - abs(index - clipped);
    const Shape shape{shape_of(boxes)[0], bins_[axis], 2 * most};
    return {reshape(minimum(index, last), shape),
            reshape(where(counts, takes_maximum_ ? weight : weight / count, 0), shape)};
  }

  bool takes_maximum_;
  bool has_half_pixels_;
  Dims bins_;
  std::int64_t samples_;
  float scale_;
};

}  // namespace

Definitions roi_operators() {
  return {
      {"RoiAlign", 10, {3, 3}, [](AttributeReader& node) { return one_output(RoiAligner(node)); }}};
}

}  // namespace tercet::composites
