// A run of float32 operators, each on the last result and a constant or another array: scaling,
// shifting, clipping, quantising. The values stay in registers from the first to the last.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "core/kernels/element_op.hpp"

namespace tercet::neon {

class RegisterChain {
 public:
  struct Link {
    ElementOp op;
    float constant = 0;  ///< Not a NaN, so that the order of operands cannot pick a payload.
    int array = 0;       ///< If not 0, this array of floats takes the constant's place.
    bool other_is_first = false;
  };

  /// round(x / divisor), held within [low, high], plus the zero point. NaN gives 0.
  struct Rounding {
    static bool takes(float divisor) { return divisor >= 0x1p-60F && divisor <= 0x1p60F; }

    float divisor = 1;
    float low = 0;  ///< An integer, like the next two.
    float high = 0;
    float zero_point = 0;
  };

  using Arrays = std::array<const std::byte*, 3>;

  static bool takes(ElementOp op);
  static bool takes_array(ElementOp op);
  /// Whether a chain can start by casting array 0 from this type.
  static bool loads(DataType type);

  explicit RegisterChain(DataType from = DataType::Float);

  void append(const Link& link) { links.push_back(link); }
  /// Ends the chain with a cast, unless it cannot take that.
  bool try_to_cast(DataType type);

  /// As a UnaryFunction, with the bits that each operator's own function gives.
  void operator()(const Arrays& arrays, void* result, std::size_t count) const {
    function_(*this, arrays, static_cast<std::byte*>(result), count);
  }

  DataType from;
  std::vector<Link> links;
  DataType to = DataType::Float;
  Rounding rounding;  ///< For 8 bits.

 private:
  void (*function_)(const RegisterChain&, const Arrays&, std::byte*, std::size_t);
};

}  // namespace tercet::neon
