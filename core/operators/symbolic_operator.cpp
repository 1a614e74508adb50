#include "core/operators/symbolic_operator.hpp"

#include <algorithm>

namespace tercet {
namespace {

template <class Op>
void set_extents(Op& op, std::span<const Extent> extents, const ExtentValues& values) {
  if constexpr (OneOf<Op, Reshape, Expand, Resize>) {
    op.shape = values(Shape(extents));
  } else if constexpr (std::same_as<Op, Slice>) {
    op.start = values(extents[0]);
    op.stop = values(extents[1]);
  } else if constexpr (std::same_as<Op, Pad>) {
    op.before = values(Shape(extents.first(extents.size() / 2)));
    op.after = values(Shape(extents.last(extents.size() / 2)));
  } else if constexpr (std::same_as<Op, TopK>) {
    op.k = values(extents[0]);
  } else {
    static_assert(!HasExtents<Op>);
  }
}

template <class Op>
std::vector<Extent> get_extents(const Op& op) {
  if constexpr (OneOf<Op, Reshape, Expand, Resize>) {
    return {op.shape.begin(), op.shape.end()};
  } else if constexpr (std::same_as<Op, Slice>) {
    return {op.start, op.stop};
  } else if constexpr (std::same_as<Op, Pad>) {
    std::vector<Extent> amounts(op.before.begin(), op.before.end());
    amounts.insert(amounts.end(), op.after.begin(), op.after.end());
    return amounts;
  } else if constexpr (std::same_as<Op, TopK>) {
    return {op.k};
  } else {
    static_assert(!HasExtents<Op>);
    return {};
  }
}

}  // namespace

SymbolicOperator::SymbolicOperator(Operator op, std::span<const Extent> extents)
    : example_(std::move(op)) {
  std::visit([&](auto& each) { set_extents(each, extents, {}); }, example_);
  if (std::ranges::any_of(extents, [](Extent each) { return !each.simplified().is_fixed(); }))
    symbolic_.assign(extents.begin(), extents.end());
}

Operator SymbolicOperator::at(const ExtentValues& values) const {
  Operator op = example_;
  if (!is_fixed()) std::visit([&](auto& each) { set_extents(each, symbolic_, values); }, op);
  return op;
}

std::vector<Extent> SymbolicOperator::extents_of(const Operator& fixed) {
  return std::visit([](const auto& each) { return get_extents(each); }, fixed);
}

SymbolicOperator pad_by(const Shape& before, const Shape& after, PadMode mode) {
  std::vector<Extent> amounts(before.begin(), before.end());
  amounts.insert(amounts.end(), after.begin(), after.end());
  return {Pad{.mode = mode}, amounts};
}

}  // namespace tercet
