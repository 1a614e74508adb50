// Sets of element types, and dispatch from a DataType to its C++ type.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <type_traits>
#include <vector>

#include "tercet/data_type.hpp"

namespace tercet {

class TypeSet {
 public:
  constexpr TypeSet(std::initializer_list<DataType> types) {
    for (const DataType type : types) mask_ |= 1U << static_cast<unsigned>(type);
  }

  constexpr bool contains(DataType type) const {
    const auto number = static_cast<unsigned>(type);
    return number < 32 && (mask_ >> number & 1U) != 0;
  }
  constexpr TypeSet operator|(TypeSet other) const {
    other.mask_ |= mask_;
    return other;
  }

  constexpr TypeSet operator&(TypeSet other) const {
    other.mask_ &= mask_;
    return other;
  }

  friend constexpr bool operator==(TypeSet, TypeSet) = default;

  /// In the order of their numbers.
  std::vector<DataType> members() const;

 private:
  std::uint32_t mask_ = 0;
};

/// "float32, float16 or bfloat16".
std::string to_string(TypeSet types);

inline constexpr TypeSet kBool{DataType::Bool};
inline constexpr TypeSet kHalfFloats{DataType::Float16, DataType::BFloat16};
inline constexpr TypeSet kFloats = kHalfFloats | TypeSet{DataType::Float, DataType::Double};
inline constexpr TypeSet kComplex{DataType::Complex64, DataType::Complex128};
inline constexpr TypeSet kSignedIntegers{DataType::Int8, DataType::Int16, DataType::Int32,
                                         DataType::Int64};
inline constexpr TypeSet kUnsignedIntegers{DataType::Uint8, DataType::Uint16, DataType::Uint32,
                                           DataType::Uint64};
inline constexpr TypeSet kIntegers = kSignedIntegers | kUnsignedIntegers;
inline constexpr TypeSet kReals = kFloats | kIntegers;
inline constexpr TypeSet kNumbers = kReals | kComplex;
inline constexpr TypeSet kOrdered = kReals | kBool;
inline constexpr TypeSet kFixedSize = kNumbers | kBool;
inline constexpr TypeSet kIndexTypes{DataType::Int32, DataType::Int64};
inline constexpr TypeSet kClassicTypes = kFixedSize | TypeSet{DataType::String};
inline constexpr TypeSet kNarrowIntegers{DataType::Int4, DataType::Uint4, DataType::Int2,
                                         DataType::Uint2};
inline constexpr TypeSet kSignedNarrowFloats{DataType::Float8E4M3FN, DataType::Float8E4M3FNUZ,
                                             DataType::Float8E5M2, DataType::Float8E5M2FNUZ,
                                             DataType::Float4E2M1};
inline constexpr TypeSet kNarrowFloats = kSignedNarrowFloats | TypeSet{DataType::Float8E8M0};
inline constexpr TypeSet kByteIntegers{DataType::Int8, DataType::Uint8};
/// See core/tensor/narrow_types.hpp.
inline constexpr TypeSet kNarrowTypes = kNarrowIntegers | kNarrowFloats;
inline constexpr TypeSet kAllTypes = kClassicTypes | kNarrowTypes;
/// The types that every back end computes on, in vector code. GPUs only move the other fixed sizes.
inline constexpr TypeSet kVectorTypes = kIntegers | kBool | kHalfFloats | TypeSet{DataType::Float};

/// The type of each part of a complex type; any other type itself.
constexpr DataType real_type_of(DataType type) {
  return type == DataType::Complex64    ? DataType::Float
         : type == DataType::Complex128 ? DataType::Double
                                        : type;
}

[[noreturn]] void reject_arithmetic(std::string_view name, DataType narrow_type);
[[noreturn]] void reject_type(DataType type);

/// By ONNX's number. Throws Unsupported for a type that Tercet lacks.
DataType data_type_from(std::int64_t number);

/// Calls `visitor(std::type_identity<T>())` with the C++ type T that holds `type`, which is one
/// of kVectorTypes.
template <class Visitor>
decltype(auto) visit_vector_type(DataType type, Visitor&& visitor) {
  switch (type) {
    case DataType::Float: return visitor(std::type_identity<float>());
    case DataType::Float16: return visitor(std::type_identity<Float16>());
    case DataType::BFloat16: return visitor(std::type_identity<BFloat16>());
    case DataType::Bool: return visitor(std::type_identity<bool>());
    case DataType::Int8: return visitor(std::type_identity<std::int8_t>());
    case DataType::Int16: return visitor(std::type_identity<std::int16_t>());
    case DataType::Int32: return visitor(std::type_identity<std::int32_t>());
    case DataType::Int64: return visitor(std::type_identity<std::int64_t>());
    case DataType::Uint8: return visitor(std::type_identity<std::uint8_t>());
    case DataType::Uint16: return visitor(std::type_identity<std::uint16_t>());
    case DataType::Uint32: return visitor(std::type_identity<std::uint32_t>());
    case DataType::Uint64: return visitor(std::type_identity<std::uint64_t>());
    default: reject_type(type);
  }
}

/// The bits of `value` as an element of `type`, zero-extended. An integer type saturates, so an
/// infinity gives its limit. For a complex type they are the bits of the real part.
std::uint64_t element_bits(DataType type, double value);

}  // namespace tercet
