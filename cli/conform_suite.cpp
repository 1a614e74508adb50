// `tercet conform` on the library's own cases. This process opens no GPU; its workers do.
#include <algorithm>
#include <chrono>
#include <cstdio>

#include "cli/conform.hpp"
#include "core/base/fail.hpp"

namespace tercet::cli {
namespace {

using namespace conformance;

// Of a device that was named, only the name is known.
std::vector<DeviceInfo> suite_devices(const SessionOptions& common, const SuiteOptions& suite) {
  if (common.device != "auto") return {{common.device, {}, {}, {}, {}}};
  std::vector<DeviceInfo> found = list_devices_apart(suite.timeout);
  std::erase_if(found,
                [&](const DeviceInfo& info) { return !can_be_held_to(info, common.limits); });
  return found;
}

class Progress {
 public:
  explicit Progress(std::size_t total) : total_(static_cast<double>(total)) {}

  void advance(const std::string& device) {
    const double seconds = std::chrono::duration<double>(Clock::now() - start_).count();
    ++done_;
    if (seconds < next_shown_) return;
    next_shown_ = seconds + 0.2;
    show_progress(fmt::format("{}: {:.0f}%, about {:.0f} s left", device, 100 * done_ / total_,
                              seconds * (total_ - done_) / done_));
  }

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point start_ = Clock::now();
  double total_;
  double done_ = 0;
  double next_shown_ = 1;
};

// No case's name has a quote or a character of a glob.
void print_failure(const CaseResult& result, const DeviceInfo& device, const SessionOptions& common,
                   int repeats) {
  show_progress("");
  fmt::print(
      "FAILED {}: {}\n  To repeat it: tercet conform --device {}{}{}{}{} --full --filter '{}'\n",
      result.name, result.detail, device.name, device.limits.empty() ? "" : " --limits ",
      device.limits, common.threads == 0 ? "" : fmt::format(" --threads {}", common.threads),
      repeats == 1 ? "" : fmt::format(" --repeat {}", repeats), result.name);
}

void print_summary(const DeviceReport& report) {
  constexpr int kPerLine = 8;
  show_progress("");
  int shown = 0;
  for (const auto& [op, error] : report.ulp_errors()) {
    const char* before = shown == 0              ? "  Worst float32 errors, in ULP:\n    "
                         : shown % kPerLine == 0 ? ",\n    "
                                                 : ", ";
    fmt::print("{}{} {:.2f}", before, op, error.worst);
    ++shown;
  }
  fmt::print("{}  {}\n", shown > 0 ? "\n" : "", report.tally());
}

Exit status_of(const Report& report, bool is_strict) {
  const auto total = [&](Standing standing) {
    std::int64_t count = 0;
    for (const DeviceReport& each : report.devices) count += each.count(standing);
    return count;
  };
  if (total(Standing::Failed) > 0) return Exit::ResultsDiffer;
  const bool broke_strict = is_strict && total(Standing::FellBack) > 0;
  return total(Standing::Passed) == 0 || broke_strict ? Exit::BadInput : Exit::Fine;
}

}  // namespace

Exit conform_to_suite(const SessionOptions& common, const ConformOptions& options, Report& report) {
  std::vector<Case> cases = suite_cases();
  std::erase_if(cases, [&](const Case& each) { return !is_chosen(each.name, options); });
  if (cases.empty())
    reject("no case matches the filter; their names are like sin/float32/huge_angles");
  report.level = options.suite.is_full ? "full" : "quick";
  const std::vector<DeviceInfo> chosen = suite_devices(common, options.suite);
  fmt::print("Tercet {}, {} level\n", report.library, report.level);

  Progress progress(cases.size() * chosen.size());
  std::vector<DeviceReport> unopened;
  for (DeviceInfo device : chosen) {
    const std::string name = device.name;
    const SuiteObserver observer{
        [&](const DeviceInfo& opened) { fmt::print("{}\n", describe(device = opened)); },
        [&](const CaseResult* result) {
          if (result != nullptr && result->standing == Standing::Failed)
            print_failure(*result, device, common, options.suite.repeats);
          progress.advance(device.name);
        }};
    try {
      const auto open = [&] { return Device::open(name, {common.threads, common.limits}); };
      print_summary(report.devices.emplace_back(run_suite(cases, open, options.suite, observer)));
    } catch (const Error& error) {
      if (chosen.size() == 1) throw;
      fmt::print(stderr, "tercet: {}: {}\n", name, error.what());
      unopened.push_back({device, {{"open", {}, {}, Standing::Failed, error.what()}}});
    }
  }
  const Exit status = status_of(report, common.strict);
  report.devices.insert(report.devices.end(), unopened.begin(), unopened.end());
  return !unopened.empty() && status != Exit::ResultsDiffer ? Exit::DeviceFailure : status;
}

}  // namespace tercet::cli
