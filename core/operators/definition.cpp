#include "core/operators/definition.hpp"

#include "core/base/fail.hpp"
#include "core/operators/families.hpp"

namespace tercet {
namespace {

template <class... Ops>
bool is_one_of(const Operator& op) {
  return (std::holds_alternative<Ops>(op) || ...);
}

TensorInfo infer_checked(const Operator& op, std::span<const TensorInfo> inputs) {
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    in_context([&] { return fmt::format("input {}", i); }, [&] { check_info(inputs[i]); });
  }
  const TensorInfo output =
      std::visit([&](const auto& each) { return operators::infer(each, inputs); }, op);
  check_info(output);
  return output;
}

}  // namespace

TensorInfo infer_output(const Operator& op, std::span<const TensorInfo> inputs) {
  return in_context([&] { return name_of(op); }, [&] { return infer_checked(op, inputs); });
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
  return std::visit(
      [&]<class Op>(const Op& each) -> std::optional<View> {
        if constexpr (operators::ViewOperator<Op>) return operators::view_of(each, first_input);
        return std::nullopt;
      },
      op);
}

bool is_elementwise(const Operator& op) {
  return is_one_of<Unary, Activation, Binary, Cast, Copy, Select, Where, Quantize, Dequantize>(op);
}

Launches lower_operator(const Operator& op, std::span<const View> inputs, const View& output) {
  if (output.size() == 0) return {};
  return std::visit([&](const auto& each) { return operators::lower(each, inputs, output); }, op);
}

}  // namespace tercet
