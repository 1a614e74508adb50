#include "core/extents/polynomial.hpp"

#include <algorithm>
#include <iterator>

namespace tercet {
namespace {

constexpr std::size_t kMostMonomials = 64;
constexpr std::size_t kHighestDegree = 16;

// Multiplying two monomials by a third keeps this order, on which division relies.
bool comes_before(const std::vector<int>& a, const std::vector<int>& b) {
  return a.size() != b.size() ? a.size() > b.size() : a < b;
}

}  // namespace

Polynomial Polynomial::constant(std::int64_t value) {
  Polynomial result;
  if (value != 0) result.monomials_.push_back({{}, value});
  return result;
}

Polynomial Polynomial::variable(int number) {
  Polynomial result;
  result.monomials_.push_back({{number}, 1});
  return result;
}

std::int64_t Polynomial::constant_part() const {
  const bool has_one = !monomials_.empty() && monomials_.back().variables.empty();
  return has_one ? monomials_.back().coefficient : 0;
}

bool Polynomial::add(Monomial monomial) {
  const auto place =
      std::ranges::lower_bound(monomials_, monomial.variables, comes_before, &Monomial::variables);
  if (place == monomials_.end() || place->variables != monomial.variables) {
    if (monomial.variables.size() > kHighestDegree) return false;
    monomials_.insert(place, std::move(monomial));
    return monomials_.size() <= kMostMonomials;
  }
  if (__builtin_add_overflow(place->coefficient, monomial.coefficient, &place->coefficient))
    return false;
  if (place->coefficient == 0) monomials_.erase(place);
  return true;
}

std::optional<Polynomial> Polynomial::plus(const Polynomial& other, const Monomial& factor) const {
  Polynomial sum = *this;
  for (const Monomial& each : other.monomials_) {
    Monomial product{};
    std::ranges::merge(each.variables, factor.variables, std::back_inserter(product.variables));
    if (__builtin_mul_overflow(each.coefficient, factor.coefficient, &product.coefficient) ||
        !sum.add(std::move(product)))
      return std::nullopt;
  }
  return sum;
}

std::optional<Polynomial> Polynomial::times(const Polynomial& other) const {
  std::optional<Polynomial> product = Polynomial();
  for (const Monomial& each : other.monomials_) {
    if (product) product = product->plus(*this, each);
  }
  return product;
}

// Long division: each step cancels the first monomial of what is left.
std::optional<Polynomial> Polynomial::over(const Polynomial& divisor) const {
  const Monomial& lead = divisor.monomials_[0];
  Polynomial quotient;
  for (std::optional<Polynomial> rest = *this; rest;) {
    if (rest->monomials_.empty()) return quotient;
    const Monomial& first = rest->monomials_[0];
    if (first.coefficient == INT64_MIN || first.coefficient % lead.coefficient != 0 ||
        !std::ranges::includes(first.variables, lead.variables))
      break;
    Monomial step{{}, first.coefficient / lead.coefficient};
    std::ranges::set_difference(first.variables, lead.variables,
                                std::back_inserter(step.variables));
    if (!quotient.add(step)) break;
    rest = rest->plus(divisor, {step.variables, -step.coefficient});
  }
  return std::nullopt;
}

std::optional<std::int64_t> Polynomial::at(std::span<const std::int64_t> variables) const {
  std::int64_t sum = 0;
  for (const Monomial& each : monomials_) {
    std::int64_t product = each.coefficient;
    for (const int variable : each.variables) {
      if (__builtin_mul_overflow(product, variables[variable], &product)) return std::nullopt;
    }
    if (__builtin_add_overflow(sum, product, &sum)) return std::nullopt;
  }
  return sum;
}

}  // namespace tercet
