#include "core/extents/extent_text.hpp"

#include <cmath>

#include "core/base/number_text.hpp"

namespace tercet {
namespace {

std::string formula_text(const Formula& formula);

std::string factor_text(Extent extent) {
  const bool is_compound = !extent.simplified().is_fixed() &&
                           std::holds_alternative<Formula::Sum>(extent.formula()->kind);
  return is_compound ? "(" + formula_text(extent) + ")" : formula_text(extent);
}

std::string sum_text(const Formula& formula) {
  std::string text;
  for (const auto& [variables, coefficient] : formula.polynomial.monomials()) {
    std::string product = std::to_string(coefficient).substr(coefficient < 0 ? 1 : 0);
    if (product == "1" && !variables.empty()) product.clear();
    for (const int variable : variables)
      product.append(product.empty() ? "" : "*")
          .append(formula_text(formula.table->formulas()[variable]));
    text.append(coefficient < 0 ? (text.empty() ? "-" : " - ")
                : text.empty()  ? ""
                                : " + ")
        .append(product);
  }
  return text;
}

std::string formula_text(const Formula& formula) {
  if (const auto* symbol = std::get_if<Formula::Symbol>(&formula.kind))
    return fmt::format("s{}", symbol->number);
  if (std::holds_alternative<Formula::Sum>(formula.kind)) return sum_text(formula);
  return fmt::format("e{}", formula.number);
}

// Such a formula has a name, since one within another could otherwise double the text at each step.
std::optional<std::string> definition_of(const Formula& formula) {
  if (const auto* quotient = std::get_if<Formula::Quotient>(&formula.kind))
    return factor_text(quotient->dividend) + " / " + factor_text(quotient->divisor);
  if (const auto* mapped = std::get_if<Formula::Mapped>(&formula.kind))
    return factor_text(mapped->argument) + " scaled by " + float_text(mapped->parameter);
  return std::nullopt;
}

struct Interval {
  double least = -HUGE_VAL;
  double most = HUGE_VAL;
};

Interval bounds_of(const Guard& guard) {
  const auto is_far = [](std::int64_t bound) {
    return bound < -INT32_MAX || bound >= INT32_MAX - 1;
  };
  return {is_far(guard.least) ? -HUGE_VAL : static_cast<double>(guard.least),
          is_far(guard.most) ? HUGE_VAL : static_cast<double>(guard.most)};
}

// What the guards of its variables say of a sum.
Interval implied_bounds(const Formula& formula) {
  if (!std::holds_alternative<Formula::Sum>(formula.kind)) return {};
  Interval sum{0, 0};
  for (const auto& [variables, coefficient] : formula.polynomial.monomials()) {
    Interval product{static_cast<double>(coefficient), static_cast<double>(coefficient)};
    for (const int variable : variables) {
      const Interval factor = bounds_of(formula.table->formulas()[variable].guard);
      if (factor.least < 0) return {};
      product = {product.least * factor.least, product.most * factor.most};
    }
    if (coefficient < 0) std::swap(product.least, product.most);
    sum = {sum.least + product.least, sum.most + product.most};
  }
  return sum;
}

void add_guards(const Formula& formula, std::vector<std::string>& texts) {
  const Guard& guard = formula.guard;
  const Interval own = bounds_of(guard);
  const Interval implied = implied_bounds(formula);
  const std::string name = formula_text(formula);
  const std::string lower = own.least > implied.least ? fmt::format("{} <= ", guard.least) : "";
  const std::string upper = own.most < implied.most ? fmt::format(" <= {}", guard.most) : "";
  if (!lower.empty() || !upper.empty())
    texts.push_back(guard.is_pinned() ? fmt::format("{} = {}", name, guard.least)
                                      : lower + name + upper);
  for (const std::int64_t value : guard.excluded) {
    const auto number = static_cast<double>(value);
    if (number >= std::max(own.least, implied.least) && number <= std::min(own.most, implied.most))
      texts.push_back(fmt::format("{} != {}", name, value));
  }
}

}  // namespace

std::string formula_text(Extent extent) {
  return extent.simplified().is_fixed() ? to_string(extent) : formula_text(*extent.formula());
}

std::string formula_text(std::span<const Extent> extents) {
  std::string text;
  for (const Extent extent : extents)
    text.append(text.empty() ? "" : ", ").append(formula_text(extent));
  return "[" + text + "]";
}

std::string formula_text(const SymbolicInfo& info) {
  return fmt::format("{}{}", info.type, formula_text(info.shape));
}

std::vector<std::string> guard_texts(const SymbolTable& table) {
  std::vector<std::string> texts;
  for (const Formula& formula : table.formulas()) {
    if (const std::optional<std::string> definition = definition_of(formula))
      texts.push_back(formula_text(formula) + " is " + *definition);
    add_guards(formula, texts);
  }
  return texts;
}

}  // namespace tercet
