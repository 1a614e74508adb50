#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "api/backends.hpp"
#include "cli/commands.hpp"

namespace tercet::cli {
namespace {

std::vector<DeviceInfo> chosen_devices(const SessionOptions& common) {
  // Listing opens nothing, and so works even where a driver is broken.
  if (common.device == "auto" && common.limits.empty() && common.threads == 0) return devices();
  std::vector<DeviceInfo> infos;
  for (const Device& device : devices_to_report(common)) infos.push_back(device.info());
  return infos;
}

void print_json(const std::vector<DeviceInfo>& infos) {
  auto list = nlohmann::ordered_json::array();
  for (const DeviceInfo& info : infos) {
    list.push_back({{"name", info.name},
                    {"hardware", info.hardware},
                    {"driver", info.driver},
                    {"limits", info.limits},
                    {"threads", info.threads},
                    {"is_software", info.is_software},
                    {"flushes_subnormals", info.flushes_subnormals},
                    {"may_lose_nan", info.may_lose_nan},
                    {"fast_paths", info.fast_paths}});
  }
  fmt::print("{}\n", list.dump(2, ' ', false, nlohmann::json::error_handler_t::replace));
}

}  // namespace

bool can_be_held_to(const DeviceInfo& device, std::string_view limits) {
  return device.kind != DeviceKind::Vulkan || limits != "mali-t860";
}

std::vector<Device> devices_to_report(const SessionOptions& common) {
  const DeviceOptions options{common.threads, common.limits};
  if (common.device != "auto") return {Device::open(common.device, options)};
  std::vector<Device> opened;
  for (const DeviceInfo& info : devices()) {
    if (!can_be_held_to(info, common.limits)) continue;
    opened.push_back(Device::open(info.name, options));
  }
  return opened;
}

std::string describe(const DeviceInfo& info) {
  std::string line = fmt::format("{:<9} {} ({})", info.name, info.hardware, info.driver);
  if (info.kind == DeviceKind::Cpu)
    line += fmt::format(", {} thread{}", info.threads, info.threads == 1 ? "" : "s");
  if (info.is_software) line += ", software";
  if (info.flushes_subnormals) line += ", may flush float32 subnormals";
  if (info.may_lose_nan) line += ", may lose NaN in sums and products";
  if (!info.limits.empty()) line += ", held to " + info.limits;
  return line;
}

void print_driver_advice() {
  if (const std::string advice = driver_advice(); !advice.empty())
    fmt::print(stderr, "tercet: {}\n", advice);
}

Exit show_devices(const SessionOptions& common, bool as_json) {
  const std::vector<DeviceInfo> infos = chosen_devices(common);
  if (as_json) {
    print_json(infos);
  } else {
    for (const DeviceInfo& info : infos) {
      fmt::print("{}{}{}\n", describe(info), info.fast_paths.empty() ? "" : "; with ",
                 fmt::join(info.fast_paths, ", "));
    }
  }
  if (common.device != "cpu") print_driver_advice();
  return Exit::Fine;
}

}  // namespace tercet::cli
