// Element types, and the C++ types that hold them.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

#pragma GCC visibility push(default)
namespace tercet {

/// Names and numbers are ONNX's. Undefined marks an output that is not yet configured.
enum class DataType : std::uint8_t {
  Undefined = 0,
  Float = 1,
  Uint8 = 2,
  Int8 = 3,
  Uint16 = 4,
  Int16 = 5,
  Int32 = 6,
  Int64 = 7,
  String = 8,
  Bool = 9,
  Float16 = 10,
  Double = 11,
  Uint32 = 12,
  Uint64 = 13,
  Complex64 = 14,
  Complex128 = 15,
  BFloat16 = 16,
  // The narrow types, which are moved and cast, but not computed on. An element takes a byte.
  Float8E4M3FN = 17,
  Float8E4M3FNUZ = 18,
  Float8E5M2 = 19,
  Float8E5M2FNUZ = 20,
  Uint4 = 21,
  Int4 = 22,
  Float4E2M1 = 23,
  Float8E8M0 = 24,
  Uint2 = 25,
  Int2 = 26,
};

/// NumPy's or ml_dtypes' name for the type: "float32", "int8", "bool", "int4"; and "string".
std::string_view to_string(DataType type);

/// Bytes per element. An element of a string tensor is a std::string.
std::size_t size_of(DataType type);

/// An IEEE binary16 value. Conversion to it rounds to nearest even and keeps subnormals.
struct Float16 {
  std::uint16_t bits = 0;

  static Float16 from(double value);
  explicit operator float() const;
};

/// The upper half of a float32. Conversion to it rounds to nearest even and keeps subnormals.
struct BFloat16 {
  std::uint16_t bits = 0;

  static BFloat16 from(double value);
  explicit operator float() const;
};

namespace detail {
/// std::complex, recognised without its heavy header.
template <class T>
concept ComplexNumber = std::floating_point<typename T::value_type> && requires(T z) {
  z.imag();
};
}  // namespace detail

/// The element type that the C++ type `T` holds, or Undefined.
template <class T>
constexpr DataType data_type_of() {
  using enum DataType;
  if constexpr (std::same_as<T, bool>) {
    return Bool;
  } else if constexpr (std::signed_integral<T>) {
    return sizeof(T) == 1 ? Int8 : sizeof(T) == 2 ? Int16 : sizeof(T) == 4 ? Int32 : Int64;
  } else if constexpr (std::unsigned_integral<T>) {
    return sizeof(T) == 1 ? Uint8 : sizeof(T) == 2 ? Uint16 : sizeof(T) == 4 ? Uint32 : Uint64;
  } else if constexpr (std::same_as<T, float>) {
    return Float;
  } else if constexpr (std::same_as<T, tercet::Float16>) {
    return Float16;
  } else if constexpr (std::same_as<T, tercet::BFloat16>) {
    return BFloat16;
  } else if constexpr (std::same_as<T, double>) {
    return Double;
  } else if constexpr (std::same_as<T, std::string>) {
    return String;
  } else if constexpr (detail::ComplexNumber<T>) {
    return sizeof(T) == 8 ? Complex64 : sizeof(T) == 16 ? Complex128 : Undefined;
  } else {
    return Undefined;
  }
}

/// A C++ type that a tensor can hold.
template <class T>
concept Element = (data_type_of<T>() != DataType::Undefined);

}  // namespace tercet
#pragma GCC visibility pop
