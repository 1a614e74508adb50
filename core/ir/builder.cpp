#include "core/ir/builder.hpp"

#include <algorithm>
#include <utility>

#include "core/base/fail.hpp"
#include "core/operators/definition.hpp"

namespace tercet {
namespace {

thread_local Builder* current_builder = nullptr;

}  // namespace

Shape shape_of(const Tensor& tensor) {
  const Shape* symbolic_shape = Internal::symbolic_shape(tensor);
  return symbolic_shape != nullptr ? *symbolic_shape : Shape(tensor.shape());
}

Builder::Current::Current(Builder& builder) : outer_(std::exchange(current_builder, &builder)) {}
Builder::Current::~Current() { current_builder = outer_; }
Builder& Builder::Current::get() { return *current_builder; }

Tensor Builder::add_input(int number, const SymbolicInfo& info) {
  check_info(info);
  return add({info, Value::Input{number}});
}

Tensor Builder::add_extents(ExtentTensor extents) {
  for (Extent& element : extents.elements) element = element.simplified();
  if (std::ranges::all_of(extents.elements, &Extent::is_fixed)) return extents.at({}, host_.cpu);
  return add({symbolic(extents.info), Value::ExtentList{std::move(extents.elements)}});
}

Tensor Builder::add(Value value) {
  if (program_.values.size() >= kMaxValues)
    fail(ErrorCode::Unsupported, "the graph decomposes into more than the limit of {} operators",
         kMaxValues);
  // An axis of 0 or 1 changes what broadcasts and what is launched, so each is a class of its own.
  Shape& shape = value.info.shape;
  for (Extent& extent : shape) extent = extent < 2 ? extent.pinned() : extent.simplified();
  TensorState state{
      .view = View::dense(value.info.example()),
      .builder = shared_from_this(),
      .value = static_cast<int>(program_.values.size()),
      .symbolic_shape = shape.is_fixed() ? nullptr : std::make_shared<const Shape>(shape)};
  program_.values.push_back(std::move(value));
  return Internal::tensor(std::move(state));
}

Tensor Builder::add_operation(Operation operation, const SymbolicInfo& result) {
  operation.node = node_;
  operation.results = {static_cast<int>(program_.values.size())};
  Tensor tensor = add({result, Value::Result{static_cast<int>(program_.operations.size())}});
  program_.operations.push_back(std::move(operation));
  return tensor;
}

Tensor Builder::record(SymbolicOperator op, std::span<const Tensor> inputs) {
  // The checks of a direct call say which input is undefined.
  if (!std::ranges::all_of(inputs, &Tensor::defined)) infer_output(op.example(), infos_of(inputs));
  std::vector<SymbolicInfo> infos;
  infos.reserve(inputs.size());
  for (const Tensor& input : inputs) infos.push_back(info_of(input));
  const SymbolicInfo result = infer_output(op, infos);
  if (Tensor folded = try_to_fold(op, inputs, result); folded.defined()) return folded;

  std::vector<int> operands;
  operands.reserve(inputs.size());
  for (const Tensor& input : inputs) operands.push_back(value_of(input));
  return add_operation({std::move(op), std::move(operands)}, result);
}

const Value::ExtentList* Builder::extent_list_of(const Tensor& tensor) const {
  const TensorState& state = Internal::state(tensor);
  if (state.builder.get() != this || !is_open_) return nullptr;
  return std::get_if<Value::ExtentList>(&program_.values[state.value].source);
}

Tensor Builder::try_to_fold(const SymbolicOperator& op, std::span<const Tensor> inputs,
                            const SymbolicInfo& result) {
  const auto is_list = [this](const Tensor& input) { return extent_list_of(input) != nullptr; };
  if (!host_.cpu || !op.is_fixed() || !is_small(result) || std::ranges::none_of(inputs, is_list))
    return {};
  std::vector<ExtentTensor> operands;
  for (const Tensor& input : inputs) {
    std::optional<ExtentTensor> operand =
        is_list(input) ? ExtentTensor{input.info(), extent_list_of(input)->elements}
                       : ExtentTensor::of_constant(input);
    if (!operand) return {};
    operands.push_back(*std::move(operand));
  }
  std::optional<ExtentTensor> folded = fold_extents(op.example(), operands, result.example());
  return folded ? add_extents(*std::move(folded)) : Tensor();
}

Tensor Builder::record(Composite composite, const Inputs& inputs) {
  if (!snapshot_) return composite.decomposition()(inputs)[0];
  const auto trial = std::make_shared<Builder>();
  Inputs examples(inputs.size());
  std::vector<int> operands(inputs.size(), kNoValue);
  for (int place = 0; place < std::ssize(inputs); ++place) {
    if (!inputs[place].defined()) continue;
    examples[place] = trial->add_input(place, info_of(inputs[place]));
    operands[place] = value_of(inputs[place]);
  }
  const SymbolicInfo result = info_of(composite.decomposition()(examples)[0]);
  return add_operation({std::move(composite), std::move(operands)}, result);
}

Tensor Builder::read(int value) {
  expect_open();
  const auto& [info, source] = program_.values[value];
  const auto* list = std::get_if<Value::ExtentList>(&source);
  if (list == nullptr) return host_.read(program_, value);
  for (const Extent element : list->elements) element.pinned();
  return ExtentTensor{info.example(), list->elements}.at({}, host_.cpu);
}

std::vector<Extent> Builder::read_extents(int value) {
  expect_open();
  if (const auto* list = std::get_if<Value::ExtentList>(&program_.values[value].source))
    return list->elements;
  const bool is_short = program_.values[value].info.shape.pinned().product() <= kMostElementsOnHost;
  return host_.read_extents && is_short ? host_.read_extents(program_, value)
                                        : integers_in(read(value));
}

int Builder::value_of(const Tensor& tensor) {
  expect_open();
  const TensorState& state = Internal::state(tensor);
  if (state.builder.get() == this) return state.value;
  if (state.builder) reject("a tensor from one Graph::capture was used in another");
  const Tensor constant = snapshot_ ? snapshot_(tensor) : tensor;
  const auto [known, is_new] = constants_.try_emplace(&state);
  if (is_new ||
      (snapshot_ &&
       !same_contents(constant, std::get<Tensor>(program_.values[known->second].source)))) {
    known->second = static_cast<int>(program_.values.size());
    program_.values.push_back({info_of(constant), constant});
  }
  return known->second;
}

void Builder::reserve(std::size_t operations) {
  program_.operations.reserve(operations);
  program_.values.reserve(2 * operations);
}

Program Builder::finish(std::span<const Tensor> outputs) {
  for (const Tensor& output : outputs) program_.outputs.push_back(value_of(output));
  is_open_ = false;
  constants_.clear();
  return std::move(program_);
}

void Builder::expect_open() const {
  if (!is_open_) reject("a tensor from inside Graph::capture was used after the capture ended");
}

}  // namespace tercet
