#include "api/scalars.hpp"

#include <cmath>
#include <limits>

#include "core/base/fail.hpp"
#include "core/tensor/narrow_types.hpp"
#include "core/tensor/visit_type.hpp"

namespace tercet {
namespace {

using Operand = TensorOrScalar::Value;

// On both targets long double holds every 64-bit integer and every double exactly.
long double number_in(const Operand& value) {
  static_assert(std::numeric_limits<long double>::digits >= 64);
  return std::visit(
      []<class T>(const T& number) -> long double {
        if constexpr (std::is_arithmetic_v<T>) return number;
        return 0;
      },
      value);
}

void expect_whole_within(std::string_view op, long double number, long double lowest,
                         long double highest, DataType type) {
  if (number != std::trunc(number) || number < lowest || number > highest)
    reject("{}: the number {} does not fit the tensor's type, {}", op, number, type);
}

Tensor scalar_tensor(std::string_view op, long double number, DataType type) {
  if (kNarrowIntegers.contains(type)) {
    const int count = 1 << bits_in(type);
    const int lowest = byte_type_of(type) == DataType::Int8 ? -count / 2 : 0;
    expect_whole_within(op, number, lowest, lowest + count - 1, type);
  }
  if (kNarrowTypes.contains(type))
    return cast(Tensor::from({static_cast<double>(number)}, {}), type);
  return visit_type(type, [&]<class T>(std::type_identity<T>) -> Tensor {
    if constexpr (std::is_integral_v<T>) {
      using Limits = std::numeric_limits<T>;
      expect_whole_within(op, number, Limits::min(), Limits::max(), type);
    }
    if constexpr (std::is_arithmetic_v<T>) {
      return Tensor::from({static_cast<T>(number)}, {});
    } else if constexpr (detail::ComplexNumber<T>) {
      return Tensor::from({T(static_cast<typename T::value_type>(number))}, {});
    } else if constexpr (std::is_same_v<T, std::string>) {
      fail(ErrorCode::InvalidType, "{}: the number {} stands beside a tensor of strings", op,
           number);
    } else {
      return Tensor::from({T::from(static_cast<double>(number))}, {});
    }
  });
}

DataType shared_type(const Operand& a, const Operand& b) {
  if (const auto* tensor = std::get_if<Tensor>(&a)) return tensor->type();
  if (const auto* tensor = std::get_if<Tensor>(&b)) return tensor->type();
  if (std::holds_alternative<double>(a) || std::holds_alternative<double>(b))
    return DataType::Float;
  if (std::holds_alternative<bool>(a) && std::holds_alternative<bool>(b)) return DataType::Bool;
  return DataType::Int64;
}

}  // namespace

std::pair<Tensor, Tensor> as_tensors(std::string_view op, const TensorOrScalar& a,
                                     const TensorOrScalar& b) {
  const DataType type = shared_type(a.value(), b.value());
  const auto as_tensor = [&](const Operand& value) {
    if (const auto* tensor = std::get_if<Tensor>(&value)) return *tensor;
    // Beside an undefined tensor, leave it to the operator to complain.
    return type == DataType::Undefined ? Tensor() : scalar_tensor(op, number_in(value), type);
  };
  return {as_tensor(a.value()), as_tensor(b.value())};
}

}  // namespace tercet
