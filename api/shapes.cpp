#include "api/shapes.hpp"

#include <numeric>

#include "api/backends.hpp"
#include "core/ir/constant_budget.hpp"

namespace tercet {

Tensor compute_symbolic(const SymbolicOperator& op, const Inputs& inputs) {
  return op.is_fixed() ? compute(op.example(), inputs) : Builder::Current::get().record(op, inputs);
}

Tensor tensor_of(std::span<const Extent> elements, const Dims& shape) {
  ExtentTensor list{{DataType::Int64, shape}, {elements.begin(), elements.end()}};
  return std::ranges::all_of(elements, &Extent::is_fixed)
             ? list.at({}, default_cpu())
             : Builder::Current::get().add_extents(std::move(list));
}

Tensor tensor_of(Extent extent, DataType type) {
  const Tensor number = tensor_of({&extent, 1}, {});
  return type == number.type() ? number : cast(number, type);
}

Tensor iota(Extent count, DataType type) {
  const SymbolicInfo info{DataType::Int64, {count}};
  check_info(info);
  Tensor numbers;
  if (count < 2 || count.simplified().is_fixed()) {
    numbers = Tensor::empty({info.type, {count.pinned()}});
    const std::span<std::int64_t> values = numbers.data<std::int64_t>();
    std::iota(values.begin(), values.end(), 0);
  } else {
    ConstantBudget::charge(byte_size(info).example());  // So that the error names the node.
    numbers = Builder::Current::get().add({info, Value::Iota{}});
  }
  return type == info.type ? numbers : cast(numbers, type);
}

std::vector<Extent> extents_in(const Tensor& integers) {
  const TensorState& state = Internal::state(integers);
  return state.builder ? state.builder->read_extents(state.value) : integers_in(integers.to({}));
}

Tensor compute_composite(const Definition& definition, Attributes attributes,
                         const Inputs& inputs) {
  Composite composite{std::string(definition.name), &definition, std::move(attributes)};
  Builder* builder = nullptr;
  for (const Tensor& input : inputs) {
    // The operators on such a tensor see to its extents themselves.
    if (input.layout() != Layout::Strided) return composite.decomposition()(inputs)[0];
    if (builder == nullptr && input.defined()) builder = Internal::state(input).builder.get();
  }
  return builder != nullptr ? builder->record(std::move(composite), inputs)
                            : composite.decomposition()(inputs)[0];
}

}  // namespace tercet
