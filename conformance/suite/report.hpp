// What a run of the suite found.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tercet/device.hpp"

namespace tercet::conformance {

enum class Standing : std::uint8_t {
  Passed,
  FellBack,     ///< Right, but not all computed on the device.
  Unsupported,  ///< The device does not take it, so it did not run.
  Failed,
};

inline constexpr int kStandings = 4;

/// "passed", "fell_back", "unsupported" or "failed".
std::string_view name_of(Standing standing);

struct CaseResult {
  std::string name;
  std::string op{};    ///< Empty for an ONNX case.
  std::string type{};  ///< Likewise.
  Standing standing = Standing::Passed;
  std::string detail{};
  /// The largest finite one of an elementwise function. 0 where errors are not counted in ULP.
  double worst_ulps = 0;
  int allowed_ulps = 0;
  std::vector<std::string> kernels{};  ///< Of a failed case, named as in SessionOptions::avoid.

  friend bool operator==(const CaseResult&, const CaseResult&) = default;
};

struct UlpError {
  double worst = 0;
  int allowed = 0;
};

struct DeviceReport {
  DeviceInfo device;
  std::vector<CaseResult> cases{};

  std::int64_t count(Standing standing) const;
  /// "12 passed, 0 failed, 3 unsupported, 0 fell back".
  std::string tally() const;
  /// By operator, for float32.
  std::map<std::string, UlpError> ulp_errors() const;
};

struct Report {
  std::string library;  ///< Its version.
  std::string level;    ///< "quick", "full" or "onnx".
  std::uint64_t seed = 0;
  std::vector<DeviceReport> devices{};
  std::vector<std::string> filters{};  ///< If any, only the cases that match one were run.
};

// report_json.cpp. docs/qualifying.md has the format.
std::string to_json(const Report& report);
/// Throws InvalidFile, naming the cause.
Report report_from_json(std::string_view text);
/// One line each, for a worker to send.
std::string to_json(const CaseResult& result);
CaseResult case_from_json(std::string_view text);

// report_markup.cpp
std::string to_junit(const Report& report);
/// One page that needs no other file.
std::string to_html(const Report& report);

/// The kernels of the cases that failed on this API, hardware and driver, under any limits. Nothing
/// if the report has no such device. Throws if it is of ONNX cases, which name no kernels.
std::optional<std::vector<std::string>> failed_kernels(const Report& report,
                                                       const DeviceInfo& device);

/// What differs from an earlier report, a line each: drivers, standings and errors. Cases that only
/// one has are counted. Devices are paired by API, hardware and limits, or else by name.
std::vector<std::string> changes_since(const Report& baseline, const Report& now);

}  // namespace tercet::conformance
