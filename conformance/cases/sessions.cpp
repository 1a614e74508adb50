// Only a session fuses maps into other kernels, packs weights and blocks channels.
#include <algorithm>
#include <map>

#include "conformance/cases/case_list.hpp"

namespace tercet::conformance {
namespace {

bool reduces(const Operator& op) {
  return std::holds_alternative<Reduce>(op) || std::holds_alternative<ArgMinMaxDescriptor>(op);
}

bool has_session_kernels(const Case& each) {
  const Operator& op = each.op;
  const bool is_integer_product =
      std::holds_alternative<IntegerMatMul>(op) || std::holds_alternative<IntegerConvolution>(op);
  const bool fuses = std::holds_alternative<MatMul>(op) ||
                     std::holds_alternative<Convolution>(op) ||
                     std::holds_alternative<Recurrence>(op) ||
                     std::holds_alternative<BlockQuantizedMatMul>(op) || reduces(op);
  const bool is_of_models = each.type() == DataType::Float || each.type() == DataType::Float16;
  const auto is_modest = [](const Input& input) {
    return input.info.shape.product() > 0 && input.info.shape.product() <= 1 << 14;
  };
  return (is_integer_product || (fuses && is_of_models)) && each.layout == Layout::Strided &&
         std::ranges::all_of(each.inputs, is_modest);
}

}  // namespace

std::vector<Case> session_cases() {
  CaseList layers;
  add_layer_cases(layers);
  std::vector<Case> cases = std::move(layers).take();
  std::map<std::string, int> seen;
  for (const Case& each : all_cases()) {
    if (!has_session_kernels(each)) continue;
    const int number = seen[fmt::format("{} {}", name_of(each.op), each.type())]++;
    if (number % (reduces(each.op) ? 24 : 3) != 0) continue;
    Case& added = cases.emplace_back(each);
    added.name += "_in_session";
    added.is_in_session = true;
  }
  return cases;
}

}  // namespace tercet::conformance
