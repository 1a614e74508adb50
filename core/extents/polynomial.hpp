// The normal form of a formula, in which equal ones look alike however they were computed.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace tercet {

/// A sum of products of numbered variables, with integer coefficients. Its arithmetic gives nothing
/// if a coefficient overflows, or the result would be too long to be of use.
class Polynomial {
 public:
  struct Monomial {
    std::vector<int> variables;  ///< In ascending order, each as often as its power.
    std::int64_t coefficient;

    friend auto operator<=>(const Monomial&, const Monomial&) = default;
  };

  static Polynomial constant(std::int64_t value);
  static Polynomial variable(int number);

  /// By falling degree. None has the coefficient 0.
  std::span<const Monomial> monomials() const { return monomials_; }
  std::int64_t constant_part() const;
  bool is_constant() const { return monomials_.empty() || monomials_[0].variables.empty(); }

  /// This, plus `factor` times `other`.
  std::optional<Polynomial> plus(const Polynomial& other, const Monomial& factor) const;
  std::optional<Polynomial> times(const Polynomial& other) const;
  /// Only if it leaves no remainder.
  std::optional<Polynomial> over(const Polynomial& divisor) const;

  /// Nothing if it overflows.
  std::optional<std::int64_t> at(std::span<const std::int64_t> variables) const;

  friend auto operator<=>(const Polynomial&, const Polynomial&) = default;

 private:
  [[nodiscard]] bool add(Monomial monomial);

  std::vector<Monomial> monomials_;
};

}  // namespace tercet
