// Users keep these files, so every later release must read them. A new field may be added; any
// other change needs a new version, and a reader for the old one.
#include <array>
#include <nlohmann/json.hpp>

#include "conformance/suite/report.hpp"
#include "core/base/fail.hpp"
#include "core/base/json_text.hpp"

namespace tercet::conformance {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view kFormat = "tercet-conformance";
constexpr int kVersion = 1;

struct Api {
  DeviceKind kind;
  std::string_view name;
};
constexpr auto kApis = std::to_array<Api>(
    {{DeviceKind::Cpu, "cpu"}, {DeviceKind::OpenCl, "opencl"}, {DeviceKind::Vulkan, "vulkan"}});

std::string dump(const Json& value, int indent) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

Json json_of(const CaseResult& result) {
  Json value{{"name", result.name},
             {"operator", result.op},
             {"type", result.type},
             {"outcome", name_of(result.standing)}};
  if (!result.detail.empty()) value["detail"] = result.detail;
  if (!result.kernels.empty()) value["kernels"] = result.kernels;
  if (result.allowed_ulps == 0) return value;
  value["worst_ulps"] = result.worst_ulps;
  value["allowed_ulps"] = result.allowed_ulps;
  return value;
}

Json json_of(const DeviceReport& report) {
  const DeviceInfo& device = report.device;
  Json value{{"name", device.name},
             {"api", std::ranges::find(kApis, device.kind, &Api::kind)->name},
             {"hardware", device.hardware},
             {"driver", device.driver},
             {"limits", device.limits},
             {"threads", device.threads},
             {"is_software", device.is_software},
             {"flushes_subnormals", device.flushes_subnormals},
             {"may_lose_nan", device.may_lose_nan},
             {"fast_paths", device.fast_paths},
             {"worst_ulps", Json::object()},
             {"cases", Json::array()}};
  for (const auto& [op, error] : report.ulp_errors()) value["worst_ulps"][op] = error.worst;
  for (const CaseResult& each : report.cases) value["cases"].push_back(json_of(each));
  return value;
}

Standing standing_named(const std::string& name) {
  for (int number = 0; number < kStandings; ++number) {
    if (name_of(static_cast<Standing>(number)) == name) return static_cast<Standing>(number);
  }
  fail(ErrorCode::InvalidFile, "there is no outcome {}", quote(name));
}

const Json& list_at(const Json& value, const char* key) {
  const Json& list = value.at(key);
  if (!list.is_array()) fail(ErrorCode::InvalidFile, "{} is not a list", quote(key));
  return list;
}

CaseResult case_from(const Json& value) {
  return {value.at("name"),
          value.at("operator"),
          value.at("type"),
          standing_named(value.at("outcome")),
          value.value("detail", ""),
          value.value("worst_ulps", 0.0),
          value.value("allowed_ulps", 0),
          value.value("kernels", std::vector<std::string>())};
}

DeviceReport device_from(const Json& value) {
  const std::string api = value.at("api");
  const auto* known = std::ranges::find(kApis, api, &Api::name);
  if (known == kApis.end()) fail(ErrorCode::InvalidFile, "there is no API {}", quote(api));
  DeviceReport report{{value.at("name"), known->kind, value.at("hardware"), value.at("driver"),
                       value.at("limits"), value.at("threads"), value.at("is_software"),
                       value.at("flushes_subnormals"), value.value("may_lose_nan", false),
                       value.value("fast_paths", std::vector<std::string>())}};
  for (const Json& each : list_at(value, "cases")) report.cases.push_back(case_from(each));
  return report;
}

}  // namespace

std::string to_json(const Report& report) {
  Json value{{"format", kFormat},       {"version", kVersion}, {"library", report.library},
             {"level", report.level},   {"seed", report.seed}, {"filters", report.filters},
             {"devices", Json::array()}};
  for (const DeviceReport& each : report.devices) value["devices"].push_back(json_of(each));
  return dump(value, 1) + "\n";
}

Report report_from_json(std::string_view text) try {
  check_json_text(text);
  const Json value = Json::parse(text);
  if (!value.is_object() || value.value("format", "") != kFormat)
    fail(ErrorCode::InvalidFile, "it is not a conformance report");
  if (value.at("version") != kVersion) {
    fail(ErrorCode::InvalidFile, "it has format version {}, but this program reads up to {}",
         dump(value.at("version"), -1), kVersion);
  }
  Report report{value.at("library"), value.at("level"), value.at("seed")};
  report.filters = value.value("filters", std::vector<std::string>());
  for (const Json& each : list_at(value, "devices")) report.devices.push_back(device_from(each));
  return report;
} catch (const Json::exception& error) {
  fail(ErrorCode::InvalidFile, "it is not a valid report: {}", escape(error.what()));
}

std::string to_json(const CaseResult& result) { return dump(json_of(result), -1); }
CaseResult case_from_json(std::string_view text) { return case_from(Json::parse(text)); }

}  // namespace tercet::conformance
