// A run of float32 operators, each on the last result and a constant: scaling, shifting, clipping.
// The values stay in registers from the first operator to the last.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/element_op.hpp"

namespace tercet::neon {

class ConstantChain {
 public:
  struct Link {
    ElementOp op;
    float constant = 0;  ///< Not a NaN, so that the order of operands cannot pick a payload.
    bool constant_is_first = false;
  };

  static bool takes(ElementOp op);

  ConstantChain();

  void append(const Link& link) { links_.push_back(link); }

  /// As a UnaryFunction, with the bits that each operator's own function gives.
  void operator()(const void* from, void* to, std::size_t count) const {
    function_(links_, static_cast<const float*>(from), static_cast<float*>(to), count);
  }

 private:
  std::vector<Link> links_;
  void (*function_)(std::span<const Link>, const float*, float*, std::size_t);
};

}  // namespace tercet::neon
