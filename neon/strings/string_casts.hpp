// Casts of one element between a string and a real number or a bool.
#pragma once

#include <string>
#include <string_view>

#include "tercet/data_type.hpp"

namespace tercet::neon {

using TextWriter = std::string (*)(const void* element);
/// False if the text is not a number.
using TextReader = bool (*)(std::string_view text, void* element);

TextWriter text_writer(DataType type);
TextReader text_reader(DataType type);

}  // namespace tercet::neon
