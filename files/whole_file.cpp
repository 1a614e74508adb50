#include "files/whole_file.hpp"

#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "core/fail.hpp"

namespace tercet {
namespace {

std::error_code last_error() { return {errno != 0 ? errno : EIO, std::generic_category()}; }

}  // namespace

std::string read_file(const std::filesystem::path& path) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  std::string bytes(error ? 0 : size, '\0');
  if (!error && !std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes))) {
    error = last_error();
  }
  if (error) fail(ErrorCode::InvalidFile, "cannot read it: {}", error.message());
  return bytes;
}

void replace_file(const std::filesystem::path& path,
                  std::initializer_list<std::string_view> parts) {
  static std::atomic<unsigned> serial{0};
  const std::filesystem::path draft =
      path.parent_path() / fmt::format(".tercet-{}-{}.tmp", getpid(), serial++);
  std::ofstream stream(draft, std::ios::binary);
  for (const std::string_view part : parts) stream.write(part.data(), std::ssize(part));
  stream.close();
  std::error_code error = stream ? std::error_code() : last_error();
  if (!error) std::filesystem::rename(draft, path, error);
  if (!error) return;
  std::error_code ignored;
  std::filesystem::remove(draft, ignored);
  fail(ErrorCode::InvalidFile, "cannot write it: {}", error.message());
}

}  // namespace tercet
