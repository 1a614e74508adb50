// Where only weights are quantised, they would be folded into floats of four or eight times their
// size. BlockQuantizedMatMul reads them as they are, and a lookup dequantises only its own rows.
#include <algorithm>

#include "core/kernels/quantized_weights.hpp"
#include "core/operators/definition.hpp"
#include "core/tensor/narrow_types.hpp"
#include "scheduler/direct.hpp"
#include "scheduler/passes/passes.hpp"
#include "scheduler/passes/patterns.hpp"
#include "scheduler/passes/rewriter.hpp"

namespace tercet {
namespace {

// A Dequantize behind a product's right factor, whose result has these axes among others of 1.
struct DequantizedWeights {
  int value;
  int depth_axis;  ///< Within a block.
  bool has_columns_first;
  Shape by_blocks;  ///< [columns, blocks, block].
};

class QuantizedWeightRules : Patterns {
 public:
  QuantizedWeightRules(const Program& program, const BackendPtr& cpu)
      : Patterns(program), cpu_(cpu), rewriter_(program) {}

  Program apply() {
    return rewriter_.apply([this](int value, const Operation& call) {
      if (const auto* gather = std::get_if<Gather>(&call.op());
          gather != nullptr && gather->axis == 0)
        return rewriter_.is_precomputed(value) ? Tensor() : look_up(call.operands, shape_at(value));
      if (!std::holds_alternative<MatMul>(call.op()) || type_at(value) != DataType::Float ||
          rewriter_.is_precomputed(value))
        return Tensor();
      const std::optional<DequantizedWeights> weights = weights_at(call.operands[1]);
      return weights && has_blocks(*weights) && has_readable_codes(*weights)
                 ? rewriter_.reshape(record(call.operands[0], *weights), shape_at(value))
                 : Tensor();
    });
  }

 private:
  // As DequantizeLinear leaves them: a matrix, or [outer, blocks, block, inner].
  std::optional<DequantizedWeights> weights_at(int value) const {
    const Shape& matrix = shape_at(value);
    if (matrix.size() != 2 || !matrix.is_fixed() || matrix.product() == 0 ||
        !rewriter_.is_precomputed(value))
      return std::nullopt;
    const auto* turn = writer_as<Transpose>(value);
    const bool is_turned = turn != nullptr && turn->permutation != Dims{0, 1};
    if (is_turned) value = operand_of(value);
    if (writer_as<Dequantize>(value) != nullptr)
      return DequantizedWeights{value, is_turned ? 1 : 0, is_turned, {matrix[1], 1, matrix[0]}};
    if (writer_as<Reshape>(value) == nullptr) return std::nullopt;
    value = operand_of(value);
    const Shape& shape = shape_at(value);
    if (writer_as<Dequantize>(value) == nullptr || shape.size() != 4 ||
        shape[is_turned ? 0 : 3] != matrix[1] || shape[is_turned ? 3 : 0] != 1)
      return std::nullopt;
    return DequantizedWeights{value, 2, is_turned, {matrix[1], shape[1], shape[2]}};
  }

  bool has_blocks(const DequantizedWeights& weights) const {
    const auto varies_in_block = [&](int operand) {
      const Shape& shape = shape_at(operand_of(weights.value, operand));
      const int axis = weights.depth_axis - rank_at(weights.value) + shape.size();
      return axis >= 0 && shape[axis] != 1;
    };
    const int codes = operand_of(weights.value);
    return size_of(type_at(codes)) == 1 && shape_at(codes) == shape_at(weights.value) &&
           !varies_in_block(1) && !varies_in_block(2) &&
           (weights.by_blocks[1] == 1 || weights.by_blocks[2] % kBlockUnit == 0);
  }

  int behind_views(int value) const {
    while (program().writer_of(value) != nullptr &&
           is_view_operator(program().writer_of(value)->op()))
      value = operand_of(value);
    return value;
  }

  // The kernels take 4-bit floats only in pairs, and know no code for NaN or infinity.
  bool has_readable_codes(const DequantizedWeights& weights) const {
    const int codes = behind_views(operand_of(weights.value));
    if (kByteIntegers.contains(type_at(codes))) return true;
    if (type_at(codes) == DataType::Float4E2M1) return weights.by_blocks[2] % 2 == 0;
    const auto* constant = std::get_if<Tensor>(&program().values[codes].source);
    if (constant == nullptr) return false;
    const NarrowFloat format = narrow_float(type_at(codes));
    const Tensor bytes = packed_copy(*constant);
    return std::ranges::all_of(std::span(Internal::state(bytes).buffer->host_data(), bytes.size()),
                               [&](std::byte byte) {
                                 const auto code = std::to_integer<std::uint32_t>(byte);
                                 return code != format.nan && (code & 0x7F) <= format.largest;
                               });
  }

  bool have_four_bits(int codes) const {
    if (type_at(codes) == DataType::Float4E2M1) return true;
    const int value = behind_views(codes);
    return writer_as<Cast>(value) != nullptr &&
           kNarrowIntegers.contains(type_at(operand_of(value)));
  }

  // An operand of the Dequantize as [columns, blocks, `count`], from the start of each block.
  Tensor arranged(const DequantizedWeights& weights, int operand, Extent count) {
    const Shape& shape = weights.by_blocks;
    Tensor values = rewriter_.record(expand_to(shape_at(weights.value)),
                                     {rewriter_[operand_of(weights.value, operand)]});
    values = rewriter_.record(slice_between(weights.depth_axis, 0, count), {values});
    if (weights.has_columns_first) return rewriter_.reshape(values, {shape[0], shape[1], count});
    return rewriter_.record(Transpose{{2, 0, 1}},
                            {rewriter_.reshape(values, {shape[1], count, shape[0]})});
  }

