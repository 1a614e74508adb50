#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "cli/commands.hpp"

namespace tercet::cli {
namespace {

std::vector<DeviceInfo> chosen_devices(const SessionOptions& common) {
  const auto info_of = [&](const std::string& name) {
    return Device::open(name, {common.threads, common.limits}).info();
  };
  if (common.device != "auto") return {info_of(common.device)};
  std::vector<DeviceInfo> all = devices();
  all.front() = info_of("cpu");
  return all;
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
                    {"flushes_subnormals", info.flushes_subnormals}});
  }
  fmt::print("{}\n", list.dump(2, ' ', false, nlohmann::json::error_handler_t::replace));
}

void print_line(const DeviceInfo& info) {
  fmt::print("{:<9} {} ({})", info.name, info.hardware, info.driver);
  if (info.kind == DeviceKind::Cpu)
    fmt::print(", {} thread{}", info.threads, info.threads == 1 ? "" : "s");
  if (info.is_software) fmt::print(", software");
  if (info.flushes_subnormals) fmt::print(", may flush float32 subnormals");
  if (!info.limits.empty()) fmt::print(", held to {}", info.limits);
  fmt::print("\n");
}

}  // namespace

Exit show_devices(const SessionOptions& common, bool as_json) {
  const std::vector<DeviceInfo> infos = chosen_devices(common);
  if (as_json) {
    print_json(infos);
  } else {
    for (const DeviceInfo& info : infos) print_line(info);
  }
  return Exit::Fine;
}

}  // namespace tercet::cli
