// Reading and writing a file at once. Errors leave out the path, which the caller adds.
#pragma once

#include <filesystem>
#include <functional>
#include <initializer_list>
#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

namespace tercet {

std::string read_file(const std::filesystem::path& path);

/// The regular file that writing to `path` replaces or makes: links are followed, even to a file
/// that is yet to be. Throws if it is read-only, or is a folder, a pipe, a device or the like.
std::filesystem::path file_to_write(const std::filesystem::path& path);

/// A file's next contents, which wait beside it until they are whole. Every file that Tercet writes
/// is written through one, and so is never seen half written.
class FileDraft {
 public:
  FileDraft(const std::filesystem::path& path, std::initializer_list<std::string_view> parts);
  /// For contents too large to hold in memory.
  FileDraft(const std::filesystem::path& path, const std::function<void(std::ostream&)>& write);
  FileDraft(FileDraft&& other) noexcept;
  FileDraft& operator=(FileDraft&&) = delete;
  /// Discards the contents, unless they were committed.
  ~FileDraft();

  /// Puts the contents in the place of file_to_write(path).
  void commit();

 private:
  explicit FileDraft(std::filesystem::path target);

  std::filesystem::path target_;
  std::filesystem::path draft_;
};

/// The drafts in `folder` whose writers were killed. This process must have none there.
std::vector<std::filesystem::path> abandoned_drafts(const std::filesystem::path& folder);

}  // namespace tercet
