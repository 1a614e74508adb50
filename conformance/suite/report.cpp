#include "conformance/suite/report.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "core/base/driver_names.hpp"
#include "core/base/fail.hpp"

namespace tercet::conformance {
namespace {

const DeviceReport* counterpart(const Report& baseline, const DeviceInfo& now) {
  const DeviceReport* namesake = nullptr;
  for (const DeviceReport& each : baseline.devices) {
    if (each.device.kind != now.kind || each.device.limits != now.limits) continue;
    if (each.device.hardware == now.hardware) return &each;
    if (each.device.name == now.name) namesake = &each;
  }
  return namesake;
}

std::vector<std::string> changes_on(const DeviceReport& before, const DeviceReport& now) {
  constexpr double kNoticeableUlps = 0.005;
  std::vector<std::string> changes;
  const auto compare = [&](std::string_view what, const std::string& was, const std::string& is) {
    if (was != is)
      changes.push_back(fmt::format("the {} was {}, and is {}", what, quote(was), quote(is)));
  };
  compare("hardware", before.device.hardware, now.device.hardware);
  compare("driver", before.device.driver, now.device.driver);

  std::map<std::string_view, const CaseResult*> earlier;
  for (const CaseResult& each : before.cases) earlier[each.name] = &each;
  DeviceReport shared_before{before.device};
  DeviceReport shared_now{now.device};
  for (const CaseResult& each : now.cases) {
    const auto found = earlier.find(each.name);
    if (found == earlier.end()) continue;
    shared_before.cases.push_back(*found->second);
    shared_now.cases.push_back(each);
    if (found->second->standing == each.standing) continue;
    changes.push_back(fmt::format("{}: {} -> {}", escape(each.name),
                                  name_of(found->second->standing), name_of(each.standing)));
  }
  const std::map<std::string, UlpError> old_errors = shared_before.ulp_errors();
  for (const auto& [op, error] : shared_now.ulp_errors()) {
    const auto old = old_errors.find(op);
    if (old != old_errors.end() && std::abs(old->second.worst - error.worst) > kNoticeableUlps)
      changes.push_back(
          fmt::format("{}: {:.2f} ULP -> {:.2f} ULP", op, old->second.worst, error.worst));
  }
  const std::size_t shared = shared_now.cases.size();
  if (shared < earlier.size() || shared < now.cases.size()) {
    changes.push_back(fmt::format("{} cases ran only then, and {} only now",
                                  earlier.size() - shared, now.cases.size() - shared));
  }
  return changes;
}

}  // namespace

std::string_view name_of(Standing standing) {
  switch (standing) {
    case Standing::Passed: return "passed";
    case Standing::FellBack: return "fell_back";
    case Standing::Unsupported: return "unsupported";
    case Standing::Failed: return "failed";
  }
  return {};
}

std::int64_t DeviceReport::count(Standing standing) const {
  return std::ranges::count(cases, standing, &CaseResult::standing);
}

std::string DeviceReport::tally() const {
  return fmt::format("{} passed, {} failed, {} unsupported, {} fell back", count(Standing::Passed),
                     count(Standing::Failed), count(Standing::Unsupported),
                     count(Standing::FellBack));
}

std::map<std::string, UlpError> DeviceReport::ulp_errors() const {
  std::map<std::string, UlpError> errors;
  for (const CaseResult& each : cases) {
    if (each.type != "float32" || each.allowed_ulps == 0) continue;
    UlpError& error = errors[each.op];
    error = {std::max(error.worst, each.worst_ulps), std::max(error.allowed, each.allowed_ulps)};
  }
  return errors;
}

std::optional<std::vector<std::string>> failed_kernels(const Report& report,
                                                       const DeviceInfo& device) {
  if (report.level == "onnx")
    fail(ErrorCode::InvalidFile, "it is a report of ONNX cases, which name no kernels");
  std::set<std::string> kernels;
  bool is_covered = false;
  for (const DeviceReport& each : report.devices) {
    const DeviceInfo& then = each.device;
    if (then.kind != device.kind || then.hardware != device.hardware ||
        (then.driver != device.driver && then.driver != without_arm_release(device.driver)))
      continue;
    is_covered = true;
    for (const CaseResult& result : each.cases) {
      if (result.standing == Standing::Failed)
        kernels.insert(result.kernels.begin(), result.kernels.end());
    }
  }
  if (!is_covered) return std::nullopt;
  return std::vector(kernels.begin(), kernels.end());
}

std::vector<std::string> changes_since(const Report& baseline, const Report& now) {
  std::vector<std::string> changes;
  if (baseline.library != now.library)
    changes.push_back(
        fmt::format("the library was {}, and is {}", quote(baseline.library), quote(now.library)));
  for (const DeviceReport& each : now.devices) {
    const DeviceReport* before = counterpart(baseline, each.device);
    const std::vector<std::string> own =
        before != nullptr ? changes_on(*before, each)
                          : std::vector<std::string>{"it is not in the baseline"};
    for (const std::string& line : own) changes.push_back(each.device.name + ": " + line);
  }
  for (const DeviceReport& each : baseline.devices) {
    const auto is_its_counterpart = [&](const DeviceReport& other) {
      return counterpart(baseline, other.device) == &each;
    };
    if (std::ranges::any_of(now.devices, is_its_counterpart)) continue;
    changes.push_back(fmt::format("{} ({}) is in the baseline, but not in this run",
                                  escape(each.device.name), quote(each.device.hardware)));
  }
  return changes;
}

}  // namespace tercet::conformance
