// A value as an elementwise expression over stored values: the unit of fusion.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "scheduler/fusion/schedule.hpp"

namespace tercet {

class Chain {
 public:
  Chain() = default;
  /// Computes nothing.
  explicit Chain(const StoredValue& value);

  /// The elementwise `call` on `operands`. A constant of one value among `storages` becomes a part
  /// of the expression, and so takes no binding.
  static Chain of(const Operation& call, const SymbolicInfo& result,
                  std::span<const Chain* const> operands, std::span<const Storage> storages);

  /// A view operator, applied to each stored value instead, if all their strides allow it.
  std::optional<Chain> viewed(const Operation& call, const Shape& shape) const;

  /// Null if there is something to compute.
  const StoredValue* stored() const { return is_computed_ ? nullptr : leaves_.data(); }
  SymbolicInfo info() const { return {expression_.result_type(), shape_}; }
  std::size_t length() const { return expression_.instructions().size(); }
  std::size_t node_count() const { return nodes_.size(); }
  /// How many results of other tasks it reads that are at least a quarter of its own size, and not
  /// tiny.
  int large_results(std::span<const Storage> storages) const;

  /// A task that stores the values contiguously. Its launches, output and device are yet to be set.
  Task as_task() const;

 private:
  int leaf(const StoredValue& value, std::span<const Storage> storages);

  Expression expression_;
  std::vector<StoredValue> leaves_;  // The expression's inputs, each of shape `shape_`.
  Shape shape_;
  std::vector<int> nodes_;  // In ascending order.
  bool is_computed_ = false;
};

}  // namespace tercet
