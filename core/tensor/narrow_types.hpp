// The types of 8 bits or fewer that are not computed on. An element takes a byte, with its code in
// the low bits, and back ends see it as uint8.
#pragma once

#include <cstdint>

#include "core/tensor/types.hpp"

namespace tercet {

/// Of any type of fixed size.
inline int bits_in(DataType type) {
  using enum DataType;
  if (type == Int4 || type == Uint4 || type == Float4E2M1) return 4;
  return type == Int2 || type == Uint2 ? 2 : 8 * static_cast<int>(size_of(type));
}

/// The type of 8 bits with the sign of one of kNarrowIntegers.
inline DataType byte_type_of(DataType type) {
  return type == DataType::Int4 || type == DataType::Int2 ? DataType::Int8 : DataType::Uint8;
}

/// One of kSignedNarrowFloats. The codes are those of positive numbers.
struct NarrowFloat {
  int fraction_bits;
  int bias;
  std::uint32_t largest;
  std::uint32_t beyond;  ///< What a larger magnitude becomes, unless it saturates.
  std::uint32_t nan;     ///< What NaN becomes. It may be the code of -0, which the type then lacks.
};

inline NarrowFloat narrow_float(DataType type) {
  switch (type) {
    case DataType::Float8E4M3FN: return {3, 7, 0x7E, 0x7F, 0x7F};
    case DataType::Float8E4M3FNUZ: return {3, 8, 0x7F, 0x80, 0x80};
    case DataType::Float8E5M2: return {2, 15, 0x7B, 0x7C, 0x7E};
    case DataType::Float8E5M2FNUZ: return {2, 16, 0x7F, 0x80, 0x80};
    case DataType::Float4E2M1: return {1, 1, 0x7, 0x7, 0x8};
    default: reject_type(type);
  }
}

}  // namespace tercet
