// Making a new program from an old one, operation by operation.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <vector>

#include "core/ir/builder.hpp"

namespace tercet {

/// Values are numbered as in the old program, and tensors belong to the new one. Whatever no
/// output needs is dropped later, so a rule may record a value just in case.
class Rewriter {
 public:
  /// Gives the new value of an operation, of the same type and shape. Undefined keeps the
  /// operation.
  using Rule = std::function<Tensor(int value, const Operation& call)>;

  /// `source` must outlive the rewriter.
  explicit Rewriter(const Program& source);

  /// Asks `rule` about each operation in turn. What it records is labelled with that operation's
  /// node.
  Program apply(const Rule& rule);

  /// The new value of an earlier value. For a constant it is the real tensor.
  const Tensor& operator[](int value) const { return values_[value]; }
  std::vector<Tensor> operands_of(const Operation& call) const;

  /// Whether a value derives from constants and extents alone. If so, no run computes it.
  bool is_precomputed(int value) const { return is_precomputed_[value]; }

  /// A real CPU tensor among the operands becomes a constant.
  Tensor record(SymbolicOperator op, const std::vector<Tensor>& operands);

  /// `x` itself if it is known to have that shape.
  Tensor reshape(const Tensor& x, const Shape& shape);

 private:
  const Program& source_;
  std::shared_ptr<Builder> builder_;
  std::vector<Tensor> values_;
  std::vector<bool> is_precomputed_;
};

/// A constant for a rule to use.
template <class T>
Tensor small_constant(std::initializer_list<T> values, const Dims& shape, const BackendPtr& cpu) {
  Tensor constant = allocate_tensor({data_type_of<T>(), shape}, cpu);
  std::ranges::copy(values, reinterpret_cast<T*>(Internal::state(constant).buffer->host_data()));
  return constant;
}

/// For each value, whether it derives from constants and extents alone.
std::vector<bool> precomputed_values(const Program& program);

/// Whether any of the program's operations is of one of these operators, and is `wanted`. A pass
/// asks this first, since rewriting copies the whole program.
template <class... Ops, class Predicate>
bool has_operation_of(const Program& program, const Predicate& wanted) {
  for (std::size_t value = 0; value < program.values.size(); ++value) {
    const Operation* call = program.writer_of(value);
    if (call != nullptr && (std::holds_alternative<Ops>(call->op()) || ...) && wanted(*call))
      return true;
  }
  return false;
}

template <class... Ops>
bool has_operation_of(const Program& program) {
  return has_operation_of<Ops...>(program, [](const Operation& /*call*/) { return true; });
}

}  // namespace tercet
