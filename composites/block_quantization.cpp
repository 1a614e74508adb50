// MatMulNBits and GatherBlockQuantized of the domain com.microsoft.
#include "composites/block_quantization.hpp"

#include "composites/families.hpp"
#include "core/base/fail.hpp"
#include "core/kernels/quantized_weights.hpp"
#include "core/tensor/narrow_types.hpp"

namespace tercet::composites {
namespace {

int bits_of(AttributeReader& node) {
  const std::int64_t bits = node.integer("bits").value_or(4);
  if (bits != 4 && bits != 8)
    fail(ErrorCode::Unsupported, "bits is {}; only 4 and 8 are supported", bits);
  return static_cast<int>(bits);
}

std::int64_t block_size_of(std::int64_t size) {
  if (size < kBlockUnit || size % kBlockUnit != 0 || size > INT32_MAX)
    fail(ErrorCode::InvalidFile, "block_size is {}; it must be a multiple of {}", size, kBlockUnit);
  return size;
}

// The first `count` codes along the last axis of uint8, each in the low bits of a byte.
Tensor shifted_codes(const Tensor& bytes, int bits, Extent count) {
  Shape shape = shape_of(bytes);
  shape.back() *= 8 / bits;
  const Tensor shifted =
      shift_right(unsqueeze(bytes, {-1}), iota(8 / bits, DataType::Uint8) * bits);
  return slice(reshape(shifted, shape), -1, 0, count);
}

Tensor codes_in(const Tensor& bytes, int bits, Extent count, bool is_signed = false) {
  if (bits == 8) return bytes;
  const Tensor codes =
      bitwise_and(shifted_codes(is_signed ? bitwise_xor(bytes, 0x88) : bytes, bits, count), 15);
  return is_signed ? cast(codes, DataType::Int8) - 8 : codes;
}

Decomposition define_matmul_n_bits(AttributeReader& node) {
  enum Input : std::uint8_t { kA, kCodes, kScales, kZeroPoints, kGroups, kBias, kCount };
  const BlockQuantizedMatMul op{bits_of(node), node.integer("accuracy_level") == 4
                                                   ? RowRounding::AllowedByBlock
                                                   : RowRounding::None};
  const std::int64_t depth = required(node.integer("K"), "K");
  const std::int64_t columns = required(node.integer("N"), "N");
  const std::int64_t block = block_size_of(required(node.integer("block_size"), "block_size"));
  if (std::min(depth, columns) < 1 || std::max(depth, columns) > INT32_MAX)
    fail(ErrorCode::InvalidFile, "K is {} and N is {}; each must be 1 to {}", depth, columns,
         INT32_MAX);
  if (node.integer("weight_prepacked").value_or(0) != 0)
    fail(ErrorCode::Unsupported, "its weights were packed for another runtime");
  return one_output([=](Inputs inputs) {
    inputs.resize(kCount);
    const Tensor& a = inputs[kA];
    if (inputs[kGroups].defined()) fail(ErrorCode::Unsupported, "g_idx is not supported");
    if (a.rank() == 0 || shape_of(a).back() != depth)
      reject("A has shape {}, but K is {}", a.shape(), depth);
    const std::int64_t blocks = (depth + block - 1) / block;
    Shape shape = shape_of(a);
    Inputs operands{reshape(widened(a), {shape.slice(0, a.rank() - 1).product(), depth}),
                    reshape(inputs[kCodes], {columns, blocks, block * op.bits / 8}),
                    reshape(widened(inputs[kScales]), {columns, blocks})};
    if (const Tensor& given = inputs[kZeroPoints]; given.defined()) {
      const Tensor rows = reshape(given, {columns, -1});
      operands.push_back(
          as_type(given.type() == DataType::Uint8 ? codes_in(rows, op.bits, blocks) : rows,
                  DataType::Float));
    }
    shape.back() = columns;
    const Tensor product = reshape(compute(op, operands), shape);
    return as_type(inputs[kBias].defined() ? product + widened(inputs[kBias]) : product, a.type());
  });
}

// Only the rows that are looked up are unpacked.
class QuantizedLookup {
 public:
  explicit QuantizedLookup(AttributeReader& node)
      : gather_axis_(node.integer("gather_axis").value_or(0)),
        block_axis_(node.integer("quantize_axis").value_or(1)),
        block_(block_size_of(node.integer("block_size").value_or(128))),
        bits_(bits_of(node)),
        four_bit_shape_(node.dims("four_bit_shape")),
        is_signed_(node.flag("is_signed", false)) {}

