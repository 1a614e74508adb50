// The vector code of top-k. Elements become unsigned keys, of which the least is the most extreme.
#pragma once

#include <cstdint>

#include "tercet/data_type.hpp"

namespace tercet::neon {

template <class Key>
struct KeyFunctions {
  /// `elements` have the size of a key. `keys` may be the same memory.
  void (*make_keys)(const void* elements, Key* keys, std::int64_t count, bool largest);
  /// Writes the positions of the keys below `bound` in order, and returns how many they are.
  std::int64_t (*find_below)(const Key* keys, std::int64_t count, Key bound, Key* positions);
};

/// For elements of a float or integer type of the key's size.
KeyFunctions<std::uint32_t> find_narrow_key_functions(DataType type);
KeyFunctions<std::uint64_t> find_wide_key_functions(DataType type);

}  // namespace tercet::neon
