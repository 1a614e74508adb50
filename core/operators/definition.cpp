#include "core/operators/definition.hpp"

#include <algorithm>

#include "core/base/fail.hpp"
#include "core/operators/families.hpp"

namespace tercet {
namespace {

template <class... Ops>
bool is_one_of(const Operator& op) {
  return (std::holds_alternative<Ops>(op) || ...);
}

SymbolicInfo infer_checked(const Operator& op, operators::Extents extents,
                           operators::Infos inputs) {
  const auto infer = [&]<class Op>(const Op& each) {
    if constexpr (operators::ViewOperator<Op>) {
      operators::expect_input_count(inputs, 1);
      return operators::view_of(op, extents, SymbolicView::dense(inputs[0]))->info();
    } else if constexpr (HasExtents<Op>) {
      return operators::infer(each, extents, inputs);
    } else {
      return operators::infer(each, inputs);
    }
  };
  const SymbolicInfo output = std::visit(infer, op);
  check_info(output);
  return output;
}

}  // namespace

TensorInfo infer_unnamed(const Operator& op, std::span<const TensorInfo> inputs) {
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    in_context([&] { return fmt::format("input {}", i); }, [&] { check_info(inputs[i]); });
  }
  if (is_view_operator(op) && inputs.size() == 1) {  // The commonest direct calls take a shortcut.
    const TensorInfo output = operators::view_of(op, View::dense(inputs[0]))->info();
    check_info(output);
    return output;
  }
  std::vector<SymbolicInfo> fixed;
  fixed.reserve(inputs.size());
  for (const TensorInfo& input : inputs) fixed.push_back(symbolic(input));
  return infer_checked(op, SymbolicOperator::extents_of(op), fixed).example();
}

TensorInfo infer_output(const Operator& op, std::span<const TensorInfo> inputs) {
  return in_context([&] { return name_of(op); }, [&] { return infer_unnamed(op, inputs); });
}

SymbolicInfo infer_output(const SymbolicOperator& op, std::span<const SymbolicInfo> inputs) {
  return in_context([&] { return name_of(op.example()); },
                    [&] { return infer_checked(op.example(), op.extents(), inputs); });
}

TensorInfo check_output(const Operator& op, std::span<const TensorInfo> inputs,
                        const TensorInfo& output) {
  const TensorInfo result = infer_output(op, inputs);
  if (output.type != DataType::Undefined && output != result) {
    reject("{}: the output is {}, but these inputs give {}", name_of(op), output, result);
  }
  return result;
}

bool is_view_operator(const Operator& op) {
  return std::visit([]<class Op>(const Op&) { return operators::ViewOperator<Op>; }, op);
}

std::optional<View> output_as_view(const Operator& op, const View& first_input) {
  return operators::view_of(op, first_input);
}

std::optional<SymbolicView> output_as_view(const SymbolicOperator& op,
                                           const SymbolicView& first_input) {
  return operators::view_of(op.example(), op.extents(), first_input);
}

bool is_elementwise(const Operator& op) {
  return is_one_of<Unary, Activation, Binary, Cast, Copy, Select, Where, Quantize, Dequantize>(op);
}

Launches lower_operator(const Operator& op, std::span<const View> inputs, const View& output) {
  if (output.size() == 0) return {};
  if (kNarrowTypes.contains(output.type) || kNarrowTypes.contains(inputs[0].type)) {
    if (const auto* cast = std::get_if<Cast>(&op); cast != nullptr && cast->to != inputs[0].type)
      return operators::lower_narrow_cast(*cast, inputs[0], output);
    if (std::holds_alternative<Dequantize>(op))
      return operators::lower_narrow_dequantize(inputs, output);
    std::vector<View> stored(inputs.size());
    std::ranges::transform(inputs, stored.begin(), operators::as_stored);
    const Operator& on_bytes = std::holds_alternative<Cast>(op) ? Copy() : op;
    return lower_operator(on_bytes, stored, operators::as_stored(output));
  }
  return std::visit([&](const auto& each) { return operators::lower(each, inputs, output); }, op);
}

}  // namespace tercet
