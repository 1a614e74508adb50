#include "core/tensor/types.hpp"

#include <bit>
#include <cmath>
#include <limits>

#include "core/base/fail.hpp"
#include "core/tensor/visit_type.hpp"

namespace tercet {

std::string_view to_string(DataType type) {
  switch (type) {
    case DataType::Float: return "float32";
    case DataType::Float16: return "float16";
    case DataType::BFloat16: return "bfloat16";
    case DataType::Bool: return "bool";
    case DataType::Int8: return "int8";
    case DataType::Int16: return "int16";
    case DataType::Int32: return "int32";
    case DataType::Int64: return "int64";
    case DataType::Uint8: return "uint8";
    case DataType::Uint16: return "uint16";
    case DataType::Uint32: return "uint32";
    case DataType::Uint64: return "uint64";
    case DataType::Double: return "float64";
    case DataType::Complex64: return "complex64";
    case DataType::Complex128: return "complex128";
    case DataType::String: return "string";
    case DataType::Float8E4M3FN: return "float8_e4m3fn";
    case DataType::Float8E4M3FNUZ: return "float8_e4m3fnuz";
    case DataType::Float8E5M2: return "float8_e5m2";
    case DataType::Float8E5M2FNUZ: return "float8_e5m2fnuz";
    case DataType::Uint4: return "uint4";
    case DataType::Int4: return "int4";
    case DataType::Float4E2M1: return "float4_e2m1fn";
    case DataType::Float8E8M0: return "float8_e8m0fnu";
    case DataType::Uint2: return "uint2";
    case DataType::Int2: return "int2";
    case DataType::Undefined: break;
  }
  return "undefined";
}

std::size_t size_of(DataType type) {
  if (kNarrowTypes.contains(type)) return 1;
  return visit_type(type, []<class T>(std::type_identity<T>) { return sizeof(T); });
}

std::vector<DataType> TypeSet::members() const {
  std::vector<DataType> types;
  for (std::uint32_t rest = mask_; rest != 0; rest &= rest - 1) {
    types.push_back(static_cast<DataType>(std::countr_zero(rest)));
  }
  return types;
}

std::string to_string(TypeSet types) {
  const std::vector<DataType> members = types.members();
  std::string text;
  for (std::size_t i = 0; i < members.size(); ++i) {
    if (i > 0) text += i + 1 == members.size() ? " or " : ", ";
    text += to_string(members[i]);
  }
  return text;
}

void reject_arithmetic(std::string_view name, DataType narrow_type) {
  fail(ErrorCode::InvalidType,
       "{} has type {}, which is not computed on; cast or dequantise it first", name, narrow_type);
}

void reject_type(DataType type) {
  if (kNarrowTypes.contains(type)) reject_arithmetic("the tensor", type);
  if (type == DataType::Undefined) reject("the element type is undefined");
  if (kAllTypes.contains(type)) fail(ErrorCode::Unsupported, "there is no kernel for {}", type);
  reject("there is no element type number {}", static_cast<int>(type));
}

std::uint64_t element_bits(DataType type, double value) {
  if (real_type_of(type) == DataType::Double) return std::bit_cast<std::uint64_t>(value);
  return visit_vector_type(
      real_type_of(type), [value]<class T>(std::type_identity<T>) -> std::uint64_t {
        if constexpr (std::is_same_v<T, bool>) {
          return value > 0 ? 1 : 0;
        } else if constexpr (std::is_integral_v<T>) {
          using Limits = std::numeric_limits<T>;
          const T number = std::isnan(value)                             ? 0
                           : value <= static_cast<double>(Limits::min()) ? Limits::min()
                           : value >= static_cast<double>(Limits::max()) ? Limits::max()
                                                                         : static_cast<T>(value);
          return static_cast<std::make_unsigned_t<T>>(number);
        } else if constexpr (std::is_same_v<T, float>) {
          return std::bit_cast<std::uint32_t>(static_cast<float>(value));
        } else {
          return T::from(value).bits;
        }
      });
}

DataType data_type_from(std::int64_t number) {
  if (number <= 0) fail(ErrorCode::InvalidFile, "the element type is missing or undefined");
  if (number > UINT8_MAX || !kAllTypes.contains(static_cast<DataType>(number)))
    fail(ErrorCode::Unsupported, "element type number {} is not supported", number);
  return static_cast<DataType>(number);
}

}  // namespace tercet