  Tensor look_up(std::span<const int> operands, const Shape& result) {
    const Shape& table = shape_at(operands[0]);
    if (!rewriter_.is_precomputed(operands[0]) || !table.is_fixed() || table.product() == 0)
      return {};
    const int value =
        writer_as<Reshape>(operands[0]) != nullptr ? operand_of(operands[0]) : operands[0];
    if (writer_as<Dequantize>(value) == nullptr || rank_at(value) < 2) return {};
    Shape shape = shape_at(value);
    const int codes = operand_of(value);
    if (shape[0] != table[0] || shape_at(codes) != shape) return {};
    const Tensor indices =
        rewriter_.reshape(rewriter_[operands[1]], {shape_at(operands[1]).product()});
    const auto rows_of = [&](int operand) {
      const bool has_rows = rank_at(operand) == shape.size() && shape_at(operand)[0] == table[0];
      return has_rows ? rewriter_.record(Gather{0}, {rewriter_[operand], indices})
                      : rewriter_[operand];
    };
    const Extent width = table.product() / table[0];
    shape[0] = count_of(indices);
    Tensor rows;
    if (have_four_bits(codes) && width % 2 == 0) {
      const Tensor pairs = in_pairs(rewriter_.reshape(rewriter_[codes], {table[0], 1, width}));
      rows = rewriter_.reshape(
          halves_of(rewriter_.record(Gather{0}, {pairs, indices}), type_at(codes)), shape);
    } else {
      rows = rows_of(codes);
    }
    return rewriter_.reshape(rewriter_.record(Dequantize{}, {rows, rows_of(operand_of(value, 1)),
                                                             rows_of(operand_of(value, 2))}),
                             result);
  }

  // The reverse of in_pairs(), along a new last axis.
  Tensor halves_of(const Tensor& pairs, DataType type) {
    const Tensor shifted = rewriter_.record(Binary{BinaryOp::ShiftRight},
                                            {rewriter_.record(Unsqueeze{{-1}}, {pairs}),
                                             small_constant<std::uint8_t>({0, 4}, {2}, cpu_)});
    Tensor codes = with_number(BinaryOp::BitwiseAnd, shifted, std::uint8_t{15});
    if (type == DataType::Uint8) return codes;
    if (type == DataType::Float4E2M1)
      return rewriter_.record(CastBits{type}, {rewriter_.record(Cast{DataType::Uint4}, {codes})});
    return with_number(BinaryOp::Subtract, rewriter_.record(Cast{type}, {codes}), std::int8_t{8});
  }

  template <class T>
  Tensor with_number(BinaryOp op, const Tensor& x, T number) {
    return rewriter_.record(Binary{op}, {x, small_constant({number}, {}, cpu_)});
  }

  Tensor in_pairs(Tensor codes) {
    if (codes.type() == DataType::Float4E2M1)
      codes = rewriter_.record(Cast{DataType::Uint8},
                               {rewriter_.record(CastBits{DataType::Uint4}, {codes})});
    if (codes.type() == DataType::Int8)
      codes = rewriter_.record(Cast{DataType::Uint8},
                               {with_number(BinaryOp::Add, codes, std::int8_t{8})});
    const auto every_other = [&](int first) {
      return rewriter_.record(slice_between(2, first, INT64_MAX, 2), {codes});
    };
    return rewriter_.record(
        Binary{BinaryOp::Add},
        {every_other(0), with_number(BinaryOp::Multiply, every_other(1), std::uint8_t{16})});
  }

  Tensor record(int a, const DequantizedWeights& weights) {
    const Shape& shape = weights.by_blocks;
    const int codes = operand_of(weights.value);
    const bool is_signed = type_at(codes) == DataType::Int8;
    const bool has_floats = kNarrowFloats.contains(type_at(codes));
    const BlockQuantizedMatMul op{.bits = have_four_bits(codes) && shape[2] % 2 == 0 ? 4 : 8,
                                  .float_codes = has_floats ? type_at(codes) : DataType::Undefined};
    const auto per_block = [&](int operand) {
      return rewriter_.record(Squeeze{{2}}, {arranged(weights, operand, 1)});
    };
    const Shape& rows = shape_at(a);
    std::vector<Tensor> operands{
        rewriter_.reshape(rewriter_[a], {rows.slice(0, rows.size() - 1).product(), rows.back()}),
        arranged(weights, 0, shape[2]), per_block(1)};
    if (op.bits == 4) {
      operands[kCodesInput] = in_pairs(operands[kCodesInput]);
    } else if (has_floats) {
      operands[kCodesInput] = rewriter_.record(CastBits{DataType::Uint8}, {operands[kCodesInput]});
    }
    if (bits_at(operand_of(weights.value, 2)) !=
        (is_signed || has_floats ? 0U : 1U << (op.bits - 1))) {
      const Tensor zero_points = rewriter_.record(Cast{DataType::Float}, {per_block(2)});
      operands.push_back(is_signed && op.bits == 4 ? with_number(BinaryOp::Add, zero_points, 8.0F)
                                                   : zero_points);
    }
    return rewriter_.record(op, operands);
  }

  const BackendPtr& cpu_;
  Rewriter rewriter_;
};

}  // namespace

void keep_weights_quantized(Program& program, const BackendPtr& cpu) {
  if (has_operation_of<Dequantize>(program) && has_operation_of<MatMul, Gather>(program))
    program = QuantizedWeightRules(program, cpu).apply();
}

}  // namespace tercet
