// An extent while a graph is compiled: a number, or a formula in the sizes that requests will have.
//
// A graph is compiled for one request, the example, and each extent knows its value there. So code
// computes and compares with extents as with integers. Arithmetic gives new formulas. A comparison
// gives the example's answer and leaves a guard, which says that the compiled graph serves only
// requests that answer alike. With `length` of 20, `length * 384` is the formula 384*s0, and
// `length < 512` is true and guards s0 <= 511.
#pragma once

#include <concepts>
#include <cstdint>
#include <string>

namespace tercet {

struct Formula;

class Extent {
 public:
  constexpr Extent() = default;
  constexpr Extent(std::integral auto fixed) : example_(static_cast<std::int64_t>(fixed)) {}
  /// For SymbolTable.
  Extent(std::int64_t example, Formula* formula) : example_(example), formula_(formula) {}

  /// Null if it is fixed.
  Formula* formula() const { return formula_; }
  bool is_fixed() const { return formula_ == nullptr; }

  /// It leaves no guard, so it is only for messages and for choices that change no result.
  std::int64_t example() const { return example_; }
  /// The example's value, with a guard that every request has it.
  std::int64_t pinned() const {
    if (!is_fixed()) guard_equal(*this, example_);
    return example_;
  }
  /// Fixed, if guards allow it only one value.
  Extent simplified() const;

  /// `function` of it, for a rule that integer arithmetic cannot express.
  using Function = std::int64_t (*)(std::int64_t extent, double parameter);
  Extent mapped(Function function, double parameter) const;

  // These wrap on overflow, and a quotient is rounded towards zero.
  friend Extent operator+(Extent a, Extent b) {
    return both_fixed(a, b) ? a.bits() + b.bits() : combine('+', a, b);
  }
  friend Extent operator-(Extent a, Extent b) {
    return both_fixed(a, b) ? a.bits() - b.bits() : combine('-', a, b);
  }
  friend Extent operator*(Extent a, Extent b) {
    return both_fixed(a, b) ? a.bits() * b.bits() : combine('*', a, b);
  }
  friend Extent operator/(Extent a, Extent b) {
    return both_fixed(a, b) ? a.example_ / b.example_ : combine('/', a, b);
  }
  friend Extent operator%(Extent a, Extent b) { return a - a / b * b; }
  Extent operator-() const { return 0 - *this; }
  Extent& operator+=(Extent other) { return *this = *this + other; }
  Extent& operator-=(Extent other) { return *this = *this - other; }
  Extent& operator*=(Extent other) { return *this = *this * other; }
  Extent& operator/=(Extent other) { return *this = *this / other; }

  friend bool operator==(Extent a, Extent b) {
    if (!both_fixed(a, b)) guard_equal(a, b);
    return a.example_ == b.example_;
  }
  friend bool operator<(Extent a, Extent b) {
    if (!both_fixed(a, b)) guard_less(a, b);
    return a.example_ < b.example_;
  }
  friend bool operator>(Extent a, Extent b) { return b < a; }
  friend bool operator<=(Extent a, Extent b) { return !(b < a); }
  friend bool operator>=(Extent a, Extent b) { return !(a < b); }
  friend Extent abs(Extent a) { return a < 0 ? -a : a; }

 private:
  static bool both_fixed(Extent a, Extent b) { return a.is_fixed() && b.is_fixed(); }
  std::uint64_t bits() const { return static_cast<std::uint64_t>(example_); }

  static Extent combine(char operation, Extent a, Extent b);
  static void guard_equal(Extent a, Extent b);
  static void guard_less(Extent a, Extent b);

  std::int64_t example_ = 0;
  Formula* formula_ = nullptr;
};

/// Whether they are one formula, or one number. Unlike ==, it leaves no guard, and may miss that
/// two are equal.
inline bool is_same(Extent a, Extent b) {
  return a.example() == b.example() &&
         (a.formula() == b.formula() || (a.simplified().is_fixed() && b.simplified().is_fixed()));
}

/// The example's value, as a message has it.
inline std::string to_string(Extent extent) { return std::to_string(extent.example()); }

}  // namespace tercet
