// The list of conformance cases. A case is a recipe: its values are made on demand, from its name,
// and are the same on every machine.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "conformance/array.hpp"
#include "conformance/random.hpp"
#include "core/kernels/fast_math.hpp"
#include "core/operators/lowered_operators.hpp"
#include "tercet/operators.hpp"

namespace tercet::conformance {

/// How a tensor lies in device memory. All but Dense start at an unaligned address.
enum class Spacing {
  Dense,         ///< Contiguous and aligned.
  Offset,        ///< Contiguous.
  Padded,        ///< With a gap after each row.
  Strided,       ///< Every second element of each row.
  Reversed,      ///< Every stride is negative.
  Transposed,    ///< The first axis is innermost, and the last outermost.
  ChannelsLast,  ///< Axis 1 is innermost.
  Broadcast,     ///< Inputs only: stride 0 on the first axis, the third, and so on.
  InPlace,       ///< Outputs only: the memory of the first input.
};

/// Sets every element of an array. For a complex input it is given Array::parts().
using Fill = std::function<void(Array&, Random&)>;

struct Input {
  TensorInfo info;
  Fill fill;
  Spacing spacing = Spacing::Dense;
};

struct Case {
  std::string name;  ///< "operator/type/what it tries": "sin/float32/huge_angles".
  Operator op;
  std::vector<Input> inputs;
  Spacing output_spacing = Spacing::Offset;
  Layout layout = Layout::Strided;          ///< See layout_staging.hpp.
  std::vector<std::int64_t> row_lengths{};  ///< Of a Jagged input. Empty for whole rows.
  /// If not 0, it runs again with this many rows: see suite/enlarged.hpp.
  std::int64_t large_rows = 0;
  /// Runs as a model's node does: fused with a map, and with all but its first input as weights.
  bool is_in_session = false;
  FastMath fast_math{};  ///< What that session allows.

  /// The type of the first operand that is not a condition.
  DataType type() const;
  std::vector<TensorInfo> input_infos() const;
  std::vector<Array> make_inputs() const;
};

const std::vector<Case>& all_cases();
/// Those that also run at the sizes where a GPU must split its work.
std::vector<Case> limit_cases();
/// A sample of the products and reductions of all_cases(), and whole layers, in a session.
std::vector<Case> session_cases();
/// Those three lists, which are what `tercet conform` runs.
std::vector<Case> suite_cases();

/// `shape` with extent 1 on the axes that Spacing::Broadcast repeats along.
Dims before_broadcast(Dims shape);

}  // namespace tercet::conformance
