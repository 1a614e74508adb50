// `tercet conform --onnx`.
#include <array>
#include <cstdio>
#include <map>

#include "cli/conform.hpp"
#include "core/base/fail.hpp"

namespace tercet::cli {
namespace {

using conformance::OnnxCase;
using Outcome = conformance::OnnxResult::Outcome;
using Tally = std::map<Outcome, int>;

std::string_view label_of(Outcome outcome) {
  switch (outcome) {
    case Outcome::Passed: return "passed";
    case Outcome::FellBack: return "fell back";
    case Outcome::Unsupported: return "unsupported";
    case Outcome::Failed: return "FAILED";
    case Outcome::BadFile: return "BAD INPUT";
    case Outcome::DeviceFailed: return "DEVICE FAILED";
  }
  return {};
}

std::vector<OnnxCase> chosen_cases(const ConformOptions& options) {
  std::vector<OnnxCase> cases = conformance::find_onnx_cases(options.onnx_folder);
  if (cases.empty()) reject("there is no model.onnx in or below {}", quote(options.onnx_folder));
  std::erase_if(cases, [&](const OnnxCase& each) { return !is_chosen(each.name, options); });
  if (cases.empty()) reject("no case in {} matches the filter", quote(options.onnx_folder));
  return cases;
}

conformance::Standing standing_of(Outcome outcome) {
  switch (outcome) {
    case Outcome::Passed: return conformance::Standing::Passed;
    case Outcome::FellBack: return conformance::Standing::FellBack;
    case Outcome::Unsupported: return conformance::Standing::Unsupported;
    default: return conformance::Standing::Failed;
  }
}

Exit conclude(Tally tally, bool broke_strict) {
  const int broken = tally[Outcome::BadFile] + tally[Outcome::DeviceFailed];
  if (tally[Outcome::Failed] > 0) return Exit::ResultsDiffer;
  if (tally[Outcome::DeviceFailed] > 0) return Exit::DeviceFailure;
  const bool ran_nothing = tally[Outcome::Passed] + tally[Outcome::FellBack] == 0;
  return broken > 0 || ran_nothing || broke_strict ? Exit::BadInput : Exit::Fine;
}

}  // namespace

Exit conform_to_onnx(const SessionOptions& common, const ConformOptions& options,
                     conformance::Report& report) {
  const std::vector<OnnxCase> cases = chosen_cases(options);
  // Held open, so that the cases share its compiled kernels. Only a session knows what "auto"
  // means.
  const Session empty(Graph::capture_list([](const std::vector<Tensor>& none) { return none; }, {}),
                      common);
  const Device& device = empty.device();
  for (const std::string& warning : empty.warnings()) fmt::print(stderr, "tercet: {}\n", warning);
  SessionOptions per_case = common;
  if (device.info().kind == DeviceKind::Cpu) {
    per_case.device = "cpu";
    per_case.verify = false;
  }
  fmt::print("{}\n", describe(device.info()));

  report.level = "onnx";
  conformance::DeviceReport& own =
      report.devices.emplace_back(conformance::DeviceReport{device.info()});
  Tally tally;
  bool broke_strict = false;
  for (std::size_t i = 0; i < cases.size(); ++i) {
    std::fflush(stdout);
    show_progress(fmt::format("{} of {}", i + 1, cases.size()));
    conformance::OnnxResult result = run_onnx_case(cases[i], per_case, options.tolerance);
    show_progress("");
    if (common.strict && result.outcome == Outcome::FellBack) {
      result = {Outcome::Unsupported, "strict forbids the CPU: " + result.detail};
      broke_strict = true;
    }
    ++tally[result.outcome];
    own.cases.push_back({cases[i].name, {}, {}, standing_of(result.outcome), result.detail});
    fmt::print("{:<11} {}", label_of(result.outcome), escape(cases[i].name));
    if (result.dispatches > 0)
      fmt::print(" ({} dispatch{})", result.dispatches, result.dispatches == 1 ? "" : "es");
    fmt::print("{}{}\n", result.detail.empty() ? "" : ": ", result.detail);
  }
  fmt::print("{}\n", own.tally());
  return conclude(tally, broke_strict);
}

}  // namespace tercet::cli
