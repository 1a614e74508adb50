// What each operator means: its output's metadata, and the primitives that compute it. Direct
// calls, captured graphs and imported models all come through here.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/kernels/primitive.hpp"
#include "core/operators/symbolic_operator.hpp"

namespace tercet {

/// One primitive, which writes all of an operator's output or a part of it.
struct Launch {
  KernelSpec spec;
  std::vector<int>
      sources;  ///< For each input of `spec`, the operator input whose buffer it reads.
};

using Launches = std::vector<Launch>;

/// Throws, naming the operator, if it does not take these inputs.
TensorInfo infer_output(const Operator& op, std::span<const TensorInfo> inputs);
SymbolicInfo infer_output(const SymbolicOperator& op, std::span<const SymbolicInfo> inputs);

/// infer_output(), with errors that leave out the operator's name.
TensorInfo infer_unnamed(const Operator& op, std::span<const TensorInfo> inputs);

/// infer_output(), and a check that it matches `output` unless that is Undefined.
TensorInfo check_output(const Operator& op, std::span<const TensorInfo> inputs,
                        const TensorInfo& output);

/// Whether the output is a view of the input, where strides allow.
bool is_view_operator(const Operator& op);

/// The output of a validated operator as a view of its first input, if it can be one.
std::optional<View> output_as_view(const Operator& op, const View& first_input);
std::optional<SymbolicView> output_as_view(const SymbolicOperator& op,
                                           const SymbolicView& first_input);

/// Whether each output element depends only on the same element of the broadcast inputs.
bool is_elementwise(const Operator& op);

/// The launches of a validated operator; none if the output is empty. The output is contiguous
/// unless the operator is elementwise.
Launches lower_operator(const Operator& op, std::span<const View> inputs, const View& output);

/// An elementwise operator's operand, broadcast to the output's shape.
SymbolicView broadcast_operand(const Operator& op, const SymbolicView& operand, const Shape& shape);

/// Coalesces the views of a map, which have one shape. Returns the output's.
View coalesce_map(std::vector<View>& inputs, const View& output);

/// Brings a map to its normal form. Input i of the expression, whose value `result` is stored,
/// reads source i.
Launch map_launch(Expression expression, int result, std::span<const View> inputs,
                  const View& output);

}  // namespace tercet
