// A regular file that is open for reading. Errors leave out the path, which the caller adds.
#pragma once

#include <sys/stat.h>

#include <cstddef>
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

  /// These throw if the file has changed since it was opened, since the bytes may then be a mix.
  void read(std::size_t offset, std::span<std::byte> to) const;
  /// Returns false if `to` does not take them all.
  bool copy(std::size_t offset, std::size_t bytes, const FileDescriptor& to) const;

 private:
  void expect_unchanged() const;

  FileDescriptor file_;
  struct stat opened_ {};
};

}  // namespace tercet
