#include "core/ir/extent_folding.hpp"

#include <algorithm>
#include <cstring>

#include "core/ir/program.hpp"
#include "core/operators/definition.hpp"
#include "core/tensor/handles.hpp"
#include "core/tensor/types.hpp"

namespace tercet {
namespace {

using Elements = std::vector<Extent>;

// Where each of the view's elements lies, in row-major order.
std::vector<std::int64_t> places_in(const View& view) {
  std::vector<std::int64_t> places(view.size(), view.offset);
  for (std::int64_t number = 0; number < std::ssize(places); ++number) {
    std::int64_t rest = number;
    for (int axis = view.rank() - 1; axis >= 0; rest /= view.shape[axis--])
      places[number] += rest % view.shape[axis] * view.strides[axis];
  }
  return places;
}

Elements seen_through(const View& view, const ExtentTensor& x) {
  Elements elements;
  for (const std::int64_t place : places_in(view)) elements.push_back(x.elements[place]);
  return elements;
}

Elements broadcast_elements(const ExtentTensor& x, const Dims& shape) {
  return seen_through(broadcast_to(View::dense(x.info), shape), x);
}

std::optional<Extent> fold_binary(BinaryOp op, Extent a, Extent b) {
  using enum BinaryOp;
  switch (op) {
    case Add: return a + b;
    case Subtract: return a - b;
    case Multiply: return a * b;
    case Divide: return b > 0 ? std::optional(a / b) : std::nullopt;
    case Fmod:
    case Modulo: return a >= 0 && b > 0 ? std::optional(a % b) : std::nullopt;
    case Minimum: return std::min(a, b);
    case Maximum: return std::max(a, b);
    case Equal: return a == b;
    case NotEqual: return a != b;
    case Less: return a < b;
    case LessEqual: return a <= b;
    case Greater: return a > b;
    case GreaterEqual: return a >= b;
    default: return std::nullopt;
  }
}

std::optional<Extent> fold_element(const Operator& op, std::span<const Extent> x) {
  if (const auto* binary = std::get_if<Binary>(&op)) return fold_binary(binary->op, x[0], x[1]);
  if (std::holds_alternative<Where>(op)) return x[0] != 0 ? x[1] : x[2];
  if (op == Operator(Unary{UnaryOp::Neg})) return -x[0];
  if (op == Operator(Unary{UnaryOp::Abs})) return abs(x[0]);
  const auto* cast = std::get_if<Cast>(&op);
  if (cast != nullptr && kIndexTypes.contains(cast->to)) return x[0];
  return std::nullopt;
}

std::optional<Elements> fold_map(const Operator& op, std::span<const ExtentTensor> operands,
                                 const Dims& shape) {
  // A mask such as [0, 1, ... 199] < s0 would leave a guard for each element, and so pin s0.
  if (shape.product() > 2 * kMaxRank) return std::nullopt;
  std::vector<Elements> columns;
  for (const ExtentTensor& operand : operands)
    columns.push_back(broadcast_elements(operand, shape));
  Elements results;
  for (std::int64_t i = 0; i < shape.product(); ++i) {
    Elements row;
    for (const Elements& column : columns) row.push_back(column[i]);
    const std::optional<Extent> result = fold_element(op, row);
    if (!result) return std::nullopt;
    results.push_back(*result);
  }
  return results;
}

std::optional<Elements> fold_gather(const Elements& data, const Elements& indices) {
  Elements picked;
  for (const Extent index : indices) {
    if (index < -std::ssize(data) || index >= std::ssize(data)) return std::nullopt;
    picked.push_back(data[(index < 0 ? index + data.size() : index).pinned()]);
  }
  return picked;
}

std::optional<Elements> fold_elements(const Operator& op, std::span<const ExtentTensor> operands,
                                      const Dims& shape) {
  const ExtentTensor& first = operands[0];
  if (const std::optional<View> view = output_as_view(op, View::dense(first.info)))
    return seen_through(*view, first);
  if (is_elementwise(op)) return fold_map(op, operands, shape);
  if (first.info.shape.size() != 1) return std::nullopt;
  if (std::holds_alternative<Gather>(op)) return fold_gather(first.elements, operands[1].elements);
  if (std::holds_alternative<Concat>(op)) {
    Elements all;
    for (const ExtentTensor& part : operands)
      all.insert(all.end(), part.elements.begin(), part.elements.end());
    return all;
  }
  const auto* reduce = std::get_if<Reduce>(&op);
  if (reduce == nullptr || reduce->op != ReduceOp::Product) return std::nullopt;
  Extent product = 1;
  for (const Extent element : first.elements) product *= element;
  return Elements{product};
}

template <class T>
Elements integers_as(const TensorState& state) {
  Elements elements;
  for (const std::int64_t place : places_in(state.view)) {
    T element;
    std::memcpy(&element, state.buffer->host_data() + place * sizeof(T), sizeof(T));
    elements.emplace_back(element);
  }
  return elements;
}

template <class Visitor>
auto visit_integer_as_wide_as(DataType type, const Visitor& visit) {
  switch (size_of(type)) {
    case 1: return visit(std::uint8_t{});
    case 2: return visit(std::int16_t{});
    case 4: return visit(std::int32_t{});
    default: return visit(std::int64_t{});
  }
}

}  // namespace

std::vector<Extent> integers_in(const Tensor& tensor) {
  const TensorState& state = Internal::state(tensor);
  return visit_integer_as_wide_as(tensor.type(),
                                  [&]<class T>(T /*zero*/) { return integers_as<T>(state); });
}

std::optional<ExtentTensor> ExtentTensor::of_constant(const Tensor& tensor) {
  const TensorState& state = Internal::state(tensor);
  if (state.builder || !state.backend->is_host() || is_weight(tensor) ||
      !(kIndexTypes | kBool).contains(tensor.type()))
    return std::nullopt;
  return ExtentTensor{tensor.info(), integers_in(tensor)};
}

Tensor ExtentTensor::at(const ExtentValues& values, const BackendPtr& cpu) const {
  Tensor tensor = allocate_tensor(info, cpu);
  std::byte* const first = Internal::state(tensor).buffer->host_data();
  visit_integer_as_wide_as(info.type, [&]<class T>(T /*zero*/) {
    std::ranges::transform(elements, reinterpret_cast<T*>(first),
                           [&](Extent each) { return static_cast<T>(values(each)); });
  });
  return tensor;
}

std::optional<ExtentTensor> fold_extents(const Operator& op, std::span<const ExtentTensor> operands,
                                         const TensorInfo& result) {
  const auto has_bits = [](const ExtentTensor& each) {
    return !(kIndexTypes | kBool).contains(each.info.type);
  };
  if (std::ranges::any_of(operands, has_bits)) return std::nullopt;
  std::optional<Elements> elements = fold_elements(op, operands, result.shape);
  const auto wraps = [](Extent element) { return element < INT32_MIN || element > INT32_MAX; };
  if (!elements || (result.type == DataType::Int32 && std::ranges::any_of(*elements, wraps)))
    return std::nullopt;
  return ExtentTensor{result, *std::move(elements)};
}

}  // namespace tercet