  Tensor operator()(const Inputs& inputs) const {
    const bool has_four_bit_type = !four_bit_shape_.empty();
    const int bits = has_four_bit_type ? 4 : bits_;
    Shape bytes = has_four_bit_type ? Shape(four_bit_shape_) : shape_of(inputs[0]);
    if (inputs[0].type() != DataType::Uint8 || inputs[2].rank() != bytes.size())
      reject(
          "data is {} and the scales {}; data must be uint8 or a weight of 4 bits, and both of one "
          "rank",
          inputs[0].info(), inputs[2].info());
    const int axis = axis_within(gather_axis_, bytes.size());
    const int block_axis = axis_within(block_axis_, bytes.size());
    if (axis == block_axis || axis + 1 == bytes.size() ||
        (has_four_bit_type && bytes.back() % 2 != 0))
      fail(ErrorCode::Unsupported, "it must look up whole blocks, in rows of whole bytes");
    if (has_four_bit_type) bytes.back() /= 2;

    const auto rows_of = [&](const Tensor& table) {
      Shape shape = shape_of(table);
      shape[axis] = bytes[axis];
      return gather(expand(table, shape), inputs[1], axis);
    };
    const Tensor codes =
        codes_in(rows_of(reshape(inputs[0], bytes)), bits, 2 * bytes.back(), is_signed_);
    const int along = block_axis < axis ? block_axis : block_axis + inputs[1].rank() - 1;
    const auto per_code = [&](const Tensor& per_block) {
      return widened(repeated(per_block, along, shape_of(codes)[along]));
    };
    const Tensor scales = rows_of(inputs[2]);
    Tensor zero_points = scalar(has_four_bit_type ? 0 : 1 << (bits - 1), DataType::Float);
    if (const Tensor given = optional_input(inputs, 3); given.defined()) {
      if (given.rank() != bytes.size())
        reject("zero_points has shape {}; it must have the rank of data", given.shape());
      zero_points = cast(
          per_code(codes_in(rows_of(given), has_four_bit_type ? 8 : bits, shape_of(scales).back())),
          DataType::Float);
    }
    return as_type((cast(codes, DataType::Float) - zero_points) * per_code(scales), scales.type());
  }

 private:
  Tensor repeated(const Tensor& x, int axis, Extent count) const {
    Shape shape = shape_of(x);
    if (shape[axis] != (count + block_ - 1) / block_)
      reject("there are {} blocks for {} codes, but block_size is {}", shape[axis], count, block_);
    Shape whole = shape;
    whole.insert(axis + 1, std::min<Extent>(block_, count));
    shape[axis] *= whole[axis + 1];
    return slice(reshape(expand(unsqueeze(x, {axis + 1}), whole), shape), axis, 0, count);
  }

  std::int64_t gather_axis_;
  std::int64_t block_axis_;
  std::int64_t block_;
  int bits_;
  Dims four_bit_shape_;
  bool is_signed_;
};

Tensor unpack(AttributeReader& node, const Inputs& inputs) {
  const Dims shape = node.dims("shape");
  const DataType type = data_type_from(required(node.integer("type"), "type"));
  const Tensor codes = reshape(shifted_codes(inputs[0], bits_in(type), shape.product()), shape);
  return kNarrowIntegers.contains(type) ? cast(codes, type)
                                        : compute(CastBits{type}, {cast(codes, DataType::Uint4)});
}

}  // namespace

Attributes four_bit_table(const Dims& shape, bool is_signed) {
  return {{"four_bit_shape", as_list(shape)}, {"is_signed", std::int64_t{is_signed ? 1 : 0}}};
}

Composite unpacking(const TensorInfo& info) {
  static const Definition definition = [] {
    Definition unfolded = definition_by<unpack>("weight");
    unfolded.is_never_folded = true;
    return unfolded;
  }();
  return {"weight",
          &definition,
          {{"shape", as_list(info.shape)}, {"type", static_cast<std::int64_t>(info.type)}}};
}

Definitions block_quantized_operators() {
  return {
      {"MatMulNBits", 1, {3, 6}, define_matmul_n_bits},
      {"GatherBlockQuantized",
       1,
       {3, 4},
       [](AttributeReader& node) { return one_output(QuantizedLookup(node)); }},
  };
}

}  // namespace tercet::composites
