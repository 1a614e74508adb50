// Reading and writing a file at once. Errors leave out the path, which the caller adds.
#pragma once

#include <filesystem>
#include <functional>
#include <initializer_list>
#include <iosfwd>
#include <string>
#include <string_view>

namespace tercet {

std::string read_file(const std::filesystem::path& path);

/// Writes `parts` beside `path` and renames the result, so `path` is never seen half written.
void replace_file(const std::filesystem::path& path, std::initializer_list<std::string_view> parts);
/// The same, for contents too large to hold in memory.
void replace_file(const std::filesystem::path& path,
                  const std::function<void(std::ostream&)>& write);

}  // namespace tercet
