// Einstein summation, as numpy.einsum.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tercet/tensor.hpp"

namespace tercet::composites {

class EinsumEquation {
 public:
  /// Throws ErrorCode::InvalidFile if `text` is no equation.
  explicit EinsumEquation(std::string_view text);

  /// Contracts the operands from left to right.
  Tensor apply(const std::vector<Tensor>& operands) const;

 private:
  // A letter per axis, and one dot for an ellipsis.
  std::vector<std::string> inputs_;
  std::string output_;
};

}  // namespace tercet::composites
