// Finding and numbering the devices of a GPU API. `Found` is a driver's record of one, with a
// DeviceInfo `info`.
#pragma once

#include <dlfcn.h>

#include <algorithm>
#include <cstddef>
#include <set>
#include <span>
#include <string_view>
#include <vector>

#include "core/base/fail.hpp"
#include "tercet/device.hpp"

namespace tercet {

/// Null if there is none. It is never closed: drivers leave threads and exit handlers behind.
inline void* open_library(const char* name) { return dlopen(name, RTLD_LAZY | RTLD_LOCAL); }

/// Calls `devices_in` with each library until one has a hardware device, since a loader that knows
/// only a software driver must not hide a Mali's own library. Software devices come from the first
/// library that has any device, and go last. The names are "`api`:0" onwards.
template <class Found, class DevicesIn>
std::vector<Found> search_libraries(std::span<const char* const> names, std::string_view api,
                                    const DevicesIn& devices_in) {
  const auto is_hardware = [](const Found& device) { return !device.info.is_software; };
  std::vector<Found> devices;
  std::set<void*> tried{nullptr};
  for (const char* name : names) {
    void* const library = open_library(name);
    if (!tried.insert(library).second) continue;
    const bool is_first = devices.empty();
    for (Found& device : devices_in(library)) {
      if (is_first || is_hardware(device)) devices.push_back(std::move(device));
    }
    if (std::ranges::any_of(devices, is_hardware)) break;
  }
  std::stable_partition(devices.begin(), devices.end(), is_hardware);
  for (std::size_t i = 0; i < devices.size(); ++i) {
    devices[i].info.name = fmt::format("{}:{}", api, i);
  }
  return devices;
}

template <class Found>
std::vector<DeviceInfo> infos_of(const std::vector<Found>& devices) {
  std::vector<DeviceInfo> infos;
  infos.reserve(devices.size());
  for (const Found& device : devices) infos.push_back(device.info);
  return infos;
}

template <class Found>
const Found& device_at(const std::vector<Found>& devices, std::string_view api, std::size_t index) {
  if (index >= devices.size()) {
    fail(ErrorCode::DeviceNotFound, "there is no device {}:{}; the number of {} devices is {}", api,
         index, api, devices.size());
  }
  return devices[index];
}

}  // namespace tercet
