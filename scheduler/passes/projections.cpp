// An attention layer's queries, keys and values are three products of one input. For one token each
// is too small to fill a GPU, and costs a dispatch, so their weights are set side by side.
#include <algorithm>
#include <map>

#include "scheduler/passes/passes.hpp"
#include "scheduler/passes/patterns.hpp"
#include "scheduler/passes/rewriter.hpp"

namespace tercet {
namespace {

class ProjectionJoiner : Patterns {
 public:
  explicit ProjectionJoiner(const Program& program) : Patterns(program) {
    const std::vector<bool> splits = is_only_split_into_heads();
    for (int value = 0; value < std::ssize(splits); ++value) {
      if (splits[value] && is_projection(value)) siblings_[key_of(value)].push_back(value);
    }
    std::erase_if(siblings_, [](const auto& each) { return each.second.size() < 2; });
  }

  bool has_work() const { return !siblings_.empty(); }

  Program apply() {
    Rewriter rewriter(program());
    std::map<int, Tensor> joined;  // By the first of its products.
    return rewriter.apply([&](int value, const Operation& /*call*/) {
      const auto found = is_projection(value) ? siblings_.find(key_of(value)) : siblings_.end();
      if (found == siblings_.end() || std::ranges::count(found->second, value) == 0)
        return Tensor();
      const std::vector<int>& products = found->second;
      if (value == products[0]) joined[value] = record_all(rewriter, products);
      Extent first = 0;
      for (auto each = products.begin(); *each != value; ++each) first += shape_at(*each).back();
      return rewriter.record(slice_between(-1, first, first + shape_at(value).back()),
                             {joined[products[0]]});
    });
  }

 private:
  // A map that reads a product would join its store, which is as good.
  std::vector<bool> is_only_split_into_heads() const {
    std::vector<bool> splits(program().values.size(), true);
    std::vector<bool> is_read(splits.size());
    for (const int output : program().outputs) {
      is_read[output] = true;
      splits[output] = false;
    }
    for (int value = static_cast<int>(splits.size()); value-- > 0;) {
      splits[value] = splits[value] && is_read[value];
      if (!is_read[value] || program().writer_of(value) == nullptr) continue;
      const bool passes = writer_as<Transpose>(value) != nullptr ||
                          (writer_as<Reshape>(value) != nullptr && splits[value]);
      for (const int operand : program().writer_of(value)->operands) {
        is_read[operand] = true;
        splits[operand] = splits[operand] && passes;
      }
    }
    return splits;
  }

  bool is_projection(int value) const {
    const bool is_quantized = writer_as<BlockQuantizedMatMul>(value) != nullptr;
    if (!is_quantized &&
        (writer_as<MatMul>(value) == nullptr || rank_at(operand_of(value, 1)) != 2))
      return false;
    const std::vector<int>& operands = program().writer_of(value)->operands;
    return !is_weights(operands[0]) && std::all_of(operands.begin() + 1, operands.end(),
                                                   [&](int each) { return is_weights(each); });
  }

  // A constant, or a plain view of one.
  bool is_weights(int value) const {
    const Operation* view = program().writer_of(value);
    if (view != nullptr && is_always_view(view->op()) && view->symbolic_op().is_fixed())
      value = view->operands[0];
    return std::holds_alternative<Tensor>(program().values[value].source);
  }

  // Products whose weights can be joined have the same.
  std::vector<std::int64_t> key_of(int value) const {
    const auto* quantized = writer_as<BlockQuantizedMatMul>(value);
    if (quantized == nullptr) return {operand_of(value)};
    const int codes = operand_of(value, 1);
    return {operand_of(value),
            quantized->bits,
            static_cast<std::int64_t>(quantized->rounding),
            static_cast<std::int64_t>(quantized->float_codes),
            std::ssize(program().writer_of(value)->operands),
            static_cast<std::int64_t>(type_at(codes)),
            shape_at(codes)[2].example()};
  }

  // A later product's weights are recorded ahead of their place.
  Tensor weights_at(int value, Rewriter& rewriter) const {
    const Operation* view = program().writer_of(value);
    if (view == nullptr) return std::get<Tensor>(program().values[value].source);
    return rewriter.record(view->symbolic_op(), {weights_at(view->operands[0], rewriter)});
  }

  Tensor record_all(Rewriter& rewriter, const std::vector<int>& products) const {
    const Operation& first = *program().writer_of(products[0]);
    const Concat by_columns{std::holds_alternative<MatMul>(first.op()) ? 1 : 0};
    std::vector<Tensor> operands{rewriter[first.operands[0]]};
    for (int operand = 1; operand < std::ssize(first.operands); ++operand) {
      std::vector<Tensor> parts;
      parts.reserve(products.size());
      for (const int product : products)
        parts.push_back(weights_at(operand_of(product, operand), rewriter));
      operands.push_back(rewriter.record(by_columns, parts));
    }
    return rewriter.record(first.symbolic_op(), operands);
  }

  std::map<std::vector<std::int64_t>, std::vector<int>> siblings_;
};

}  // namespace

bool join_projections(Program& program) {
  if (!has_operation_of<Attention>(program)) return false;
  ProjectionJoiner joiner(program);
  if (!joiner.has_work()) return false;
  program = joiner.apply();
  return true;
}

}  // namespace tercet
