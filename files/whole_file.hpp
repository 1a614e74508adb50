// Reading and writing a file at once. Errors leave out the path, which the caller adds.
#pragma once

#include <filesystem>
#include <initializer_list>
#include <string>
#include <string_view>

namespace tercet {

std::string read_file(const std::filesystem::path& path);

/// Writes `parts` beside `path` and renames the result, so `path` is never seen half written.
void replace_file(const std::filesystem::path& path, std::initializer_list<std::string_view> parts);

}  // namespace tercet
