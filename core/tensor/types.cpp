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
    case DataType::Undefined: break;
  }
  return "undefined";
}

std::size_t size_of(DataType type) {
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

void reject_type(DataType type) {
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
  constexpr std::array kNames{
      "UNDEFINED",      "FLOAT",    "UINT8",        "INT8",           "UINT16",
      "INT16",          "INT32",    "INT64",        "STRING",         "BOOL",
      "FLOAT16",        "DOUBLE",   "UINT32",       "UINT64",         "COMPLEX64",
      "COMPLEX128",     "BFLOAT16", "FLOAT8E4M3FN", "FLOAT8E4M3FNUZ", "FLOAT8E5M2",
      "FLOAT8E5M2FNUZ", "UINT4",    "INT4",         "FLOAT4E2M1",     "FLOAT8E8M0",
      "UINT2",          "INT2"};
  if (number <= 0) fail(ErrorCode::InvalidFile, "the element type is missing or undefined");
  if (number >= std::ssize(kNames)) {
    fail(ErrorCode::Unsupported, "element type number {} is not supported", number);
  }
  const auto type = static_cast<DataType>(number);
  if (!kAllTypes.contains(type)) {
    fail(ErrorCode::Unsupported, "element type {} is not supported", kNames[number]);
  }
  return type;
}

}  // namespace tercet
