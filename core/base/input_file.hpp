// A regular file that is open for reading. Errors leave out the path, which the caller adds.
#pragma once

#include <sys/stat.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>

namespace tercet {

/// Owns a file descriptor, unless that is negative.
struct FileDescriptor {
  explicit FileDescriptor(int opened) : number(opened) {}
  FileDescriptor(const FileDescriptor&) = delete;
  FileDescriptor& operator=(const FileDescriptor&) = delete;
  ~FileDescriptor();

  int number;
};

class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& path);

  /// When it was opened.
  std::size_t size() const { return static_cast<std::size_t>(opened_.st_size); }

  /// What tells one state of a file from the next, as it was when it was opened.
  using Version = std::array<std::int64_t, 4>;
  Version version() const { return version_of(opened_); }
  /// Throws if the file is not, or is no longer, in that state.
  void expect_version(const Version& wanted) const;

  /// These throw if the file has changed since it was opened, since the bytes may then be a mix.
  void read(std::size_t offset, std::span<std::byte> to) const;
  /// Returns false if `to` does not take them all.
  bool copy(std::size_t offset, std::size_t bytes, const FileDescriptor& to) const;

 private:
  static Version version_of(const struct stat& status);

  FileDescriptor file_;
  struct stat opened_ {};
};

}  // namespace tercet
