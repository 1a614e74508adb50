// The operators that cut, pad, repeat or mask a tensor by position.
#include "composites/layout.hpp"

#include <algorithm>

#include "composites/families.hpp"
#include "composites/indexing.hpp"
#include "core/base/fail.hpp"
#include "core/operators/families.hpp"
#include "core/tensor/types.hpp"

namespace tercet::composites {
namespace {

using Integers = std::vector<Extent>;

Integers as_extents(const std::vector<std::int64_t>& list) { return {list.begin(), list.end()}; }

PadMode pad_mode(AttributeReader& node) {
  const std::string_view name = node.text("mode").value_or("constant");
  if (name == "constant") return PadMode::Constant;
  if (name == "reflect") return PadMode::Reflect;
  if (name == "edge") return PadMode::Edge;
  if (name == "wrap") return PadMode::Wrap;
  fail(ErrorCode::InvalidFile, "mode is {}; it must be constant, reflect, edge or wrap",
       quote(name));
}

// `amounts` has those before each of `axes`, and then those after.
Tensor pad_axes(const Tensor& x, PadMode mode, const Integers& amounts, const Dims& axes,
                const Tensor& value) {
  if (std::ssize(amounts) != 2 * std::int64_t{axes.size()}) {
    reject("pads has {} values; it must have two for each of {} axes", amounts.size(), axes.size());
  }
  operators::resolve_axes(axes, x.rank());
  Shape before = Shape::filled(x.rank(), 0);
  Shape after = before;
  for (int i = 0; i < axes.size(); ++i) {
    const int axis = axis_within(axes[i], x.rank());
    before[axis] = amounts[i];
    after[axis] = amounts[axes.size() + i];
  }
  if (std::ranges::all_of(amounts, [](Extent amount) { return amount == 0; })) return x;
  const SymbolicOperator op = pad_by(before, after, mode);
  if (mode != PadMode::Constant) return compute_symbolic(op, {x});
  // Exporters also write an empty tensor for a value that they leave out.
  return compute_symbolic(op, {x, value.size() > 0 ? value : zero_of(x.type())});
}

Dims all_axes(const Tensor& x) {
  Dims axes;
  for (int axis = 0; axis < x.rank(); ++axis) axes.push_back(axis);
  return axes;
}

Decomposition define_pad(AttributeReader& node) {
  const PadMode mode = pad_mode(node);
  if (node.opset() < 11) {
    const Integers amounts = as_extents(required(node.integers("pads"), "pads"));
    return one_output([=, value = node.real("value").value_or(0)](const Inputs& inputs) {
      const Tensor& x = inputs[0];
      if (inputs.size() > 1) reject("pads is an input only from opset 11");
      return pad_axes(x, mode, amounts, all_axes(x), scalar(value, x.type()));
    });
  }
  return one_output([mode](const Inputs& inputs) {
    const Tensor amounts = optional_input(inputs, 1);
    const Tensor axes = optional_input(inputs, 3);
    if (!amounts.defined()) reject("the input pads is required");
    return pad_axes(inputs[0], mode, read_extents(amounts, "pads"),
                    axes.defined() ? read_dims(axes, "axes") : all_axes(inputs[0]),
                    optional_input(inputs, 2));
  });
}

Decomposition define_center_crop_pad(AttributeReader& node) {
  return one_output([named = node.dims("axes")](const Inputs& inputs) {
    const Tensor& x = inputs[0];
    const Dims axes = named.empty() ? all_axes(x) : named;
    const Shape wanted = read_shape(inputs[1], "shape");
    if (wanted.size() != axes.size()) reject("shape is {}, but the axes are {}", wanted, axes);
    check_info(SymbolicInfo{x.type(), wanted});
    Integers amounts(2 * std::ssize(axes));
    for (int i = 0; i < axes.size(); ++i) {
      const Extent growth = wanted[i] - shape_of(x)[axis_within(axes[i], x.rank())];
      amounts[i] = growth / 2;
      amounts[axes.size() + i] = growth - growth / 2;
    }
    return pad_axes(x, PadMode::Constant, amounts, axes, {});
  });
}

// Repeats x along as many axes as one broadcast can, and sets their `repeats` to 1. Each takes a
// new axis, and the axes between those are merged.
Tensor tile_some(const Tensor& x, Shape& repeats) {
  Shape merged{1};
  Shape spread{1};
  Shape shape = shape_of(x);
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (repeats[axis] != 1 && merged.size() + 2 <= kMaxRank) {
      for (const std::int64_t extent : {1, 1}) merged.push_back(extent);
      for (const Extent extent : {repeats[axis], Extent(1)}) spread.push_back(extent);
      shape[axis] *= std::exchange(repeats[axis], 1);
    }
    merged.back() *= shape_of(x)[axis];
  }
  return reshape(expand(reshape(x, merged), spread), shape);
}

Decomposition define_tile(AttributeReader& /*node*/) {
  return one_output([](const Inputs& inputs) {
    Tensor x = inputs[0];
    Shape repeats = read_shape(inputs[1], "repeats");
    if (repeats.size() != x.rank())
      reject("repeats is {}, but x has shape {}; it needs one per axis", repeats, x.shape());
    SymbolicInfo result = info_of(x);
    for (int axis = 0; axis < x.rank(); ++axis) {
      const std::int64_t most =
          kMaxElements / std::max<std::int64_t>(result.shape[axis].example(), 1);
      if (repeats[axis] < 0 || repeats[axis].example() > most)
        reject("repeats is {}; for axis {} it must be 0 to {}", repeats, axis, most);
      result.shape[axis] *= repeats[axis];
    }
    check_info(result);
    if (result.shape.product() == 0) return Tensor::empty({result.type, result.shape.pinned()});
    while (repeats.product() != 1) x = tile_some(x, repeats);
    return x;
  });
}

// From opset 18 on, the last parts may be smaller.
Integers even_parts(Extent extent, std::int64_t count, bool may_be_uneven) {
  if (!may_be_uneven && extent % count != 0)
    reject("an extent of {} does not split evenly into {} parts", extent, count);
  const Extent most = (extent + count - 1) / count;
  Integers parts(count);
  for (Extent& part : parts) extent -= part = std::min(most, extent);
  return parts;
}

Decomposition define_split(AttributeReader& node) {
  const std::int64_t named_axis = node.integer("axis").value_or(0);
  const std::int64_t count = node.output_count();
  const Integers listed = as_extents(node.integers("split").value_or(std::vector<std::int64_t>()));
  if (count == 0 || node.integer("num_outputs").value_or(count) != count)
    fail(ErrorCode::InvalidFile, "it has {} outputs; it needs num_outputs, and 1 or more", count);
  return [=, may_be_uneven = node.opset() >= 18](const Inputs& inputs) {
    const int axis = axis_within(named_axis, inputs[0].rank());
    Integers parts = listed.empty() ? read_extents(optional_input(inputs, 1), "split") : listed;
    if (parts.empty()) parts = even_parts(shape_of(inputs[0])[axis], count, may_be_uneven);
    if (std::ssize(parts) != count)
      reject("split has {} values, but there are {} outputs", parts.size(), count);
    return split(inputs[0], axis, parts);
  };
}

// Compares each column's number with its row's plus k, over the last two axes of `shape`.
Tensor against_diagonal(BinaryOp comparison, const Shape& shape, const Tensor& k) {
  const Extent rows = shape[shape.size() - 2];
  const Extent columns = shape.back();
  const DataType type = rows + columns < INT32_MAX ? DataType::Int32 : DataType::Int64;
  const Tensor shift =
      cast(clip(as_type(k, DataType::Int64), tensor_of(-rows), tensor_of(columns)), type);
  return binary(comparison, iota(columns, type), reshape(iota(rows, type), {rows, 1}) + shift);
}

Decomposition define_trilu(AttributeReader& node) {
  const BinaryOp keeps = node.flag("upper", true) ? BinaryOp::GreaterEqual : BinaryOp::LessEqual;
  return one_output([keeps](const Inputs& inputs) {
    const Tensor& x = inputs[0];
    Tensor k = optional_input(inputs, 1);
    if (!k.defined()) k = zero_of(DataType::Int64);
    if (x.rank() < 2) reject("x has shape {}; it must have rank 2 or more", x.shape());
    if (k.size() != 1 || !kSignedIntegers.contains(k.type()))
      reject("k is {}; it must be one integer", k.info());
    if (count_of(x) == 0) return x;
    return where(against_diagonal(keeps, shape_of(x), reshape(k, {})), x, zero_of(x.type()));
  });
}

Decomposition define_eye_like(AttributeReader& node) {
  const Tensor k = Tensor::from({node.integer("k").value_or(0)}, {});
  const std::optional<std::int64_t> named = node.integer("dtype");
  const DataType type = named ? data_type_from(*named) : DataType::Undefined;
  return one_output([=](const Inputs& inputs) {
    const SymbolicInfo result{named ? type : inputs[0].type(), shape_of(inputs[0])};
    operators::expect_type("the output", result.type, kOrdered);
    if (result.shape.size() != 2) reject("x has shape {}; it must have rank 2", result.shape);
    if (result.shape.product() == 0) return Tensor::empty({result.type, result.shape.pinned()});
    return as_type(against_diagonal(BinaryOp::Equal, result.shape, k), result.type);
  });
}

std::int64_t block_size(AttributeReader& node) {
  constexpr std::int64_t kLargest = 1 << 20;
  const std::int64_t size = required(node.integer("blocksize"), "blocksize");
  if (size < 1 || size > kLargest)
    fail(ErrorCode::InvalidFile, "blocksize is {}; it must be 1 to {}", size, kLargest);
  return size;
}

std::array<Extent, 4> image_extents(const Tensor& x) {
  if (x.rank() != 4) reject("x has shape {}; it must be [N, C, H, W]", x.shape());
  return {shape_of(x)[0], shape_of(x)[1], shape_of(x)[2], shape_of(x)[3]};
}

Decomposition define_depth_to_space(AttributeReader& node) {
  const std::int64_t side = block_size(node);
  const std::string_view mode = node.text("mode").value_or("DCR");
  if (mode != "DCR" && mode != "CRD")
    fail(ErrorCode::InvalidFile, "mode is {}; it must be DCR or CRD", quote(mode));
  return one_output([side, is_depth_first = mode == "DCR"](const Inputs& inputs) {
    const Tensor& x = inputs[0];
    const auto [n, depth, h, w] = image_extents(x);
    if (depth % (side * side) != 0)
      reject("x has {} channels, which is no multiple of blocksize {} squared", depth, side);
    const Extent c = depth / (side * side);
    const Tensor blocks = is_depth_first
                              ? transpose(reshape(x, {n, side, side, c, h, w}), {0, 3, 4, 1, 5, 2})
                              : transpose(reshape(x, {n, c, side, side, h, w}), {0, 1, 4, 2, 5, 3});
    return reshape(blocks, {n, c, h * side, w * side});
  });
}

Decomposition define_space_to_depth(AttributeReader& node) {
  return one_output([side = block_size(node)](const Inputs& inputs) {
    const auto [n, c, h, w] = image_extents(inputs[0]);
    if (h % side != 0 || w % side != 0)
      reject("x is {} by {}, which are not both multiples of blocksize {}", h, w, side);
    const Tensor blocks = reshape(inputs[0], {n, c, h / side, side, w / side, side});
    return reshape(transpose(blocks, {0, 3, 5, 1, 2, 4}), {n, c * side * side, h / side, w / side});
  });
}

}  // namespace

Inputs split(const Tensor& x, int axis, const std::vector<Extent>& parts) {
  const Extent extent = shape_of(x)[axis];
  Inputs outputs;
  Extent start = 0;
  for (const Extent part : parts) {
    if (part < 0 || part > extent - start)
      reject("split has a part of {}, where {} of {} are left", part, extent - start, extent);
    outputs.push_back(slice(x, axis, start, start + part));
    start += part;
  }
  if (start != extent) reject("split adds up to {}, but the axis has extent {}", start, extent);
  return outputs;
}

Definitions layout_operators() {
  return {
      {"Pad", 2, {1, 4}, define_pad},
      {"CenterCropPad", 18, {2, 2}, define_center_crop_pad},
      {"Tile", 6, {2, 2}, define_tile},
      {"Split", 2, {1, 2}, define_split},
      {"Trilu", 14, {1, 2}, define_trilu},
      {"EyeLike", 9, {1, 1}, define_eye_like},
      {"DepthToSpace", 1, {1, 1}, define_depth_to_space},
      {"SpaceToDepth", 1, {1, 1}, define_space_to_depth},
  };
}

}  // namespace tercet::composites
