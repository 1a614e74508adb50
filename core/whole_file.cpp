#include "core/whole_file.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "core/fail.hpp"

namespace tercet {
namespace {

std::error_code last_error() { return {errno != 0 ? errno : EIO, std::generic_category()}; }

// A file that is removed, unless it was renamed.
struct Draft {
  ~Draft() {
    std::error_code ignored;
    std::filesystem::remove(path, ignored);
  }

  std::filesystem::path path;
};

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
                  const std::function<void(std::ostream&)>& write) {
  static std::atomic<unsigned> serial{0};
  const Draft draft{path.parent_path() / fmt::format(".tercet-{}-{}.tmp", getpid(), serial++)};
  std::ofstream stream(draft.path, std::ios::binary);
  if (stream) {
    write(stream);
    stream.close();
  }
  std::error_code error = stream ? std::error_code() : last_error();
  if (struct stat old{}; stat(path.c_str(), &old) == 0 && S_ISREG(old.st_mode))
    chmod(draft.path.c_str(), old.st_mode);
  if (!error) std::filesystem::rename(draft.path, path, error);
  if (error) fail(ErrorCode::InvalidFile, "cannot write it: {}", error.message());
}

void replace_file(const std::filesystem::path& path,
                  std::initializer_list<std::string_view> parts) {
  replace_file(path, [&](std::ostream& stream) {
    for (const std::string_view part : parts) stream.write(part.data(), std::ssize(part));
  });
}

}  // namespace tercet
