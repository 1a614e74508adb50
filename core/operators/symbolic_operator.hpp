// An operator whose attributes may be symbolic extents, as a Reshape's are in a model of any
// length.
#pragma once

#include <span>
#include <vector>

#include "core/extents/extent_values.hpp"
#include "core/operators/lowered_operators.hpp"

namespace tercet {

/// Its extents are: the shape of a Reshape, Expand or Resize; a Slice's start and stop; a Pad's
/// amounts before, and then those after; TopK's k.
template <class Op>
concept HasExtents = OneOf<Op, Reshape, Expand, Resize, Slice, Pad, TopK>;

class SymbolicOperator {
 public:
  /// From a descriptor such as Cast{type}.
  template <class Op>
  requires std::constructible_from<Operator, Op> &&
      (!std::same_as<Op, Operator>)SymbolicOperator(Op fixed)
      : example_(std::move(fixed)) {}
  /// Explicit, so that nobody takes another's example() for the operator itself.
  explicit SymbolicOperator(Operator fixed) : example_(std::move(fixed)) {}
  /// The extents replace those in `op`.
  SymbolicOperator(Operator op, std::span<const Extent> extents);

  /// Its kind, and all attributes but its extents, are the same in every request.
  const Operator& example() const { return example_; }
  Operator at(const ExtentValues& values) const;

  bool is_fixed() const { return symbolic_.empty(); }
  std::vector<Extent> extents() const { return is_fixed() ? extents_of(example_) : symbolic_; }

  /// As for two extents.
  friend bool is_same(const SymbolicOperator& a, const SymbolicOperator& b) {
    return a.example_ == b.example_ && is_same(a.symbolic_, b.symbolic_);
  }

  static std::vector<Extent> extents_of(const Operator& fixed);

 private:
  Operator example_;
  std::vector<Extent> symbolic_;  // Empty if all are fixed.
};

inline SymbolicOperator reshape_to(const Shape& shape) { return {Reshape{}, shape}; }
inline SymbolicOperator expand_to(const Shape& shape) { return {Expand{}, shape}; }
inline SymbolicOperator slice_between(int axis, Extent start, Extent stop, std::int64_t step = 1) {
  return {Slice{.axis = axis, .step = step}, Shape{start, stop}};
}
/// Both have an amount for each axis.
SymbolicOperator pad_by(const Shape& before, const Shape& after, PadMode mode = PadMode::Constant);

}  // namespace tercet
