#include "core/ir/printer.hpp"

#include <algorithm>
#include <cstring>

#include "core/base/fail.hpp"
#include "core/base/number_text.hpp"
#include "core/extents/extent_text.hpp"
#include "core/kernels/constant_facts.hpp"
#include "core/operators/attribute_text.hpp"
#include "core/tensor/handles.hpp"
#include "core/tensor/types.hpp"

namespace tercet {
namespace {

std::string value_name(int value) { return value == kNoValue ? "none" : fmt::format("%{}", value); }

// With its value, if that is one real number.
std::string constant_text(const Tensor& constant) {
  const TensorState& state = Internal::state(constant);
  const std::optional<std::uint64_t> bits = uniform_bits(*state.buffer, state.view);
  if (!bits) return "constant";
  return visit_vector_type(constant.type(), [&]<class T>(std::type_identity<T>) {
    T value;
    std::memcpy(static_cast<void*>(&value), &*bits, sizeof(value));
    if constexpr (std::is_integral_v<T>) {
      return fmt::format("constant {}", value);
    } else {
      return "constant " + float_text(value);
    }
  });
}

struct AttributePrinter {
  std::string operator()(Attribute::Zero /*zero*/) const { return "0"; }
  std::string operator()(Attribute::Other /*other*/) const { return "..."; }
  std::string operator()(std::int64_t number) const { return std::to_string(number); }
  std::string operator()(float number) const { return float_text(number); }
  std::string operator()(const std::string& text) const { return quote(text); }
  std::string operator()(const Tensor& tensor) const {
    return fmt::format("{} : {}", constant_text(tensor), tensor.info());
  }
  template <class T>
  std::string operator()(const std::vector<T>& list) const {
    return "[" + comma_separated(list, *this) + "]";
  }
};

std::string attribute_text(const Operation& operation) {
  if (operation.composite() == nullptr) return attribute_text(operation.symbolic_op());
  return comma_separated(operation.composite()->attributes, [](const Attribute& each) {
    return escape(each.name) + "=" + std::visit(AttributePrinter(), each.value);
  });
}

std::string role_text(const Operation& operation) {
  switch (operation.role) {
    case Operation::Role::Whole: return "";
    case Operation::Role::Decides: return ".decide";
    case Operation::Role::Counts: return ".count";
    case Operation::Role::Enters: return fmt::format(".enter{}", operation.enclosing_loop);
    case Operation::Role::Repeats: return fmt::format(".repeat{}", operation.repeated_loop);
  }
  return "";
}

std::string region_text(const Operation& operation) {
  std::string text;
  if (operation.enclosing_loop != kNoLoop)
    text = fmt::format(" in loop {}", operation.enclosing_loop);
  if (const auto [decision, side] = operation.branch; decision != kNoValue)
    text += fmt::format(" {} {}", side ? "if" : "unless", value_name(decision));
  return text;
}

class ProgramPrinter {
 public:
  ProgramPrinter(const Program& program, const GraphState& graph, std::span<const int> inputs)
      : program_(program), graph_(graph), inputs_(inputs), is_printed_(program.values.size()) {}

  std::string print() && {
    for (const Operation& operation : program_.operations) print(operation);
    for (const int output : program_.outputs) print_source(output);
    return text_ + fmt::format("    return [{}]\n", comma_separated(program_.outputs, value_name));
  }

 private:
  void print(const Operation& operation) {
    operation.for_each_read([this](int value) { print_source(value); });
    const std::string operands = comma_separated(operation.operands, value_name);
    const std::string attributes = attribute_text(operation);
    text_ +=
        fmt::format("    {} = {}{}({}{}{}){}{}{}\n", comma_separated(operation.results, value_name),
                    operation.kind_name(), role_text(operation), operands,
                    operands.empty() || attributes.empty() ? "" : ", ", attributes,
                    operation.results.size() == 1 ? type_text(operation.results[0]) : "",
                    region_text(operation), comment_on(graph_, {&operation.node, 1}));
  }

  void print_source(int value) {
    const auto& source = program_.values[value].source;
    if (is_printed_[value] || std::holds_alternative<Value::Result>(source)) return;
    is_printed_[value] = true;
    const std::string origin =
        std::visit([this](const auto& each) { return this->source_text(each); }, source);
    text_ += fmt::format("    {} = {}{}\n", value_name(value), origin, type_text(value));
  }

  std::string type_text(int value) const {
    if (value == kNoValue) return "";
    const auto& [info, source] = program_.values[value];
    if (info.type != DataType::Undefined) return " : " + formula_text(info);
    if (const auto* constant = std::get_if<Tensor>(&source))
      return " : " + to_string(constant->info());
    const auto* input = std::get_if<Value::Input>(&source);
    return input != nullptr ? " : " + to_string(graph_.inputs[input->number]) : "";
  }

  std::string source_text(const Value::Input& input) const {
    const int value = inputs_[input.number];
    const auto* own = std::get_if<Value::Input>(&graph_.program.values[value].source);
    return own != nullptr ? "input " + quote(graph_.inputs[own->number].name)
                          : graph_.describe_value(value);
  }
  static std::string source_text(const Tensor& constant) { return constant_text(constant); }
  static std::string source_text(const Value::ExtentList& list) {
    return "extents " + formula_text(list.elements);
  }
  static std::string source_text(const Value::Iota& /*iota*/) { return "iota"; }
  static std::string source_text(const Value::PerShape& value) {
    return fmt::format("per shape {}", value.number);
  }
  static std::string source_text(const Value::Result& /*result*/) { return ""; }

  const Program& program_;
  const GraphState& graph_;
  std::span<const int> inputs_;
  std::vector<bool> is_printed_;
  std::string text_;
};

}  // namespace

std::string text_of(const Program& program, const GraphState& graph, std::span<const int> inputs) {
  return ProgramPrinter(program, graph, inputs).print();
}

std::string comment_on(const GraphState& graph, std::span<const int> nodes) {
  std::vector<int> known;
  std::ranges::remove_copy(nodes, std::back_inserter(known), kNoOperation);
  if (known.empty()) return {};
  return "  # " + comma_separated(known, [&](int node) { return quote(graph.name_of(node)); });
}

}  // namespace tercet
