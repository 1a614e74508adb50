#include "core/extents/extent.hpp"

#include <utility>

#include "core/extents/symbol_table.hpp"

namespace tercet {
namespace {

SymbolTable& table_of(Extent a, Extent b) { return *(a.is_fixed() ? b : a).formula()->table; }

}  // namespace

Extent Extent::simplified() const {
  return is_fixed() || formula_->guard.is_pinned() ? Extent(example_) : *this;
}

Extent Extent::mapped(Function function, double parameter) const {
  if (simplified().is_fixed()) return function(example_, parameter);
  return formula_->table->mapped(*this, function, parameter);
}

Extent Extent::combine(char operation, Extent a, Extent b) {
  return table_of(a, b).combine(operation, a, b);
}

void Extent::guard_equal(Extent a, Extent b) {
  const bool is_equal = a.example_ == b.example_;
  if (a.is_fixed()) std::swap(a, b);
  if (!b.is_fixed()) a -= std::exchange(b, 0);
  if (a.is_fixed()) return;
  Guard& guard = a.formula_->table->guard_of(a);
  if (is_equal) {
    guard.least = guard.most = b.example_;
  } else {
    guard.exclude(b.example_);
  }
}

void Extent::guard_less(Extent a, Extent b) {
  const bool is_less = a.example_ < b.example_;
  if (!a.is_fixed() && !b.is_fixed()) a -= std::exchange(b, 0);
  if (both_fixed(a, b)) return;
  Guard& guard = table_of(a, b).guard_of(b.is_fixed() ? a : b);
  if (b.is_fixed() && is_less) guard.most = std::min(guard.most, b.example_ - 1);
  if (b.is_fixed() && !is_less) guard.least = std::max(guard.least, b.example_);
  if (a.is_fixed() && is_less) guard.least = std::max(guard.least, a.example_ + 1);
  if (a.is_fixed() && !is_less) guard.most = std::min(guard.most, a.example_);
}

}  // namespace tercet
