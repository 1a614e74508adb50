// NumPy's fixed-width strings, which are padded with zeros. A tensor holds them as UTF-8.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace tercet {

struct NpyStringType {
  std::size_t width = 0;    ///< In bytes.
  bool is_unicode = false;  ///< UTF-32, or else plain bytes.
  bool is_big_endian = false;
};

/// `data` has one field for each of `strings`.
void decode_npy_strings(std::string_view data, NpyStringType type, std::span<std::string> strings);

struct NpyStrings {
  std::size_t characters = 1;  ///< Per field.
  std::u32string data{};
};

/// Throws if a string would not read back as it is.
NpyStrings encode_npy_strings(std::span<const std::string> strings);

}  // namespace tercet
