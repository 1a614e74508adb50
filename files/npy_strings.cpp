#include "files/npy_strings.hpp"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <vector>

#include "core/base/fail.hpp"

// A path is the standard library's one converter between UTF-8 and UTF-32 that is not deprecated.
namespace tercet {
namespace {

template <class Text>
Text without_padding(const Text& text) {
  return text.substr(0, text.find_last_not_of(typename Text::value_type()) + 1);
}

std::string to_utf8(std::string_view field, bool is_big_endian, std::size_t index) {
  std::u32string text(field.size() / sizeof(char32_t), 0);
  std::memcpy(text.data(), field.data(), field.size());
  for (char32_t& character : text)
    character = is_big_endian ? __builtin_bswap32(character) : character;
  try {
    return std::filesystem::path(without_padding(text)).string();
  } catch (const std::filesystem::filesystem_error&) {
    fail(ErrorCode::InvalidFile, "string {} is not valid Unicode", index);
  }
}

std::u32string to_utf32(const std::string& text, std::size_t index) {
  if (text.ends_with('\0')) {
    fail(ErrorCode::Unsupported,
         "string {} ends in a zero byte, which NumPy drops; write a .pb file", index);
  }
  try {
    return std::filesystem::path(text).u32string();
  } catch (const std::filesystem::filesystem_error&) {
    fail(ErrorCode::Unsupported, "string {} is not valid UTF-8; write a .pb file", index);
  }
}

}  // namespace

void decode_npy_strings(std::string_view data, NpyStringType type, std::span<std::string> strings) {
  for (std::size_t i = 0; i < strings.size(); ++i) {
    const std::string_view field = data.substr(i * type.width, type.width);
    strings[i] = type.is_unicode ? to_utf8(field, type.is_big_endian, i)
                                 : std::string(without_padding(field));
  }
}

NpyStrings encode_npy_strings(std::span<const std::string> strings) {
  NpyStrings encoded;
  std::vector<std::u32string> texts;
  texts.reserve(strings.size());
  for (const std::string& text : strings) {
    texts.push_back(to_utf32(text, texts.size()));
    encoded.characters = std::max(encoded.characters, texts.back().size());
  }
  encoded.data.reserve(encoded.characters * texts.size());
  for (const std::u32string& text : texts)
    encoded.data.append(text).append(encoded.characters - text.size(), 0);
  return encoded;
}

}  // namespace tercet
