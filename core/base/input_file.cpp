#include "core/base/input_file.hpp"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "core/base/fail.hpp"

namespace tercet {
namespace {

[[noreturn]] void fail_to_read(int error) {
  fail(ErrorCode::InvalidFile, "cannot read it: {}", std::generic_category().message(error));
}

}  // namespace

FileDescriptor::~FileDescriptor() {
  if (number >= 0) close(number);
}

// Without O_NONBLOCK, opening a pipe would wait for its writer.
InputFile::InputFile(const std::filesystem::path& path)
    : file_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (file_.number < 0 || fstat(file_.number, &opened_) != 0) fail_to_read(errno);
  if (S_ISDIR(opened_.st_mode)) fail_to_read(EISDIR);
  if (!S_ISREG(opened_.st_mode)) fail(ErrorCode::InvalidFile, "it is not a regular file");
}

void InputFile::read(std::size_t offset, std::span<std::byte> to) const {
  while (!to.empty()) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(pread(file_.number, to.data(), to.size(), static_cast<off_t>(offset)));
    if (count < 0) fail_to_read(errno);
    if (count == 0) break;
    to = to.subspan(count);
    offset += count;
  }
  expect_version(version());
  if (!to.empty()) fail_to_read(ENODATA);
}

bool InputFile::copy(std::size_t offset, std::size_t bytes, const FileDescriptor& to) const {
  auto position = static_cast<off_t>(offset);
  while (bytes > 0) {
    const ssize_t count = TEMP_FAILURE_RETRY(sendfile(to.number, file_.number, &position, bytes));
    if (count <= 0) break;
    bytes -= count;
  }
  expect_version(version());
  return bytes == 0;
}

InputFile::Version InputFile::version_of(const struct stat& status) {
  return {static_cast<std::int64_t>(status.st_ino), status.st_size, status.st_mtim.tv_sec,
          status.st_mtim.tv_nsec};
}

void InputFile::expect_version(const Version& wanted) const {
  struct stat now {};
  if (fstat(file_.number, &now) != 0) fail_to_read(errno);
  if (version_of(now) != wanted)
    fail(ErrorCode::InvalidFile, "it was written to while it was being read");
}

}  // namespace tercet
