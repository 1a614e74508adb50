#include "core/base/disk_cache.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <vector>

#include "core/base/whole_file.hpp"

namespace tercet {
namespace {

namespace fs = std::filesystem;

/// In the names of entries, and of the drafts that a killed process leaves. No other is removed.
constexpr std::string_view kFileMark = "tercet-";
/// Trimming lists the folder, so it is done at a process's first store and then after this much.
constexpr std::uintmax_t kBytesBetweenTrims = kMaxCacheBytes / 16;

std::string_view variable(const char* name) {
  const char* const value = std::getenv(name);
  return value == nullptr ? "" : value;
}

/// Empty if there is none. The XDG specification has relative paths ignored.
fs::path cache_folder() {
  if (variable("TERCET_CACHE") == "off") return {};
  if (const fs::path base = variable("XDG_CACHE_HOME"); base.is_absolute()) return base / "tercet";
  const fs::path home = variable("HOME");
  return home.is_absolute() ? home / ".cache" / "tercet" : fs::path();
}

std::size_t hash_of(std::string_view text) { return std::hash<std::string_view>()(text); }

fs::path entry_path(const fs::path& folder, std::string_view key) {
  return folder / fmt::format("{}{:016x}", kFileMark, hash_of(key));
}

/// An entry is this header, whose size is fixed, then the key, then the bytes.
std::string header_for(std::string_view key, std::string_view bytes) {
  return fmt::format("tercet 1 {:016x} {:016x} {:016x}\n", key.size(), bytes.size(),
                     hash_of(bytes));
}

std::optional<std::string> read_entry(const fs::path& path, std::string_view key) {
  std::error_code error;
  const std::uintmax_t size = fs::file_size(path, error);  // Fails unless it is a plain file.
  if (error || size > kMaxCacheBytes) return std::nullopt;

  // read_file() would take another reader's mark of use for a write.
  std::ostringstream contents;
  contents << std::ifstream(path, std::ios::binary).rdbuf();
  const std::string entry = std::move(contents).str();
  const std::size_t header_size = header_for({}, {}).size();
  if (entry.size() < header_size + key.size()) return std::nullopt;
  std::string bytes = entry.substr(header_size + key.size());
  if (!entry.starts_with(header_for(key, bytes).append(key))) return std::nullopt;
  fs::last_write_time(path, fs::file_time_type::clock::now(), error);  // Marks it as used.
  return bytes;
}

struct Entry {
  fs::path path;
  fs::file_time_type used;
  std::uintmax_t size;
};

std::vector<Entry> entries_in(const fs::path& folder) {
  std::vector<Entry> entries;
  for (const fs::directory_entry& file : fs::directory_iterator(folder)) {
    if (file.path().filename().string().find(kFileMark) == std::string::npos) continue;
    std::error_code error;  // Another process may have just removed it.
    Entry entry{file.path(), file.last_write_time(error), file.file_size(error)};
    if (!error) entries.push_back(std::move(entry));
  }
  return entries;
}

void trim_if_due(std::uintmax_t stored_bytes) {
  static std::atomic<std::uintmax_t> since_trim{kBytesBetweenTrims};
  const auto total = since_trim += stored_bytes;
  if (total < kBytesBetweenTrims) return;
  since_trim = 0;
  trim_cache(kMaxCacheBytes);
}

/// The result of `action`, or an empty one if the file system or memory fails it.
template <class Action>
auto unless_it_fails(const Action& action) noexcept -> decltype(action()) {
  try {
    return action();
  } catch (const std::exception&) {
    return decltype(action())();
  }
}

}  // namespace

std::optional<std::string> load_cached(std::string_view key) noexcept {
  return unless_it_fails([&] {
    const fs::path folder = cache_folder();
    return folder.empty() ? std::nullopt : read_entry(entry_path(folder, key), key);
  });
}

void store_cached(std::string_view key, std::string_view bytes) noexcept {
  if (key.size() + bytes.size() > kMaxCacheBytes / 2 || !cache_is_writable()) return;
  unless_it_fails([&] {
    // Nothing is synced: the checksum catches an entry that a power cut left unfinished.
    FileDraft(entry_path(cache_folder(), key), {header_for(key, bytes), key, bytes}).commit();
    trim_if_due(key.size() + bytes.size());
  });
}

bool cache_is_writable() noexcept {
  return unless_it_fails([] {
    const fs::path folder = cache_folder();
    if (folder.empty()) return false;
    fs::create_directories(folder.parent_path());
    mkdir(folder.c_str(), S_IRWXU);  // Private, since entries hold code that will run.
    return fs::is_directory(folder) && access(folder.c_str(), W_OK | X_OK) == 0;
  });
}

void trim_cache(std::uintmax_t max_bytes) noexcept {
  unless_it_fails([&] {
    std::vector<Entry> entries = entries_in(cache_folder());
    std::sort(entries.begin(), entries.end(),
              [](const Entry& a, const Entry& b) { return a.used > b.used; });
    std::uintmax_t total = 0;
    for (const Entry& entry : entries) {
      total += entry.size;
      if (total > max_bytes) std::remove(entry.path.c_str());
    }
  });
}

}  // namespace tercet
