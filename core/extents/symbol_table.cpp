#include "core/extents/symbol_table.hpp"

#include <algorithm>
#include <bit>
#include <stdexcept>

namespace tercet {
namespace {

Polynomial polynomial_of(Extent extent) {
  return extent.is_fixed() ? Polynomial::constant(extent.example()) : extent.formula()->polynomial;
}

Extent of_fixed(char operation, Extent a, Extent b) {
  return operation == '+' ? a + b : operation == '-' ? a - b : operation == '*' ? a * b : a / b;
}

}  // namespace

bool Guard::allows(std::int64_t value) const {
  return value >= least && value <= most && std::ranges::count(excluded, value) == 0;
}

void Guard::exclude(std::int64_t value) {
  if (!allows(value)) return;
  if (value == least) {
    ++least;
  } else if (value == most) {
    --most;
  } else {
    excluded.push_back(value);
  }
}

Extent SymbolTable::add_symbol(std::int64_t example) {
  return add_variable(Formula::Symbol{symbol_count_++}, example);
}

void SymbolTable::guard_size_classes() {
  for (Formula& formula : formulas_) {
    if (!std::holds_alternative<Formula::Symbol>(formula.kind)) continue;
    const auto least = static_cast<std::int64_t>(
        std::bit_floor(static_cast<std::uint64_t>(std::max<std::int64_t>(formula.example, 1))));
    if (least > 1) formula.guard.least = std::max(formula.guard.least, least);
    formula.guard.most = std::min(formula.guard.most, least - 1 + least);
  }
}

void SymbolTable::close() {
  is_open_ = false;
  by_polynomial_.clear();
  results_.clear();
  mapped_from_.clear();
}

void SymbolTable::expect_open() const {
  if (!is_open_) throw std::logic_error("an extent was used after its stage had been compiled");
}

Guard& SymbolTable::guard_of(Extent extent) {
  expect_open();
  return formulas_[extent.formula()->number].guard;
}

Formula& SymbolTable::append(decltype(Formula::kind) kind, Polynomial polynomial,
                             std::int64_t example) {
  formulas_.push_back({this, size(), kind, std::move(polynomial), example});
  examples_.push_back(example);
  return formulas_.back();
}

Extent SymbolTable::add_variable(decltype(Formula::kind) kind, std::int64_t example) {
  expect_open();
  Formula& formula = append(kind, Polynomial::variable(size()), example);
  by_polynomial_.emplace(formula.polynomial, &formula);
  return {example, &formula};
}

Extent SymbolTable::extent_of(Polynomial polynomial, std::int64_t example) {
  if (polynomial.is_constant()) return example;
  Formula*& formula = by_polynomial_[polynomial];
  if (formula == nullptr) formula = &append(Formula::Sum{}, std::move(polynomial), example);
  return {example, formula};
}

Extent SymbolTable::combine(char operation, Extent a, Extent b) {
  expect_open();
  a = a.simplified();
  b = b.simplified();
  if (a.is_fixed() && b.is_fixed()) return of_fixed(operation, a, b);
  const std::tuple key{operation, Operand{a.formula(), a.example()},
                       Operand{b.formula(), b.example()}};
  auto known = results_.find(key);
  if (known == results_.end()) known = results_.emplace(key, combine_anew(operation, a, b)).first;
  return known->second.simplified();
}

// What overflows, or has no short formula, is computed for the example alone.
Extent SymbolTable::combine_anew(char operation, Extent a, Extent b) {
  if (operation == '/') return divide(a, b);
  std::int64_t example = 0;
  const bool overflows =
      operation == '+'   ? __builtin_add_overflow(a.example(), b.example(), &example)
      : operation == '-' ? __builtin_sub_overflow(a.example(), b.example(), &example)
                         : __builtin_mul_overflow(a.example(), b.example(), &example);
  std::optional<Polynomial> result =
      operation == '*' ? polynomial_of(a).times(polynomial_of(b))
                       : polynomial_of(a).plus(polynomial_of(b), {{}, operation == '+' ? 1 : -1});
  if (overflows || !result || !result->at(examples_))
    return of_fixed(operation, a.pinned(), b.pinned());
  return extent_of(*std::move(result), example);
}

Extent SymbolTable::divide(Extent dividend, Extent divisor) {
  const std::int64_t example = dividend.example() / divisor.example();
  if (!divisor.is_fixed()) guard_of(divisor).exclude(0);
  const auto exact_quotient_of = [&](Extent multiple) {
    std::optional<Polynomial> exact = polynomial_of(multiple).over(polynomial_of(divisor));
    return exact && exact->at(examples_) ? exact : std::nullopt;
  };
  if (std::optional<Polynomial> exact = exact_quotient_of(dividend))
    return extent_of(*std::move(exact), example);

  // (2x + 1) / 2 is x, so a stride of 2 undoes an upsampling.
  const std::int64_t offset = polynomial_of(dividend).constant_part();
  if (divisor.is_fixed() && divisor > 0 && offset != 0 && dividend >= 0) {
    const Extent rest = (offset % divisor + divisor) % divisor;
    if (std::optional<Polynomial> exact = exact_quotient_of(dividend - rest))
      return extent_of(*std::move(exact), example);
  }
  return add_variable(Formula::Quotient{dividend, divisor}, example);
}

Extent SymbolTable::mapped(Extent argument, Extent::Function function, double parameter) {
  for (auto [known, end] = mapped_from_.equal_range(argument.formula()); known != end; ++known) {
    const auto& earlier = std::get<Formula::Mapped>(known->second->kind);
    if (earlier.function == function && earlier.parameter == parameter)
      return {known->second->example, known->second};
  }
  const Extent result = add_variable(Formula::Mapped{argument, function, parameter},
                                     function(argument.example(), parameter));
  mapped_from_.emplace(argument.formula(), result.formula());
  return result;
}

}  // namespace tercet
