#include "core/extents/extent_values.hpp"

namespace tercet {

std::optional<std::int64_t> ExtentValues::value_of(const Formula& formula) const {
  if (const auto* quotient = std::get_if<Formula::Quotient>(&formula.kind)) {
    const std::int64_t dividend = (*this)(quotient->dividend);
    const std::int64_t divisor = (*this)(quotient->divisor);
    if (divisor == 0 || (dividend == INT64_MIN && divisor == -1)) return std::nullopt;
    return dividend / divisor;
  }
  if (const auto* mapped = std::get_if<Formula::Mapped>(&formula.kind))
    return mapped->function((*this)(mapped->argument), mapped->parameter);
  return formula.polynomial.at(values_);
}

bool ExtentValues::evaluate_first(int count) {
  for (; evaluated_ < count; ++evaluated_) {
    const Formula& formula = table_->formulas()[evaluated_];
    const std::optional<std::int64_t> value = value_of(formula);
    if (!value || !formula.guard.allows(*value)) return false;
    values_[evaluated_] = *value;
  }
  return true;
}

Dims ExtentValues::operator()(const Shape& shape) const {
  Dims dims = Dims::filled(shape.size(), 0);
  for (int axis = 0; axis < shape.size(); ++axis) dims[axis] = (*this)(shape[axis]);
  return dims;
}

std::vector<View> ExtentValues::operator()(std::span<const SymbolicView> views) const {
  std::vector<View> all;
  all.reserve(views.size() + 1);  // A map's lowering appends its output.
  for (const SymbolicView& view : views) all.push_back((*this)(view));
  return all;
}

}  // namespace tercet
