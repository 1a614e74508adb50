#include <fnmatch.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <map>

#include "cli/commands.hpp"
#include "core/fail.hpp"

namespace tercet::cli {
namespace {

using conformance::OnnxCase;
using Outcome = conformance::OnnxResult::Outcome;
using Tally = std::map<Outcome, int>;

std::string_view label_of(Outcome outcome) {
  constexpr std::array kLabels{"passed", "fell back", "unsupported",
                               "FAILED", "BAD INPUT", "DEVICE FAILED"};
  return kLabels[static_cast<std::size_t>(outcome)];
}

std::vector<OnnxCase> chosen_cases(const ConformOptions& options) {
  std::vector<OnnxCase> cases = conformance::find_onnx_cases(options.onnx_folder);
  if (cases.empty()) reject("there is no model.onnx in or below {}", quote(options.onnx_folder));
  if (options.filters.empty()) return cases;
  std::erase_if(cases, [&](const OnnxCase& each) {
    return std::none_of(
        options.filters.begin(), options.filters.end(),
        [&](const std::string& glob) { return fnmatch(glob.c_str(), each.name.c_str(), 0) == 0; });
  });
  if (cases.empty()) reject("no case in {} matches the filter", quote(options.onnx_folder));
  return cases;
}

// Replaces the terminal's last line.
void show_progress(const std::string& text) {
  if (isatty(STDERR_FILENO) != 0) fmt::print(stderr, "\r\033[K{}", text);
}

Exit conclude(Tally tally, bool broke_strict) {
  const int broken = tally[Outcome::BadFile] + tally[Outcome::DeviceFailed];
  fmt::print("{} passed, {} failed, {} unsupported, {} fell back\n", tally[Outcome::Passed],
             tally[Outcome::Failed] + broken, tally[Outcome::Unsupported],
             tally[Outcome::FellBack]);
  if (tally[Outcome::Failed] > 0) return Exit::ResultsDiffer;
  if (tally[Outcome::DeviceFailed] > 0) return Exit::DeviceFailure;
  const bool ran_nothing = tally[Outcome::Passed] + tally[Outcome::FellBack] == 0;
  return broken > 0 || ran_nothing || broke_strict ? Exit::BadInput : Exit::Fine;
}

}  // namespace

Exit conform(const SessionOptions& common, const ConformOptions& options) {
  const std::vector<OnnxCase> cases = chosen_cases(options);
  // Held open, so that the cases share its compiled kernels.
  const Device device = Device::open(common.device, {common.threads, common.limits});
  fmt::print("{}\n", describe(device.info()));

  Tally tally;
  bool broke_strict = false;
  for (std::size_t i = 0; i < cases.size(); ++i) {
    std::fflush(stdout);
    show_progress(fmt::format("{} of {}", i + 1, cases.size()));
    conformance::OnnxResult result = run_onnx_case(cases[i], common, options.tolerance);
    show_progress("");
    if (common.strict && result.outcome == Outcome::FellBack) {
      result = {Outcome::Unsupported, "strict forbids the CPU: " + result.detail};
      broke_strict = true;
    }
    ++tally[result.outcome];
    fmt::print("{:<11} {}", label_of(result.outcome), escape(cases[i].name));
    if (result.dispatches > 0)
      fmt::print(" ({} dispatch{})", result.dispatches, result.dispatches == 1 ? "" : "es");
    fmt::print("{}{}\n", result.detail.empty() ? "" : ": ", result.detail);
  }
  return conclude(tally, broke_strict);
}

}  // namespace tercet::cli
