// A rotary embedding is exported as x * cos + concat(-upper half, lower half) * sin, which is three
// kernels. With the halves on an axis of their own, a reversed view swaps them, and it is one.
#include "scheduler/passes/passes.hpp"
#include "scheduler/passes/patterns.hpp"
#include "scheduler/passes/rewriter.hpp"

namespace tercet {
namespace {

class RotationFinder : Patterns {
 public:
  RotationFinder(const Program& program, const BackendPtr& cpu)
      : Patterns(program), rewriter_(program), signs_(small_constant({-1.0F, 1.0F}, {2, 1}, cpu)) {}

  Program apply() {
    return rewriter_.apply([this](int value, const Operation& /*call*/) {
      const std::span<const int> terms = operands_of(value, Binary{BinaryOp::Add});
      if (terms.empty() || type_at(value) != DataType::Float || rank_at(value) == kMaxRank)
        return Tensor();
      const std::span<const int> straight = operands_of(terms[0], kMultiply);
      const std::span<const int> crossed = operands_of(terms[1], kMultiply);
      const auto has_both_halves = [&](int angles) {
        return rank_at(angles) > 0 && is_same(shape_at(angles).back(), shape_at(value).back());
      };
      if (straight.empty() || crossed.empty() || !is_turn_of(crossed[0], straight[0]) ||
          !has_both_halves(straight[1]) || !has_both_halves(crossed[1]))
        return Tensor();
      return rewriter_.reshape(record(straight[0], straight[1], crossed[1]), shape_at(value));
    });
  }

 private:
  static constexpr Binary kMultiply{BinaryOp::Multiply};

  bool is_half_of(int value, int x, int which) const {
    const auto* slice = writer_as<Slice>(value);
    if (slice == nullptr || operand_of(value) != x ||
        !program().writer_of(value)->symbolic_op().is_fixed())
      return false;
    const Extent half = shape_at(value).back();
    return (slice->axis == -1 || slice->axis == rank_at(x) - 1) && slice->step == 1 &&
           is_same(2 * half, shape_at(x).back()) && is_same(slice->start, which * half);
  }

  bool is_turn_of(int value, int x) const {
    const auto* joined = writer_as<Concat>(value);
    if (joined == nullptr || program().writer_of(value)->operands.size() != 2 ||
        (joined->axis != -1 && joined->axis != rank_at(value) - 1))
      return false;
    const std::span<const int> negated = operands_of(operand_of(value), Unary{UnaryOp::Neg});
    return !negated.empty() && is_half_of(negated[0], x, 1) &&
           is_half_of(operand_of(value, 1), x, 0);
  }

  Tensor by_halves(int value) {
    Shape shape = shape_at(value);
    shape.back() /= 2;
    shape.insert(shape.size() - 1, 2);
    return rewriter_.reshape(rewriter_[value], shape);
  }

  Tensor record(int x, int cosines, int sines) {
    const Tensor halves = by_halves(x);
    const Tensor swapped = rewriter_.record(slice_between(-2, -1, INT64_MIN, -1), {halves});
    const Tensor signed_sines = rewriter_.record(kMultiply, {by_halves(sines), signs_});
    return rewriter_.record(Binary{BinaryOp::Add},
                            {rewriter_.record(kMultiply, {halves, by_halves(cosines)}),
                             rewriter_.record(kMultiply, {swapped, signed_sines})});
  }

  Rewriter rewriter_;
  Tensor signs_;
};

}  // namespace

void simplify_rotations(Program& program, const BackendPtr& cpu) {
  const Patterns patterns(program);
  const auto starts_negated = [&](const Operation& call) {
    return !patterns.operands_of(call.operands[0], Unary{UnaryOp::Neg}).empty();
  };
  if (has_operation_of<Concat>(program, starts_negated))
    program = RotationFinder(program, cpu).apply();
}

}  // namespace tercet
