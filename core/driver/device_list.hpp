// Numbering the devices of a GPU API. `Found` is a driver's record of one, with a DeviceInfo
// `info`.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>
#include <vector>

#include "core/fail.hpp"
#include "tercet/device.hpp"

namespace tercet {

/// Puts hardware first, and names the devices "`api`:0" onwards.
template <class Found>
void number_devices(std::vector<Found>& devices, std::string_view api) {
  std::stable_partition(devices.begin(), devices.end(),
                        [](const Found& device) { return !device.info.is_software; });
  for (std::size_t i = 0; i < devices.size(); ++i) {
    devices[i].info.name = fmt::format("{}:{}", api, i);
  }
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
