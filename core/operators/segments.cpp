// Reductions and products over runs of entries, which sparse and jagged tensors are lowered onto.
#include <limits>
#include <numeric>

#include "core/base/fail.hpp"
#include "core/operators/families.hpp"

namespace tercet::operators {
namespace {

using enum DataType;

constexpr TypeSet kWideReals{Float, Double, Int32, Uint32, Int64, Uint64};

void expect_rank(std::string_view name, const SymbolicInfo& input, int rank) {
  if (input.shape.size() != rank)
    reject("{} has shape {}; it must have rank {}", name, input.shape, rank);
}

Extent segment_count(const SymbolicInfo& offsets) {
  expect_type("offsets", offsets.type, kIndexTypes);
  expect_rank("offsets", offsets, 1);
  if (offsets.shape[0] == 0) reject("offsets is empty; it needs one more than there are segments");
  return offsets.shape[0] - 1;
}

void expect_positions(const SymbolicInfo& positions, Extent entries) {
  expect_type("positions", positions.type, kIndexTypes);
  if (positions.shape != Shape{entries})
    reject("positions has shape {}, but there are {} entries", positions.shape, entries);
}

double result_without_entries(const SegmentReduce& op) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  switch (op.op) {
    case SegmentOp::Sum: return 0;
    case SegmentOp::Min: return op.length > 0 ? 0 : kInfinity;
    case SegmentOp::Max: return op.length > 0 ? 0 : -kInfinity;
    default: return op.length == 0 || op.select_last_index ? static_cast<double>(op.length - 1) : 0;
  }
}

Launches on_all_inputs(const Primitive& primitive, Views inputs, const View& output) {
  Launch launch{{primitive, {inputs.begin(), inputs.end()}, *reshaped(output, output.shape)},
                std::vector<int>(inputs.size())};
  std::iota(launch.sources.begin(), launch.sources.end(), 0);
  return only(std::move(launch));
}

}  // namespace

SymbolicInfo infer(const SegmentReduce& op, Infos inputs) {
  if (op.op < SegmentOp::Sum || op.op > SegmentOp::ArgMax)
    reject("SegmentOp has no value {}", static_cast<int>(op.op));
  if (op.length < 0) reject("length is {}; it must not be negative", op.length);
  expect_input_count(inputs, op.length > 0 ? 3 : 2);
  const SymbolicInfo& values = inputs[0];
  expect_type("values", values.type, op.op == SegmentOp::Sum ? kWideReals | kComplex : kWideReals);
  expect_rank("values", values, 2);
  if (op.length > 0) expect_positions(inputs[2], values.shape[0]);
  return {op.op >= SegmentOp::ArgMin ? Int64 : values.type,
          {segment_count(inputs[1]), values.shape[1]}};
}

Launches lower(const SegmentReduce& op, Views inputs, const View& output) {
  if (inputs[0].size() == 0) return only(fill_launch(result_without_entries(op), output));
  return on_all_inputs(SegmentReducePrimitive{op}, inputs, output);
}

SymbolicInfo infer(const SegmentMatMul& /*op*/, Infos inputs) {
  expect_input_count(inputs, 4);
  const SymbolicInfo& blocks = inputs[0];
  const SymbolicInfo& b = inputs[3];
  expect_type("blocks", blocks.type, kWideReals);
  expect_same_type("b", b.type, "blocks", blocks.type);
  expect_rank("blocks", blocks, 3);
  expect_rank("b", b, 3);
  expect_positions(inputs[2], blocks.shape[0]);
  if (b.shape[1] != blocks.shape[2]) {
    reject("blocks has shape {} and b has shape {}; a block's columns must be b's axis 1",
           blocks.shape, b.shape);
  }
  return {blocks.type, {segment_count(inputs[1]), blocks.shape[1], b.shape[2]}};
}

Launches lower(const SegmentMatMul& /*op*/, Views inputs, const View& output) {
  if (inputs[0].size() == 0 || inputs[3].size() == 0) return only(fill_launch(0, output));
  return on_all_inputs(SegmentMatMulPrimitive{}, inputs, output);
}

SymbolicInfo infer(const SegmentIds& /*op*/, Infos inputs) {
  expect_input_count(inputs, 2);
  if (inputs[0].shape.empty()) reject("the entries have rank 0; they need an axis");
  segment_count(inputs[1]);
  return {inputs[1].type, {inputs[0].shape[0]}};
}

Launches lower(const SegmentIds& /*op*/, Views inputs, const View& output) {
  if (inputs[1].size() == 1) return only(fill_launch(0, output));
  return only({{SegmentIdsPrimitive{}, {inputs[1]}, *reshaped(output, output.shape)}, {1}});
}

}  // namespace tercet::operators
