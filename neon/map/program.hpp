// An Expression, compiled to calls of array functions and a plan for their working memory.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <variant>
#include <vector>

#include "core/kernels/primitive.hpp"
#include "neon/convert.hpp"
#include "neon/map/byte_sum.hpp"
#include "neon/map/byte_table.hpp"
#include "neon/map/dynamic_quantizer.hpp"
#include "neon/map/exact_functions.hpp"
#include "neon/map/register_chain.hpp"
#include "neon/math/float_functions.hpp"

namespace tercet::neon {

/// A value that is read rather than computed.
struct Source {
  static constexpr int kConstant = -1;

  int input = kConstant;
  std::array<std::uint64_t, 2> constant{};  ///< Room for the widest element.
  std::int64_t offset = 0;
  Dims strides;
  bool is_uniform = true;  ///< All strides are zero.
};

/// A float32 function applied to 16-bit floats.
struct HalfFloatFunction {
  ConvertFunction widen;
  FloatFunction function;
  ConvertFunction round;

  void operator()(const void* from, void* to, std::size_t count) const;
};

/// Gives one value of the expression, for a tile.
struct Step {
  static constexpr int kNoSlot = -1;

  std::variant<UnaryFunction, BinaryFunction, SelectFunction, FloatFunction, HalfFloatFunction,
               RegisterChain, ByteTable, ByteSum, DynamicQuantizer, Source>
      action;
  int operand_count = 0;
  std::array<int, 3> operands{};  ///< Earlier steps.
  std::int64_t element_size = 0;
  int last_use = 0;  ///< The last step that reads the value.
  /// The tile-sized piece of scratch memory that holds the value when no tensor does.
  int slot = kNoSlot;
};

struct MapProgram {
  std::vector<Step> steps;  ///< The last gives the result. A plain copy has only its Source.
  int slot_count = 0;
  std::int64_t widest_element = 1;  ///< In bytes.
  std::int64_t cost = 0;            ///< Per element, in units of about one addition.
};

/// `tiles_are_runs` promises that a contiguous view is contiguous within each tile too.
MapProgram compile(const Expression& expression, const KernelSpec& spec, bool tiles_are_runs);

}  // namespace tercet::neon
