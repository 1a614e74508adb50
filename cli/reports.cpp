#include "cli/reports.hpp"

#include <algorithm>

#include "core/base/fail.hpp"
#include "core/base/whole_file.hpp"

namespace tercet::cli {
namespace {

// Under "auto", a pin may name even a software driver.
bool may_be_used(const DeviceInfo& device, const SessionOptions& common) {
  const auto is_named = [&](const std::string& name) {
    return device.name == name || device.name == name + ":0";
  };
  if (device.kind == DeviceKind::Cpu) return false;
  if (common.device != "auto") return is_named(common.device);
  return !device.is_software || std::ranges::any_of(common.pins, is_named, &Pin::device);
}

void warn_of_gaps(const conformance::Report& report, const std::string& path,
                  const SessionOptions& common) {
  const auto has_same_limits = [&](const conformance::DeviceReport& each) {
    return each.device.kind != DeviceKind::Cpu && each.device.limits == common.limits;
  };
  if (!report.filters.empty())
    fmt::print(stderr, "tercet: {} has only the cases that --filter chose\n", quote(path));
  if (std::ranges::none_of(report.devices, has_same_limits))
    fmt::print(stderr, "tercet: {} was made under other --limits\n", quote(path));
}

}  // namespace

conformance::Report read_report(std::string_view option, const std::string& path) {
  return in_context([&] { return fmt::format("{} {}", option, quote(path)); },
                    [&] { return conformance::report_from_json(read_file(path)); });
}

std::vector<std::string> kernels_to_avoid(const std::string& path, const SessionOptions& common) {
  const conformance::Report report = read_report("--avoid", path);
  std::vector<std::string> kernels;
  if (common.device == "cpu") return kernels;
  for (const DeviceInfo& device : devices()) {
    if (!may_be_used(device, common)) continue;
    const auto failed = in_context([&] { return "--avoid " + quote(path); },
                                   [&] { return failed_kernels(report, device); });
    if (failed) {
      warn_of_gaps(report, path, common);
      kernels.insert(kernels.end(), failed->begin(), failed->end());
    } else {
      fmt::print(stderr, "tercet: {} says nothing of {} with the driver {}; run tercet conform\n",
                 quote(path), quote(device.hardware), quote(device.driver));
    }
  }
  return kernels;
}

}  // namespace tercet::cli
