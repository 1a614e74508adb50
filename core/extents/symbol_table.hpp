// The formulas and guards that compiling one stage has left.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <tuple>
#include <variant>
#include <vector>

#include "core/extents/extent.hpp"
#include "core/extents/polynomial.hpp"

namespace tercet {

class SymbolTable;

/// The values of a formula for which every comparison with it comes out as in the example.
struct Guard {
  std::int64_t least = INT64_MIN;
  std::int64_t most = INT64_MAX;
  std::vector<std::int64_t> excluded{};

  bool is_pinned() const { return least == most; }
  bool allows(std::int64_t value) const;
  void exclude(std::int64_t value);
};

struct Formula {
  /// A number that each request gives, such as an input's extent.
  struct Symbol {
    int number;  ///< Among the symbols.
  };
  struct Quotient {
    Extent dividend;
    Extent divisor;
  };
  struct Mapped {
    Extent argument;
    Extent::Function function;
    double parameter;
  };
  /// Of the other kinds, which are the polynomial's variables.
  struct Sum {};

  SymbolTable* table;
  int number;
  std::variant<Symbol, Quotient, Mapped, Sum> kind;
  Polynomial polynomial;
  std::int64_t example;
  Guard guard{};
};

/// It must outlive its extents.
class SymbolTable {
 public:
  SymbolTable() = default;
  SymbolTable(const SymbolTable&) = delete;
  SymbolTable& operator=(const SymbolTable&) = delete;
  ~SymbolTable() = default;

  Extent add_symbol(std::int64_t example);

  /// Each refers only to those before it.
  const std::deque<Formula>& formulas() const { return formulas_; }
  int size() const { return static_cast<int>(formulas_.size()); }

  /// Guards each symbol to stay within a factor of two: for choices that were made by size.
  void guard_size_classes();

  /// Ends compiling, after which several threads may read it. It is a fault to compute with its
  /// extents or to compare them from then on.
  void close();

  // What Extent's operators come to.
  Extent combine(char operation, Extent a, Extent b);
  Extent mapped(Extent argument, Extent::Function function, double parameter);
  Guard& guard_of(Extent extent);

 private:
  using Operand = std::pair<const Formula*, std::int64_t>;

  void expect_open() const;
  Formula& append(decltype(Formula::kind) kind, Polynomial polynomial, std::int64_t example);
  Extent add_variable(decltype(Formula::kind) kind, std::int64_t example);
  Extent extent_of(Polynomial polynomial, std::int64_t example);
  Extent combine_anew(char operation, Extent a, Extent b);
  Extent divide(Extent dividend, Extent divisor);

  std::deque<Formula> formulas_;
  std::vector<std::int64_t> examples_;  // Of the formulas, as Polynomial::at() takes them.
  int symbol_count_ = 0;
  bool is_open_ = true;
  // So that a formula exists once, and a model's equal layers have the same extents.
  std::map<Polynomial, Formula*> by_polynomial_;
  std::map<std::tuple<char, Operand, Operand>, Extent> results_;
  std::multimap<const Formula*, Formula*> mapped_from_;
};

}  // namespace tercet
