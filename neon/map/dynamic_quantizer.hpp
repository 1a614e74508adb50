// Quantising to 8 bits with a scale and a zero point that the run itself has computed.
#pragma once

#include <optional>

#include "core/kernels/primitive.hpp"
#include "neon/map/exact_functions.hpp"
#include "neon/map/register_chain.hpp"

namespace tercet::neon {

class DynamicQuantizer {
 public:
  /// If the instruction ends such a quantisation of float32, with one scale for all of the map.
  static std::optional<DynamicQuantizer> ending_at(const Expression& expression,
                                                   const KernelSpec& spec, int index);

  /// With the bits that each operator's own function gives.
  void operator()(const RegisterChain::Arrays& arrays, void* to, std::size_t count) const;

  std::array<int, 3> operands{};  ///< Instructions: the values, the scale and the zero point.

 private:
  explicit DynamicQuantizer(DataType to);

  RegisterChain chain_;
  BinaryFunction divide_rounded_;
};

}  // namespace tercet::neon
