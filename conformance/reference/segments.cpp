// The reference for the segment operators: each segment is written out in full, and given to the
// reference of the dense operator.
#include "conformance/reference/families.hpp"

namespace tercet::conformance {
namespace {

std::int64_t index_at(const Array& indices, std::int64_t i) {
  return static_cast<std::int64_t>(indices.integer(i));
}

void set_segment(Expected& whole, std::int64_t segment, const Expected& part) {
  for (std::int64_t i = 0; i < part.values.size(); ++i)
    whole.values.copy_element(segment * part.values.size() + i, part.values, i);
  whole.rule = part.rule;
  const auto extend = [](auto& all, const auto& more) {
    all.insert(all.end(), more.begin(), more.end());
  };
  extend(whole.unrounded, part.unrounded);
  extend(whole.discs, part.discs);
  extend(whole.pinned, part.pinned);
  extend(whole.margins, part.margins);
}

Expected reduce_line(const SegmentReduce& op, const Array& line) {
  switch (op.op) {
    case SegmentOp::Sum: return evaluate(Reduce{ReduceOp::Sum, {0}}, {line});
    case SegmentOp::Min: return evaluate(Reduce{ReduceOp::Min, {0}}, {line});
    case SegmentOp::Max: return evaluate(Reduce{ReduceOp::Max, {0}}, {line});
    default: break;
  }
  if (line.size() == 0) {
    Array none(TensorInfo{DataType::Int64, {line.shape()[1]}});
    for (std::int64_t i = 0; i < none.size(); ++i) none.set(i, ~Bits{0});
    return {none};
  }
  const auto function =
      op.op == SegmentOp::ArgMax ? ArgMinMaxFunction::Max : ArgMinMaxFunction::Min;
  return evaluate(ArgMinMaxDescriptor{function, 0, DataType::Int64, false, op.select_last_index},
                  {line});
}

}  // namespace

Expected evaluate(const SegmentReduce& op, const Inputs& inputs) {
  const Array& values = inputs[0];
  const std::int64_t width = values.shape()[1];
  const std::int64_t segments = inputs[1].size() - 1;
  const DataType type = op.op >= SegmentOp::ArgMin ? DataType::Int64 : values.type();
  Expected expected{Array(TensorInfo{type, {segments, width}})};
  for (std::int64_t segment = 0; segment < segments; ++segment) {
    const std::int64_t begin = index_at(inputs[1], segment);
    const std::int64_t count = index_at(inputs[1], segment + 1) - begin;
    Array line(TensorInfo{values.type(), {op.length > 0 ? op.length : count, width}});
    for (std::int64_t i = 0; i < count; ++i) {
      const std::int64_t position = op.length > 0 ? index_at(inputs[2], begin + i) : i;
      for (std::int64_t column = 0; column < width; ++column)
        line.copy_element(position * width + column, values, (begin + i) * width + column);
    }
    set_segment(expected, segment, reduce_line(op, line));
  }
  return expected;
}

Expected evaluate(const SegmentMatMul& /*op*/, const Inputs& inputs) {
  const Array& blocks = inputs[0];
  const Array& b = inputs[3];
  const std::int64_t rows = blocks.shape()[1];
  const std::int64_t depth = blocks.shape()[2];
  const std::int64_t columns = b.shape()[2];
  const std::int64_t segments = inputs[1].size() - 1;
  Expected expected{Array(TensorInfo{blocks.type(), {segments, rows, columns}})};
  for (std::int64_t segment = 0; segment < segments; ++segment) {
    const std::int64_t begin = index_at(inputs[1], segment);
    const std::int64_t terms = (index_at(inputs[1], segment + 1) - begin) * depth;
    Array left(TensorInfo{blocks.type(), {rows, terms}});
    Array right(TensorInfo{blocks.type(), {terms, columns}});
    for (std::int64_t term = 0; term < terms; ++term) {
      const std::int64_t entry = begin + term / depth;
      const std::int64_t operands = index_at(inputs[2], entry) * depth + term % depth;
      for (std::int64_t row = 0; row < rows; ++row)
        left.copy_element(row * terms + term, blocks, (entry * rows + row) * depth + term % depth);
      for (std::int64_t column = 0; column < columns; ++column)
        right.copy_element(term * columns + column, b, operands * columns + column);
    }
    set_segment(expected, segment, evaluate(MatMul{}, {left, right}));
  }
  return expected;
}

Expected evaluate(const SegmentIds& /*op*/, const Inputs& inputs) {
  const Array& offsets = inputs[1];
  Array ids(TensorInfo{offsets.type(), {inputs[0].shape()[0]}});
  for (std::int64_t segment = 0; segment + 1 < offsets.size(); ++segment) {
    for (std::int64_t entry = index_at(offsets, segment);
         entry < ids.size() && entry < index_at(offsets, segment + 1); ++entry)
      ids.set(entry, segment);
  }
  return {ids};
}

}  // namespace tercet::conformance
