#include <array>

#include "core/element_op.hpp"
#include "tercet/operators.hpp"

namespace tercet {
namespace {

struct Namer {
  std::string_view operator()(const Unary& op) const { return row_of(op.op).name; }
  std::string_view operator()(const Activation& op) const { return row_of(op.op).name; }
  std::string_view operator()(const Binary& op) const { return row_of(op.op).name; }
  std::string_view operator()(const Cast&) const { return "cast"; }
  std::string_view operator()(const Copy&) const { return "copy"; }
  std::string_view operator()(const Select&) const { return "select"; }
  std::string_view operator()(const Where&) const { return "where"; }
  std::string_view operator()(const ArgMinMaxDescriptor& op) const {
    return op.function == ArgMinMaxFunction::Max ? "argmax" : "argmin";
  }
  std::string_view operator()(const Reduce& op) const {
    constexpr std::array kNames{"sum", "mean", "prod", "min", "max"};
    const auto number = static_cast<std::size_t>(op.op);
    return number < kNames.size() ? kNames[number] : "reduce";
  }
  std::string_view operator()(const MatMul&) const { return "matmul"; }
  std::string_view operator()(const Convolution&) const { return "convolution"; }
  std::string_view operator()(const Concat&) const { return "concat"; }
  std::string_view operator()(const Reshape&) const { return "reshape"; }
  std::string_view operator()(const Transpose&) const { return "transpose"; }
  std::string_view operator()(const Slice&) const { return "slice"; }
  std::string_view operator()(const Expand&) const { return "expand"; }
  std::string_view operator()(const Squeeze&) const { return "squeeze"; }
  std::string_view operator()(const Unsqueeze&) const { return "unsqueeze"; }
};

}  // namespace

std::string_view name_of(const Operator& op) { return std::visit(Namer{}, op); }

}  // namespace tercet
