// Before opset 17 an exporter had to write a layer norm as nine nodes, and most still write an RMS
// norm out. Those are five kernels, where Normalize is one that keeps each row in the cache.
#include <algorithm>
#include <cmath>
#include <optional>

#include "scheduler/passes/passes.hpp"
#include "scheduler/passes/patterns.hpp"
#include "scheduler/passes/rewriter.hpp"

namespace tercet {
namespace {

struct Norm {
  Normalize op;
  std::vector<int> operands;  // x, and then any scale and bias.
};

class NormFinder : Patterns {
 public:
  explicit NormFinder(const Program& program)
      : Patterns(program), is_precomputed_(precomputed_values(program)) {}

  // The longest formula that ends with the value.
  std::optional<Norm> norm_at(int value, std::size_t most_operands = 3) const {
    if (program().values[value].info.type != DataType::Float) return std::nullopt;
    if (std::optional<Norm> plain = quotient_at(value)) return plain;
    if (most_operands > 2) {
      if (std::optional<Norm> shifted = with_parameter(value, BinaryOp::Add, 2)) return shifted;
    }
    return most_operands > 1 ? with_parameter(value, BinaryOp::Multiply, 1) : std::nullopt;
  }

 private:
  // A norm that has `count` operands so far, and a constant.
  std::optional<Norm> with_parameter(int value, BinaryOp op, std::size_t count) const {
    const std::span<const int> operands = operands_of(value, Binary{op});
    if (operands.empty() || is_precomputed_[operands[0]] == is_precomputed_[operands[1]])
      return std::nullopt;
    const int parameter = operands[is_precomputed_[operands[0]] ? 0 : 1];
    const int data = operands[is_precomputed_[operands[0]] ? 1 : 0];
    std::optional<Norm> norm = norm_at(data, count);
    if (!norm || norm->operands.size() != count ||
        !is_same(program().values[value].info.shape, program().values[data].info.shape))
      return std::nullopt;
    norm->operands.push_back(parameter);
    return norm;
  }

  // y / root or y * (1 / root).
  std::optional<Norm> quotient_at(int value) const {
    if (const auto parts = operands_of(value, Binary{BinaryOp::Divide}); !parts.empty())
      return over_root(parts[0], parts[1]);
    const std::span<const int> factors = operands_of(value, Binary{BinaryOp::Multiply});
    for (std::size_t i = 0; i < factors.size(); ++i) {
      if (const std::optional<int> root = inverted_by(factors[i]))
        return over_root(factors[1 - i], *root);
    }
    return std::nullopt;
  }

  std::optional<int> inverted_by(int value) const {
    if (const auto x = operands_of(value, Unary{UnaryOp::Recip}); !x.empty()) return x[0];
    const std::span<const int> parts = operands_of(value, Binary{BinaryOp::Divide});
    return !parts.empty() && number_at(parts[0], parts[1]) == 1.0F ? std::optional(parts[1])
                                                                   : std::nullopt;
  }

  // If root is sqrt(mean(y * y) + epsilon). With y = x - mean(x), that is a layer norm of x.
  std::optional<Norm> over_root(int y, int root) const {
    const std::span<const int> sum = operands_of(root, Unary{UnaryOp::Sqrt});
    const std::span<const int> terms =
        sum.empty() ? sum : operands_of(sum[0], Binary{BinaryOp::Add});
    if (terms.empty() || is_precomputed_[y]) return std::nullopt;
    const std::optional<float> epsilon = number_at(terms[1], terms[0]);
    if (!is_mean_of_last_axis(terms[0]) || !epsilon || !std::isfinite(*epsilon) || *epsilon < 0)
      return std::nullopt;
    const std::span<const int> squared =
        operands_of(program().writer_of(terms[0])->operands[0], Binary{BinaryOp::Multiply});
    if (squared.empty() || squared[0] != y || squared[1] != y) return std::nullopt;

    const std::span<const int> centred = operands_of(y, Binary{BinaryOp::Subtract});
    if (!centred.empty() && is_mean_of_last_axis(centred[1]) &&
        program().writer_of(centred[1])->operands[0] == centred[0])
      return Norm{{NormalizeOp::LayerNorm, {-1}, *epsilon}, {centred[0]}};
    return Norm{{NormalizeOp::RmsNorm, {-1}, *epsilon}, {y}};
  }

  bool is_mean_of_last_axis(int value) const {
    const Operation* writer = program().writer_of(value);
    const auto* reduce = writer != nullptr ? std::get_if<Reduce>(&writer->op()) : nullptr;
    return reduce != nullptr && reduce->op == ReduceOp::Mean && reduce->keepdims &&
           (reduce->axes == Dims{-1} || reduce->axes == Dims{rank_at(value) - 1});
  }

  std::vector<bool> is_precomputed_;
};

}  // namespace

void find_norms(Program& program) {
  if (!has_operation_of<Unary>(program, [](const Operation& call) {
        return call.op() == Operator(Unary{UnaryOp::Sqrt});
      }))
    return;
  const NormFinder finder(program);
  Rewriter rewriter(program);
  program = rewriter.apply([&](int value, const Operation& /*call*/) {
    const std::optional<Norm> norm = finder.norm_at(value);
    if (!norm) return Tensor();
    std::vector<Tensor> operands;
    for (const int operand : norm->operands) operands.push_back(rewriter[operand]);
    return rewriter.record(norm->op, operands);
  });
}

}  // namespace tercet
