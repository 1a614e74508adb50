#include "core/kernels/kernel_steps.hpp"

#include <algorithm>
#include <set>

#include "core/base/fail.hpp"
#include "core/operators/names.hpp"

namespace tercet {
namespace {

std::string step(std::string_view op, DataType type) { return fmt::format("{}_{}", op, type); }
std::string cast_step(DataType from, DataType to) { return fmt::format("cast_{}_to_{}", from, to); }

void add_steps(std::set<std::string>& steps, const Expression& expression) {
  for (const Instruction& each : expression.instructions()) {
    if (each.operand_count == 0 || each.op == ElementOp::Reinterpret) continue;
    const DataType operand = expression.type_of(each.operands[0]);
    steps.insert(each.op == ElementOp::Cast     ? cast_step(operand, each.type)
                 : each.op == ElementOp::Select ? step("select", each.type)
                                                : step(row_of(each.op).name, operand));
  }
}

std::string_view family_name(const MapPrimitive& /*map*/) { return {}; }
std::string_view family_name(const ReducePrimitive& reduce) { return name_of(reduce.reduction); }
std::string_view family_name(const NormalizePrimitive& normalize) { return name_of(normalize.op); }
template <class Family>
std::string_view family_name(const Family& /*family*/) {
  return Family::kName;
}

template <class... Families>
std::vector<std::string_view> family_names(std::type_identity<std::variant<Families...>> /*all*/) {
  std::vector<std::string_view> names{family_name(Families())...};
  std::erase(names, "");
  using enum Reduction;
  for (const Reduction each : {Sum, Mean, Product, Min, Max, ArgMin, ArgMax})
    names.push_back(name_of(each));
  using enum NormalizeOp;
  for (const NormalizeOp each : {Softmax, LogSoftmax, LayerNorm, RmsNorm})
    names.push_back(name_of(each));
  return names;
}

std::set<std::string, std::less<>> every_step() {
  std::vector<std::string_view> ops = family_names(std::type_identity<Primitive>());
  ops.insert(ops.end(), {"copy", "fill", "select"});
  for (const ElementOpRow& row : element_ops()) ops.push_back(row.name);
  std::set<std::string, std::less<>> steps;
  for (const DataType type : kClassicTypes.members()) {
    for (const std::string_view op : ops) steps.insert(step(op, type));
    for (const DataType to : kClassicTypes.members()) steps.insert(cast_step(type, to));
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
    const auto name = [](const auto& family) { return family_name(family); };
    steps.insert(step(std::visit(name, spec.primitive), spec.inputs[0].type));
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
