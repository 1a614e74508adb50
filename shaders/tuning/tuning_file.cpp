// Users keep these files, so every later release must read them. A new field may be added; any
// other change needs a new version, and a reader for the old one.
#include "shaders/tuning/tuning_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/base/driver_names.hpp"
#include "core/base/fail.hpp"
#include "core/base/json_text.hpp"
#include "core/base/whole_file.hpp"

namespace tercet::shaders {
namespace {

using Json = nlohmann::json;

constexpr std::string_view kFormat = "tercet-tuning";
constexpr int kVersion = 1;
constexpr std::uintmax_t kMaxFileBytes = 16 << 20;

std::string text_of(const Json& value) {
  return value.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
}

// As it would be read back, since a driver's name may not be UTF-8.
Json identity_of(const DeviceInfo& device) {
  return Json::parse(text_of({{"api", device.kind == DeviceKind::OpenCl ? "opencl" : "vulkan"},
                              {"hardware", device.hardware},
                              {"driver", device.driver},
                              {"limits", device.limits}}));
}

Json read_tuning(const std::filesystem::path& path) {
  std::error_code error;
  if (const std::uintmax_t bytes = std::filesystem::file_size(path, error);
      !error && bytes > kMaxFileBytes)
    fail(ErrorCode::InvalidFile, "it has {} bytes, but the limit is {}", bytes, kMaxFileBytes);
  const std::string text = read_file(path);
  check_json_text(text);
  Json file = Json::parse(text);
  if (!file.is_object() || file["format"] != kFormat || !file["devices"].is_array())
    fail(ErrorCode::InvalidFile, "it is not a tuning file");
  if (file["version"] != kVersion) {
    fail(ErrorCode::InvalidFile, "it has version {}, but this release reads {}",
         file["version"].dump(), kVersion);
  }
  return file;
}

// Added to the file, if it has none.
Json& kernels_of(Json& file, const DeviceInfo& device) {
  const Json identity = identity_of(device);
  Json& devices = file["devices"];
  for (Json& each : devices) {
    if (each.at("device") == identity) return each.at("kernels");
  }
  devices.push_back({{"device", identity}, {"kernels", Json::object()}});
  return devices.back()["kernels"];
}

Winner winner_from(const std::string& kernel, const Json& value) {
  const auto* const group =
      std::ranges::find_if(kGroupSizes, [&](auto size) { return value.at("group") == size; });
  const auto* const tile = std::ranges::find_if(kTileShapes, [&](const TileShape& each) {
    return value.at("tile") == Json{each.rows, each.columns};
  });
  if (group == kGroupSizes.end() || tile == kTileShapes.end()) {
    fail(ErrorCode::InvalidFile,
         "{} has group {} and tile {}, which is no shape that a tuner tries", quote(kernel),
         value.at("group").dump(), value.at("tile").dump());
  }
  return {
      {*group, *tile}, value.value("microseconds", 0.0), value.value("default_microseconds", 0.0)};
}

// Keeps other processes from changing a file in this folder between our reading and writing it.
// The file itself cannot hold the lock, since it is replaced.
class FolderLock {
 public:
  explicit FolderLock(const std::filesystem::path& folder)
      : folder_(open(folder.c_str(), O_RDONLY | O_CLOEXEC)) {
    flock(folder_, LOCK_EX);  // If there is no such folder, writing fails and says so.
  }
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock() { close(folder_); }

 private:
  int folder_;
};

template <class Action>
auto naming(const std::filesystem::path& path, const Action& action) {
  return in_context([&] { return "tuning file " + quote(path.string()); },
                    [&] {
                      try {
                        return action();
                      } catch (const Json::exception& error) {
                        fail(ErrorCode::InvalidFile, "{}", error.what());
                      }
                    });
}

}  // namespace

Winners load_winners(const std::filesystem::path& path, const DeviceInfo& device) {
  return naming(path, [&] {
    Json file = read_tuning(path);
    Winners winners;
    DeviceInfo any_release = device;
    any_release.driver = without_arm_release(device.driver);
    for (const DeviceInfo& named : {any_release, device}) {
      for (const auto& [kernel, value] : kernels_of(file, named).get_ref<const Json::object_t&>())
        winners[kernel] = winner_from(kernel, value);
    }
    return winners;
  });
}

void store_winners(const std::filesystem::path& path, const DeviceInfo& device,
                   const Winners& winners) {
  naming(path, [&] {
    const FolderLock lock(path.parent_path());
    std::error_code ignored;  // Writing fails too, and says why.
    Json file = std::filesystem::exists(path, ignored)
                    ? read_tuning(path)
                    : Json{{"format", kFormat}, {"version", kVersion}, {"devices", Json::array()}};
    Json& kernels = kernels_of(file, device);
    for (const auto& [kernel, winner] : winners) {
      kernels[kernel] = {{"group", winner.shape.group_size},
                         {"tile", {winner.shape.tile.rows, winner.shape.tile.columns}},
                         {"microseconds", std::round(winner.microseconds)},
                         {"default_microseconds", std::round(winner.default_microseconds)}};
    }
    FileDraft(path, {text_of(file)}).commit();
  });
}

}  // namespace tercet::shaders
