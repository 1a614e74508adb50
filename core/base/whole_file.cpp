#include "core/base/whole_file.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <charconv>
#include <csignal>
#include <fstream>
#include <system_error>
#include <utility>

#include "core/base/fail.hpp"
#include "core/base/input_file.hpp"

namespace tercet {
namespace {

namespace fs = std::filesystem;

/// The writer's process number follows.
constexpr std::string_view kDraftPrefix = ".tercet-";

[[noreturn]] void fail_to_write(std::string_view cause) {
  fail(ErrorCode::InvalidFile, "cannot write it: {}", cause);
}

fs::path end_of_links(fs::path path) {
  constexpr int kMostLinks = 40;  // As in Linux.
  std::error_code error;
  for (int links = 0; fs::is_symlink(path, error); ++links) {
    if (links == kMostLinks) fail_to_write("its links form a loop");
    // /dev/stdout leads through /proc to whatever the output was redirected to, such as a log.
    if (fs::canonical(path.parent_path(), error).string().starts_with("/proc/"))
      fail_to_write("it is not a regular file");
    path = path.parent_path() / fs::read_symlink(path, error);
  }
  return path;
}

bool is_abandoned_draft(std::string_view name) {
  if (!name.starts_with(kDraftPrefix)) return false;
  pid_t writer = 0;
  const char* const rest =
      std::from_chars(name.begin() + kDraftPrefix.size(), name.end(), writer).ptr;
  if (writer <= 0 || (rest != name.end() && !name.ends_with(".tmp"))) return false;
  return writer == getpid() || (kill(writer, 0) != 0 && errno == ESRCH);
}

}  // namespace

std::string read_file(const fs::path& path) {
  const InputFile file(path);
  std::string bytes(file.size(), '\0');
  file.read(0, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

fs::path file_to_write(const fs::path& path) {
  std::error_code error;
  fs::path target = end_of_links(fs::absolute(path, error));
  const fs::file_status status = fs::status(target, error);
  if (fs::is_directory(status)) fail_to_write("it is a folder");
  if (fs::exists(status) && !fs::is_regular_file(status)) fail_to_write("it is not a regular file");
  if (fs::exists(status) && eaccess(target.c_str(), W_OK) != 0) fail_to_write("it is read-only");
  if (eaccess((target.parent_path() / ".").c_str(), W_OK) != 0)
    fail_to_write("its folder is missing or read-only");
  return target;
}

FileDraft::FileDraft(fs::path target) : target_(std::move(target)) {
  static std::atomic<unsigned> serial{0};
  draft_ = target_.parent_path() / fmt::format("{}{}-{}.tmp", kDraftPrefix, getpid(), serial++);
}

FileDraft::FileDraft(const fs::path& path, const std::function<void(std::ostream&)>& write)
    : FileDraft(file_to_write(path)) {
  std::ofstream stream(draft_, std::ios::binary);
  if (stream) {
    if (struct stat old{}; stat(target_.c_str(), &old) == 0) chmod(draft_.c_str(), old.st_mode);
    write(stream);
    stream.close();
  }
  if (!stream) fail_to_write(std::generic_category().message(errno != 0 ? errno : EIO));
}

FileDraft::FileDraft(const fs::path& path, std::initializer_list<std::string_view> parts)
    : FileDraft(path, [&](std::ostream& stream) {
        for (const std::string_view part : parts) stream << part;
      }) {}

FileDraft::FileDraft(FileDraft&& other) noexcept
    : target_(std::move(other.target_)), draft_(std::exchange(other.draft_, {})) {}

FileDraft::~FileDraft() {
  if (!draft_.empty()) unlink(draft_.c_str());
}

void FileDraft::commit() {
  std::error_code error;
  fs::rename(draft_, target_, error);
  if (error) fail_to_write(error.message());
  draft_.clear();
}

std::vector<fs::path> abandoned_drafts(const fs::path& folder) {
  std::vector<fs::path> drafts;
  std::error_code unlisted;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, unlisted)) {
    if (is_abandoned_draft(entry.path().filename().string())) drafts.push_back(entry.path());
  }
  return drafts;
}

}  // namespace tercet
