// Finding the parts of an expression that lead from one 8-bit value, through floats, to another.
#pragma once

#include <optional>
#include <vector>

#include "core/kernels/expression.hpp"

namespace tercet::neon {

class Tabulation {
 public:
  /// `expression` must outlive it. With `is_wanted` false it finds nothing.
  Tabulation(const Expression& expression, bool is_wanted);

  /// If a table gives this instruction's value, the instruction whose value is looked up.
  std::optional<int> key_of(int index) const;
  /// The table's function, whose input is that key.
  Expression function_of(int index) const;

 private:
  static constexpr int kNothing = -1;
  static constexpr int kMore = -2;

  const Expression& expression_;
  std::vector<int> sources_;  // The one 8-bit value that each depends on, or one of those two.
};

}  // namespace tercet::neon
