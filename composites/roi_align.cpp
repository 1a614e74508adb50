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

    const Entries entries = entries_of(taps_along(0, widened(inputs[1]), image[2]),
                                       taps_along(1, widened(inputs[1]), image[3]), inputs);
    const Tensor pixels = pixels_of(widened(inputs[0]));
    const Tensor bins =
        takes_maximum_ ? largest_terms(pixels, entries) : weighted_rows(pixels, entries);
    return transpose(reshape(as_type(bins, inputs[0].type()), result), {0, 3, 1, 2});
  }

 private:
  static constexpr std::int64_t kMostSamples = 1 << 15;

  // Along one axis. Only a region's first `count` taps are used.
  struct Taps {
    Tensor index;  // Floats [regions, bins, taps], like the next.
    Tensor weight;
    Tensor count;  // Int64 [regions].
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

  // Each bin has its own region's taps, so that one large region does not make all others costly.
  Entries entries_of(const Taps& down, const Taps& across, const Inputs& inputs) const {
    const Shape image = shape_of(inputs[0]);
    const Extent regions = count_of(inputs[2]);
    const Tensor per_bin = down.count * across.count;
    const Extent total = bins_.product() * (samples_ > 0 ? regions * (4 * samples_ * samples_)
                                                         : read_extent(sum(per_bin), "the taps"));
    check_info(SymbolicInfo{DataType::Int64, {total}});
    const DataType type =
        index_type_for(total + count_of(inputs[0]) + count_of(down.index) + count_of(across.index));
    const auto flat = [](const Tensor& x) { return reshape(x, {count_of(x)}); };
    const Shape bins{regions, bins_[0], bins_[1]};
    const auto for_each_bin = [&](const Tensor& x) { return flat(expand(cast(x, type), bins)); };
    const Tensor offsets = pad(cumsum(for_each_bin(unsqueeze(per_bin, {1, 2}))), {{1}, {0}});
    const Tensor numbers = iota(total, type);
    const Tensor bin = compute(SegmentIds{}, {numbers, offsets});
    const Tensor tap = numbers - gather(offsets, bin);
    const Tensor width = gather(for_each_bin(unsqueeze(across.count, {1, 2})), bin);
    const auto place_in = [&](const Taps& taps, int other_axis, const Tensor& own) {
      const Shape shape = shape_of(taps.index);
      const Tensor lines = reshape(iota(shape[0] * shape[1], type), shape.slice(0, 2));
      return gather(for_each_bin(unsqueeze(lines, {other_axis})), bin) * tensor_of(shape[2], type) +
             own;
    };
    const Tensor y = place_in(down, 2, tap / width);
    const Tensor x = place_in(across, 1, modulo(tap, width));
    const Tensor images = reshape(gather(iota(image[0], type), inputs[2]), {regions, 1, 1});
    const Tensor lines =
        (images * tensor_of(image[2], type) + cast(down.index, type)) * tensor_of(image[3], type);
    return {offsets, gather(flat(lines), y) + gather(flat(cast(across.index, type)), x),
            gather(flat(down.weight), y) * gather(flat(across.weight), x)};
  }

  // Every term is stored, so the channels take turns.
  static Tensor largest_terms(const Tensor& pixels, const Entries& entries) {
    constexpr std::int64_t kTurns = 32;
    const std::int64_t channels = shape_of(pixels)[1].pinned();
    const std::int64_t step = std::max<std::int64_t>(8, channels / kTurns);
    Inputs parts;
    for (std::int64_t first = 0; first < channels; first += step) {
      const Tensor terms = gather(slice(pixels, 1, first, first + step), entries.positions) *
                           unsqueeze(entries.weights, {1});
      parts.push_back(compute(SegmentReduce{SegmentOp::Max}, {terms, entries.offsets}));
    }
    return concat(parts, 1) + 0;  // A bin outside the image gives +0.
  }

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
    const Tensor position =
        start + unsqueeze(iota(bins_[axis], type), {1, 2}) * bin + (numbers + 0.5) * bin / count;

    const Tensor last = tensor_of(extent - 1, type);
    const Tensor is_inside =
        logical_and(greater_equal(position, -1), less_equal(position, last + 1));
    const Tensor counts = logical_and(is_inside, greater(samples, 0));
    const Tensor clipped = clip(position, 0, last);
    const Tensor index = floor(clipped) + iota(2, type);
    const Tensor weight = 1 - abs(index - clipped);
    const Shape shape{shape_of(boxes)[0], bins_[axis], 2 * most};
    return {reshape(minimum(index, last), shape),
            reshape(where(counts, takes_maximum_ ? weight : weight / count, 0), shape),
            reshape(expand(2 * cast(count, DataType::Int64), {shape[0], 1, 1, 1}), {shape[0]})};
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
