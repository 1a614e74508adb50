// A model looks up the embeddings of its positions, and the angles of their rotations, in tables.
// Positions count up, so the rows are a view, and a new length has nothing to compute.
#include <algorithm>
#include <optional>

#include "core/ir/extent_folding.hpp"
#include "core/operators/families.hpp"
#include "scheduler/passes/passes.hpp"
#include "scheduler/passes/rewriter.hpp"

namespace tercet {
namespace {

// The first of a constant's integers, if each is one more than the last.
std::optional<Extent> start_of_constant(const Tensor& constant) {
  constexpr std::int64_t kMostPositions = 1 << 20;
  if (constant.size() == 0 || constant.size() > kMostPositions) return std::nullopt;
  const std::vector<Extent> numbers = integers_in(constant);
  const auto skips = [](Extent a, Extent b) { return a >= b || a + 1 != b; };
  if (std::ranges::adjacent_find(numbers, skips) != numbers.end()) return std::nullopt;
  return numbers[0];
}

std::optional<Extent> single_number(const Value& value) {
  if (!is_small(value.info) || value.info.shape.product() != 1) return std::nullopt;
  if (const auto* list = std::get_if<Value::ExtentList>(&value.source)) return list->elements[0];
  const auto* constant = std::get_if<Tensor>(&value.source);
  return constant != nullptr ? start_of_constant(*constant) : std::nullopt;
}

// The first of an int64 value's elements, if in row-major order they count up by one.
std::optional<Extent> start_of_count(const Program& program, int value, int steps_left = 8) {
  const Value& count = program.values[value];
  if (count.info.type != DataType::Int64 || steps_left == 0) return std::nullopt;
  if (std::holds_alternative<Value::Iota>(count.source)) return 0;
  if (const auto* constant = std::get_if<Tensor>(&count.source))
    return start_of_constant(*constant);
  const Operation* call = program.writer_of(value);
  if (call == nullptr) return std::nullopt;
  const Operator& op = call->op();
  const auto start_of = [&](std::size_t operand) {
    return start_of_count(program, call->operands[operand], steps_left - 1);
  };
  if (std::holds_alternative<Reshape>(op) || std::holds_alternative<Unsqueeze>(op))
    return start_of(0);
  if (const auto* slice = std::get_if<Slice>(&op)) {
    const Shape& whole = program.values[call->operands[0]].info.shape;
    const Extent skipped = call->symbolic_op().extents()[0];
    const bool is_line =
        is_same(whole[operators::resolve_axis(slice->axis, whole.size())], whole.product());
    const std::optional<Extent> start = is_line && slice->step == 1 ? start_of(0) : std::nullopt;
    return start && skipped >= 0 ? std::optional(*start + skipped) : std::nullopt;
  }
  const bool adds = op == Operator(Binary{BinaryOp::Add});
  if (!adds && op != Operator(Binary{BinaryOp::Multiply})) return std::nullopt;
  for (const int side : {0, 1}) {
    const std::optional<Extent> number = single_number(program.values[call->operands[side]]);
    if (!number || !(adds || is_same(*number, 1))) continue;
    if (const std::optional<Extent> start = start_of(1 - side))
      return adds ? *start + *number : *start;
  }
  return std::nullopt;
}

}  // namespace

void slice_at_positions(Program& program) {
  const std::vector<Dependence> dependences = dependences_in(program);
  const auto is_at_positions = [&](const Operation& call) {
    return dependences[call.operands[1]] == Dependence::Extents;
  };
  if (!has_operation_of<Gather>(program, is_at_positions)) return;
  Rewriter rewriter(program);
  program = rewriter.apply([&](int value, const Operation& call) -> Tensor {
    const auto* gather = std::get_if<Gather>(&call.op());
    if (gather == nullptr || !is_at_positions(call)) return {};
    const Tensor& table = rewriter[call.operands[0]];
    const int axis = operators::resolve_axis(gather->axis, table.rank());
    const Extent count = program.values[call.operands[1]].info.shape.product();
    const Extent rows = shape_of(table)[axis];
    const std::optional<Extent> first = start_of_count(program, call.operands[1]);
    if (!first || *first < 0 || *first > rows - count) return {};
    return rewriter.reshape(rewriter.record(slice_between(axis, *first, *first + count), {table}),
                            program.values[value].info.shape);
  });
}

}  // namespace tercet
