#include "core/kernels/kernel_steps.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "core/base/fail.hpp"

namespace tercet {
namespace {

// In the order of Primitive. The empty ones are named by their options.
constexpr std::array<std::string_view, std::variant_size_v<Primitive>> kFamilyNames{
    "",
    "",
    "matmul",
    "convolution",
    "blocked_convolution",
    "integer_matmul",
    "integer_convolution",
    "",
    "scan",
    "top_k",
    "gather",
    "scatter",
    "pool",
    "resize",
    "suppress",
    "segment_reduce",
    "segment_matmul",
    "segment_ids",
    "recurrence"};
constexpr auto kReductionNames =
    std::to_array<std::string_view>({"sum", "mean", "product", "min", "max", "argmin", "argmax"});
constexpr auto kNormalizeNames =
    std::to_array<std::string_view>({"softmax", "log_softmax", "layer_norm", "rms_norm"});

std::string step(std::string_view op, DataType type) { return fmt::format("{}_{}", op, type); }
std::string cast_step(DataType from, DataType to) { return fmt::format("cast_{}_to_{}", from, to); }

void add_steps(std::set<std::string>& steps, const Expression& expression) {
  for (const Instruction& each : expression.instructions()) {
    if (each.operand_count == 0) continue;
    const DataType operand = expression.type_of(each.operands[0]);
    steps.insert(each.op == ElementOp::Cast     ? cast_step(operand, each.type)
                 : each.op == ElementOp::Select ? step("select", each.type)
                                                : step(row_of(each.op).name, operand));
  }
}

std::string_view family_name(const Primitive& primitive) {
  if (const auto* reduce = std::get_if<ReducePrimitive>(&primitive))
    return kReductionNames[static_cast<std::size_t>(reduce->reduction)];
  if (const auto* normalize = std::get_if<NormalizePrimitive>(&primitive))
    return kNormalizeNames[static_cast<std::size_t>(normalize->op)];
  return kFamilyNames[primitive.index()];
}

std::set<std::string, std::less<>> every_step() {
  std::vector<std::string_view> ops{"copy", "fill", "select"};
  std::ranges::remove_copy(kFamilyNames, std::back_inserter(ops), "");
  ops.insert(ops.end(), kReductionNames.begin(), kReductionNames.end());
  ops.insert(ops.end(), kNormalizeNames.begin(), kNormalizeNames.end());
  for (const ElementOpRow& row : element_ops()) ops.push_back(row.name);
  std::set<std::string, std::less<>> steps;
  for (const DataType type : kAllTypes.members()) {
    for (const std::string_view op : ops) steps.insert(step(op, type));
    for (const DataType to : kAllTypes.members()) steps.insert(cast_step(type, to));
  }
  return steps;
}

}  // namespace

KernelSteps steps_of(const KernelSpec& spec) {
  std::set<std::string> steps;
  if (const auto* map = std::get_if<MapPrimitive>(&spec.primitive)) {
    add_steps(steps, map->expression);
    if (steps.empty()) steps.insert(step(map->expression.name(), spec.output.type));
  } else {
    steps.insert(step(family_name(spec.primitive), spec.inputs[0].type));
  }
  if (spec.load) add_steps(steps, spec.load->expression);
  if (spec.store) add_steps(steps, spec.store->expression);
  return {steps.begin(), steps.end()};
}

std::string name_of(const KernelSteps& steps) {
  std::string name;
  for (const std::string& each : steps) name += (name.empty() ? "" : "+") + each;
  return name;
}

KernelSteps steps_named(std::string_view name) {
  static const auto known = every_step();
  std::set<std::string> steps;
  for (std::size_t begin = 0; begin <= name.size();) {
    const std::string_view each = name.substr(begin, name.find('+', begin) - begin);
    if (!known.contains(each))
      reject("no kernel has the step {}; steps are like exp_float32, joined by +", quote(each));
    steps.emplace(each);
    begin += each.size() + 1;
  }
  return {steps.begin(), steps.end()};
}

}  // namespace tercet
